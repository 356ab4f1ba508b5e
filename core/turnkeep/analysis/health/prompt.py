"""Findings about what the application supplies: the system prompt, the tools, and the start of the request."""

import re
from collections.abc import Iterator

from turnkeep.analysis.health.finding import Finding, Remedy, counted, quoted, rounded_up
from turnkeep.analysis.health.survey import Survey
from turnkeep.analysis.health.texts import TEXTS
from turnkeep.analysis.tracing.phrase import sentences
from turnkeep.entries import Setup
from turnkeep.trace import Section

MOST_RULES = 5
_BREAKS = 3
"""Fewer changes than this are edits, and not a value that keeps changing."""
_TURNS_TO_CALL = 5
"""A shorter session says nothing about which tools are needed."""
_RULE = re.compile("|".join(TEXTS["words"]["rule"]), re.IGNORECASE)


def over_quota(survey: Survey) -> Iterator[Finding]:
    settings = survey.settings
    quotas: list[tuple[Section, str, float]] = [
        ("system", "The system prompt", settings.system_quota),
        ("task", "A user message", settings.task_quota),
    ]
    for section, what, quota in quotas:
        sizes = {trace.turn: trace.budget.used[section] for trace in survey.traces}
        if not quota or not (over := [turn for turn, size in sizes.items() if size > quota * settings.window]):
            continue
        peak = max(sizes.values())
        share = peak / settings.window
        detail = f"{what} takes {peak:,} tokens: {share:.0%} of the window, where its quota is {quota:.0%}."
        if section == "system" and share > settings.compress_at:
            detail += f" That alone is past the compression mark of {settings.compress_at:.0%}, so little history fits."
        yield Finding.of(f"{section}_over_quota", over, detail, Remedy({"window": rounded_up(peak / quota + 1)}))


def many_rules(survey: Survey) -> Iterator[Finding]:
    for system in survey.system_prompts[-1:]:
        rules = [sentence for sentence in sentences(system) if _RULE.search(sentence)]
        if len(rules) > MOST_RULES:
            detail = f"It has {len(rules)} rules, and the first past {MOST_RULES} is {quoted(rules[MOST_RULES])}"
            remedy = Remedy(setup=Setup(system=_without(system, rules[MOST_RULES:])), about="the first five rules")
            yield Finding.of("many_rules", (trace.turn for trace in survey.traces), detail, remedy)


def changing_prefix(survey: Survey) -> Iterator[Finding]:
    early = ("retrieved text", "knowledge") if survey.settings.reference_first and survey.replayed else ()
    for broken in survey.cost.breaks:
        if len(broken.turns) < _BREAKS:
            continue
        cost = f"on {counted(len(broken.turns), 'turn')}, and {broken.billed_again:,} tokens were billed again"
        if broken.cause in early:
            detail = f"The {broken.cause} comes before the history. It changed {cost}."
            yield Finding.of("reference_in_prefix", broken.turns, detail, Remedy({"reference_first": False}))
        elif broken.cause == "tools":
            remedy = Remedy(setup=Setup(tools=tuple(survey.tools)), about="one list of tools")
            yield Finding.of("changing_prefix", broken.turns, f"The tool definitions changed {cost}.", remedy)
        elif broken.cause == "system prompt" and (changing := _changing(survey.system_prompts)):
            detail = f"The system prompt changed {cost}. What changes is {quoted(changing[-1])}"
            remedy = Remedy(setup=Setup(system=_without(survey.system_prompts[-1], changing)), about="a fixed prompt")
            yield Finding.of("changing_prefix", broken.turns, detail, remedy)


def idle_tools(survey: Survey) -> Iterator[Finding]:
    turns = [trace.turn for trace in survey.traces if trace.budget.used["tools"]]
    if len(turns) >= _TURNS_TO_CALL and (idle := survey.idle_tools):
        names = ", ".join(tool["function"]["name"] for tool in idle)
        detail = f"{len(idle)} of {counted(len(survey.tools), 'tool')}, at {survey.idle_tool_tokens:,} tokens a turn"
        setup = Setup(tools=tuple(tool for tool in survey.tools if tool not in idle))
        yield Finding.of("idle_tools", turns, f"{detail}: {names}.", Remedy(setup=setup, about="only the called tools"))


def _changing(versions: list[str]) -> list[str]:
    """The sentences of the last version that some other version lacks."""
    distinct = set(versions)
    return [part for last in versions[-1:] for part in sentences(last) if not all(part in other for other in distinct)]


def _without(text: str, parts: list[str]) -> str:
    for part in parts:
        before, _, after = text.rpartition(part)
        text = before + after
    return "\n".join(line.rstrip() for line in text.splitlines() if re.search(r"[^\W\d]", line))


DETECTORS = (over_quota, many_rules, changing_prefix, idle_tools)
