"""Where in a request a phrase is, on one turn and on all of them."""

from collections.abc import Iterator
from typing import NamedTuple

from turnkeep.analysis.matching import message_text, request_text, tools_text
from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing.phrase import Phrase, turn_of
from turnkeep.engine.replay import Replay
from turnkeep.errors import BudgetError
from turnkeep.trace import Reminded, Section, Slot, Trace, Turn

PLACES: dict[Section, str] = {
    "system": "the system prompt",
    "tools": "the tool definitions",
    "examples": "the examples",
    "memory": "memory",
    "summary": "the summary",
    "recent": "the window",
    "knowledge": "the documents",
    "retrieved": "the retrieved history",
    "scratch": "the tool results",
    "task": "the question",
}


class Copy(NamedTuple):
    section: Section
    message: int | None = None
    """The message that it is, or that it was retrieved from."""

    def __str__(self) -> str:
        return PLACES[self.section] + ("" if self.message is None else f" (message #{self.message})")


class Stretch(NamedTuple):
    """Consecutive turns on which a phrase is in the same sections. With none, it is absent."""

    first: int
    last: int
    sections: tuple[Section, ...]


def copies_in(turn: Turn, phrase: Phrase, run: Run) -> list[Copy]:
    """Every copy in a request. The request decides whether there is one; the trace only says where."""
    if phrase.folded not in request_text(turn.request):
        return []
    request = turn.request
    found = [Copy("tools")] if phrase.within(tools_text(request)) else []
    if any(phrase.within(message_text(m)) for m in request["messages"] if m["role"] in ("system", "developer")):
        found.append(Copy("system"))
    found += _traced(turn.trace, phrase, run)
    return found or [Copy(_elsewhere(turn, phrase))]


def beyond_question(copies: list[Copy]) -> bool:
    return any(copy.section != "task" for copy in copies)


def timeline(run: Run, phrase: Phrase) -> list[Stretch]:
    """From the turn on which a phrase is first said or sent, to the last."""
    first = turn_of(min(phrase.messages), run) if phrase.messages else 1
    traced = isinstance(run, Replay) and _only_in_history(run, phrase)
    stretches: list[Stretch] = []
    for number in range(first if traced else 1, len(run) + 1):
        try:
            copies = _traced(run.trace(number), phrase, run) if traced else copies_in(run.turn(number), phrase, run)
        except BudgetError:
            copies = []
        sections = tuple(section for section in PLACES if any(copy.section == section for copy in copies))
        if stretches and stretches[-1].sections == sections:
            stretches[-1] = stretches[-1]._replace(last=number)
        elif stretches or sections or (phrase.messages and number >= first):
            stretches.append(Stretch(number, number, sections))
    return stretches


def _only_in_history(run: Replay, phrase: Phrase) -> bool:
    """Whether traces alone can follow the phrase, which spares rendering every request."""
    transcript = run.transcript
    if any(transcript.messages[id].role == "system" for id in phrase.messages):
        return False
    return not any(phrase.within(repr(step)) for step in transcript.steps if not isinstance(step, int))


def _traced(trace: Trace, phrase: Phrase, run: Run) -> list[Copy]:
    return [*_in_digests(trace, phrase), *_in_history(trace, phrase, run)]


def _in_digests(trace: Trace, phrase: Phrase) -> Iterator[Copy]:
    if trace.knowledge.tokens and phrase.within("".join(trace.knowledge.lines)):
        yield Copy("knowledge")
    reminded = (rule for event in trace.events if isinstance(event, Reminded) for rule in event.rules)
    if phrase.within(trace.memory.text) or any(phrase.within(rule.text) for rule in reminded):
        yield Copy("memory")
    if phrase.within(trace.summary.text):
        yield Copy("summary")


def _in_history(trace: Trace, phrase: Phrase, run: Run) -> Iterator[Copy]:
    for slot in trace.slots:
        if slot.message in phrase.messages and _survived(slot, trace, phrase, run):
            yield Copy(slot.section, slot.message)
    if not phrase.messages.isdisjoint(trace.retrieval.sources):
        hits = (hit for hit in trace.retrieval.hits if hit.source in phrase.messages)
        yield from (Copy("retrieved", hit.source) for hit in hits if phrase.within(hit.text))


def _survived(slot: Slot, trace: Trace, phrase: Phrase, run: Run) -> bool:
    """Whether the phrase is in the message as sent, which may be clipped or lack an unanswered call."""
    if slot.limit is None and not run.transcript.messages[slot.message].calls:
        return True
    sent = run.transcript.sendable(slot.message, trace.message + 1)
    if slot.limit is not None:
        sent = run.meter.clip(sent, slot.limit, run.settings.image_tokens)
    return phrase.within(sent.full_text)


def _elsewhere(turn: Turn, phrase: Phrase) -> Section:
    """The section of a copy that no part of the trace accounts for: an example, a note, a label or a date."""
    trace = turn.trace
    if phrase.within("".join(trace.retrieval.lines)):
        return "retrieved"
    opening = [message for message in turn.request["messages"] if message["role"] != "system"]
    examples = opening[: max(0, len(opening) - len(trace.slots))] if trace.budget.used["examples"] else []
    return "examples" if any(phrase.within(message_text(message)) for message in examples) else "recent"
