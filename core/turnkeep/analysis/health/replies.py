"""Findings from what came back: cut replies, input that a server dropped, and bad citations."""

from collections.abc import Iterator

from turnkeep.analysis.health.finding import Finding, Remedy, counted
from turnkeep.analysis.health.survey import Survey

_CUT = ("length", "max_tokens", "max_output_tokens")
_LEAST_REPORTED = 0.6
"""Of our count. Tokenizers differ by less than this."""
_LEAST_GAP_TOKENS = 200
_MOST_RESERVE = 0.9


def cut_replies(survey: Survey) -> Iterator[Finding]:
    turns = {trace.turn for trace, reply in survey.answered if reply.finish_reason in _CUT}
    if turns:
        settings, longest = survey.settings, max(turn.reply for turn in survey.cost.turns if turn.turn in turns)
        detail = f"The reply stopped at its limit on {counted(len(turns), 'turn')}, after at most {longest:,} tokens. "
        detail += f"The reserve is {settings.reserve_tokens:,}."
        reserve = min(_MOST_RESERVE, max(0.15, settings.reserve + 0.05, round(2 * longest / settings.window, 2)))
        yield Finding.of("cut_replies", turns, detail, Remedy({"reserve": round(reserve, 2)}))


def silent_truncation(survey: Survey) -> Iterator[Finding]:
    short = [
        count
        for count in survey.counts
        if count.reported < count.ours * _LEAST_REPORTED and count.ours - count.reported >= _LEAST_GAP_TOKENS
    ]
    if short:
        worst = max(short, key=lambda count: count.ours - count.reported)
        detail = f"At turn {worst.turn}, {worst.ours:,} tokens were sent and the server reported {worst.reported:,}."
        remedy = Remedy({"window": max(500, max(count.reported for count in short) // 100 * 100)})
        yield Finding.of("silent_truncation", (count.turn for count in short), detail, remedy)


def bad_citations(survey: Survey) -> Iterator[Finding]:
    if bad := {turn: checked.unknown for turn, checked in survey.citations.items() if checked.unknown}:
        turn, unknown = next(iter(bad.items()))
        detail = f"The reply of turn {turn} cites [{min(unknown)}], which its request does not hold."
        remedy = Remedy({"bad_citation": "retry" if survey.settings.bad_citation == "flag" else "block"})
        yield Finding.of("bad_citations", bad, detail, remedy)


DETECTORS = (silent_truncation, cut_replies, bad_citations)
