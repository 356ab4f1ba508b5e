"""Findings about what the application supplies: the system prompt, the tools, and the start of the request."""

import re
from collections.abc import Iterator

from turnkeep.analysis.cost import Break
from turnkeep.analysis.health.finding import Finding, Remedy, counted, quoted, rounded_up
from turnkeep.analysis.health.survey import Survey
from turnkeep.analysis.health.texts import TEXTS
from turnkeep.analysis.tracing.phrase import sentences
from turnkeep.entries import Setup
from turnkeep.messages import Json, content_text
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
    rules = [sentence for sentence in sentences(survey.system_prompt) if _RULE.search(sentence)]
    if extra := rules[MOST_RULES:]:
        detail = f"It has {len(rules)} rules, and the first past {MOST_RULES} is {quoted(extra[0])}"
        remedy = Remedy(setup=Setup(system=_without(survey.system_prompt, extra)), about="the first five rules")
        yield Finding.of("many_rules", (trace.turn for trace in survey.traces), detail, remedy)


def changing_prefix(survey: Survey) -> Iterator[Finding]:
    for broken in survey.cost.breaks:
        if len(broken.turns) < _BREAKS:
            continue
        cost = f"on {counted(len(broken.turns), 'turn')}, and {broken.billed_again:,} tokens were billed again"
        if broken.cause in ("retrieved text", "knowledge") and _before_history(broken, survey):
            detail = f"The {broken.cause} comes before the history. It changed {cost}."
            yield Finding.of("reference_in_prefix", broken.turns, detail, Remedy({"reference_first": False}))
        elif broken.cause == "tools":
            remedy = Remedy(setup=Setup(tools=tuple(survey.tools)), about="one list of tools")
            yield Finding.of("changing_prefix", broken.turns, f"The tool definitions changed {cost}.", remedy)
        elif broken.cause == "system prompt":
            *earlier, last = (_system_text(survey.run.turn(turn).request) for turn in broken.turns[-_BREAKS:])
            changing = [part for part in sentences(last) if not all(part in version for version in earlier)]
            detail = f"The system prompt changed {cost}."
            detail += f" What changes is {quoted(changing[0])}" if changing else ""
            fixed = Setup(system=_without(survey.system_prompt or last, changing))
            yield Finding.of("changing_prefix", broken.turns, detail, Remedy(setup=fixed, about="a fixed prompt"))


def idle_tools(survey: Survey) -> Iterator[Finding]:
    turns = [trace.turn for trace in survey.traces if trace.budget.used["tools"]]
    if len(turns) >= _TURNS_TO_CALL and (idle := survey.idle_tools):
        names = ", ".join(tool["function"]["name"] for tool in idle)
        detail = f"{len(idle)} of {counted(len(survey.tools), 'tool')}, at {survey.idle_tool_tokens:,} tokens a turn"
        setup = Setup(tools=tuple(tool for tool in survey.tools if tool not in idle))
        yield Finding.of("idle_tools", turns, f"{detail}: {names}.", Remedy(setup=setup, about="only the called tools"))


def _before_history(broken: Break, survey: Survey) -> bool:
    """In another application's requests, the sign is that most of the history was billed again."""
    traces = [survey.traces[turn - 1] for turn in broken.turns]
    if not traces[-1].inferred:
        return survey.settings.reference_first
    return 2 * broken.billed_again > sum(trace.budget.used["recent"] for trace in traces) > 0


def _system_text(request: Json) -> str:
    return "\n\n".join(content_text(each) for each in request["messages"] if each["role"] in ("system", "developer"))


def _without(text: str, parts: list[str]) -> str:
    for part in parts:
        before, _, after = text.rpartition(part)
        text = before + after
    return "\n".join(line.rstrip() for line in text.splitlines() if re.search(r"[^\W\d]", line))


DETECTORS = (over_quota, many_rules, changing_prefix, idle_tools)
