"""The summariser that needs no model: it picks the speakers' own words."""

import itertools
from collections.abc import Iterator, Sequence

from turnkeep.engine.moment import Moment
from turnkeep.engine.reading.statements import FIRM, LIKE, PLAIN
from turnkeep.engine.reading.words import phrase
from turnkeep.engine.state import State
from turnkeep.engine.summary import blocks
from turnkeep.engine.summary.revision import live_facts
from turnkeep.facts import Fact

_SIZE = 0.12
"""Of a span's tokens. Items that are not required stop here."""
_TOPIC_WIDTH = 40
_WHOLE_MESSAGE = 400


def required(ids: Sequence[int], state: State, moment: Moment) -> list[Fact]:
    """What the summary or the memory must hold afterwards: live class A statements and key values."""
    found = []
    for id in ids:
        facts = live_facts([id], state, moment)
        important = state.classify(id, moment)[0] == "A"
        found += [fact for fact in facts if important or fact.field in ("key_data", "constraints")]
        if important and moment.transcript.ledger.readings[id].grade != "A":
            found += _promoted(id, state, moment)
    return found


def others(ids: Sequence[int], musts: Sequence[Fact], source_tokens: int, state: State, moment: Moment) -> list[Fact]:
    """Conclusions, decisions and what is still open; then, while the summary stays small, topics and lesser facts."""
    taken = {fact.id for fact in musts} | {item.id for item in state.memory.items}
    facts = [fact for fact in live_facts(ids, state, moment) if fact.id not in taken]
    chosen = [fact for fact in facts if fact.priority >= (PLAIN if fact.field != "goal" else FIRM)]
    room = int(source_tokens * _SIZE) - sum(blocks.cost(fact, "summary", moment) for fact in (*musts, *chosen))
    days = moment.transcript.days
    covered = {days[item.sources[0]] for item in (*state.summary.items, *musts, *chosen) if item.sources}
    lesser = [fact for fact in reversed(facts) if fact not in chosen]
    for fact in (
        *(f for f in lesser if f.field == "goal"),
        *_outlines(ids, state, moment),
        *(f for f in lesser if f.field != "goal"),
    ):
        size = blocks.cost(fact, "summary", moment)
        if size <= room or (days[fact.sources[0]] not in covered and size * 2 < source_tokens):
            chosen.append(fact)
            covered.add(days[fact.sources[0]])
            room -= size
    return chosen


def corrections(state: State, moment: Moment) -> list[Fact]:
    """Corrections still in the window, with their qualifiers. They stay long, and nothing there marks them."""
    ledger = moment.transcript.ledger
    ids = [slot.message for exchange in state.window for slot in exchange.slots if ledger.ended_by(slot.message)]
    facts = [fact for fact in live_facts(ids, state, moment) if fact.field == "key_data" and not fact.persistent]
    return [fact for fact in facts if fact.supersedes or not fact.values]


def _promoted(id: int, state: State, moment: Moment) -> list[Fact]:
    """A message that a person, a model or a preset made class A, in which the rules saw nothing of the kind."""
    message, ledger = moment.transcript.messages[id], moment.transcript.ledger
    text = message.text.strip()
    if len(text) > _WHOLE_MESSAGE:
        text = ledger.readings[id].gist or text[:_WHOLE_MESSAGE]
    stated = ledger.stated(id)
    if not text or text in state.forgotten or any(ledger.ending(f, moment.upto) or f.text == text for f in stated):
        return []
    time = moment.transcript.times[id]
    return [
        Fact(f"{id}.whole", "facts", text, message.speaker, (id,), time, requires_confirmation=False, priority=FIRM)
    ]


def _outlines(ids: Sequence[int], state: State, moment: Moment) -> Iterator[Fact]:
    """For each day, a line of topic and conclusion: what the user opened with, and the last thing that was answered."""
    transcript, ledger = moment.transcript, moment.transcript.ledger
    for _, group in itertools.groupby(ids, transcript.days.__getitem__):
        telling = [id for id in group if ledger.readings[id].gist and _is_quotable(id, state, moment)]
        asked = [id for id in telling if transcript.messages[id].role == "user"]
        answers = [id for id in telling if id - 1 in asked and not ledger.readings[id].gist.endswith(("?", "？"))]
        if not telling:
            continue
        last = answers[-1] if answers else (asked or telling)[-1]
        topic = phrase(ledger.readings[last - 1].gist, _TOPIC_WIDTH) if answers else ""
        sources = (last - 1, last) if answers else (last,)
        speaker, gist = transcript.messages[last].speaker, ledger.readings[last].gist
        yield Fact(
            f"{last}.topic",
            "current_status",
            gist,
            speaker,
            sources,
            transcript.times[last],
            subject=topic,
            priority=LIKE,
        )


def _is_quotable(id: int, state: State, moment: Moment) -> bool:
    """A statement that can end is kept as itself or not at all, so that no copy outlives it."""
    return all(fact.field in ("facts", "goal") and not fact.persistent for fact in moment.transcript.ledger.stated(id))
