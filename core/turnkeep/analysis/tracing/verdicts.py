"""The verdicts on a traced phrase. Their ids are stable: scripts and checks depend on them."""

from typing import Literal, NamedTuple, TypeAlias

Verdict: TypeAlias = Literal[
    "never_said",
    "not_yet_said",
    "present",
    "only_in_question",
    "buried",
    "contradicted",
    "superseded",
    "evicted",
    "dropped_by_summary",
    "clipped",
    "cleared_by_switch",
    "cut_by_threshold",
    "cut_by_k",
    "cut_by_budget",
    "cut_by_time_range",
    "not_found",
]

HEADLINES: dict[Verdict, str] = {
    "never_said": "Never said",
    "not_yet_said": "Not said yet",
    "present": "In the prompt",
    "only_in_question": "Only in the question",
    "buried": "In the prompt, but buried",
    "contradicted": "In the prompt, beside another value",
    "superseded": "Superseded",
    "evicted": "Evicted from the window",
    "dropped_by_summary": "Dropped by the summary",
    "clipped": "Clipped",
    "cleared_by_switch": "Cleared by a switch",
    "cut_by_threshold": "Found, but under the threshold",
    "cut_by_k": "Found, but past top k",
    "cut_by_budget": "Found, but out of room",
    "cut_by_time_range": "Found, but outside the time range",
    "not_found": "Not found by the search",
}


class Finding(NamedTuple):
    """One thing that happened to a phrase. Of all that did, one is the verdict."""

    verdict: Verdict
    turn: int
    sentence: str
    """The rule and its numbers."""
