"""Folding a span of messages into the summary, and checking what survived."""

from collections.abc import Sequence
from dataclasses import replace

from turnkeep.engine.moment import Moment
from turnkeep.engine.reading.statements import BINDING
from turnkeep.engine.state import State
from turnkeep.engine.summary import blocks, extractive, written
from turnkeep.engine.summary.revision import Revision, warn_of_lost
from turnkeep.facts import Fact
from turnkeep.trace import Compressed


def fold(state: State, ids: Sequence[int], trigger: str, reason: str, moment: Moment) -> None:
    """Add a span to the summary, within `state.frame.shares["summary"]` tokens."""
    ledger, messages, count = moment.transcript.ledger, moment.transcript.messages, moment.meter.text
    source_tokens = sum(
        [count(messages[id].text) + sum([count(c.arguments) for c in messages[id].calls]) for id in ids]
    )
    revision = Revision(state, "summary", moment)
    revision.retire()
    musts = list({ledger.origin(fact): fact for fact in extractive.required(ids, state, moment)}.values())
    remembered = {ledger.origin(item) for item in state.memory.items}
    wanted = [fact for fact in musts if ledger.origin(fact) not in remembered]
    wanted = [fact for fact in wanted if not blocks.is_quoted(fact, state.memory.items)]
    picked = [*wanted, *extractive.others(ids, wanted, source_tokens, state, moment)]
    event = Compressed(trigger, reason, tuple(ids), source_tokens, state.summary.tokens, 0, len(musts))
    if moment.settings.summariser == "model":
        draft = written.summarise(ids, [fact for fact in picked if fact in wanted], state, moment)
        event = replace(event, fallback=draft.failure, model_tokens=draft.tokens)
        for rejected in draft.rejected:
            revision.drop(rejected)
        if not draft.failure:
            beside = blocks.fit([*revision.items.values(), *picked], "summary", revision.room, moment)[0]
            event = replace(event, author="model", restored=draft.missing, extractive=beside)
            picked = [*draft.items, *draft.missing]
    revision.add(sorted([*picked, *extractive.corrections(state, moment)], key=lambda fact: fact.sources[0]))
    warn_of_lost(_spill(revision.commit(), state, moment), state, moment)
    items = (*state.summary.items, *state.memory.items)
    held = {ledger.origin(item) for item in items}
    retained = sum(ledger.origin(fact) in held or written.holds(items, fact) for fact in musts)
    state.events.append(replace(event, tokens_after=state.summary.tokens, retained=retained))


def _spill(cut: list[Fact], state: State, moment: Moment) -> list[Fact]:
    """Listed requirements that overflow the summary take what room the memory has to spare."""
    binding = [item for item in cut if item.field == "constraints" and item.priority >= BINDING]
    if not binding or not moment.settings.memory:
        return cut
    revision = Revision(state, "memory", moment)
    room = revision.room - max(state.memory.tokens, blocks.render(binding[:1], "memory", moment).tokens)
    for item in binding:
        if (room := room - blocks.cost(item, "memory", moment)) >= 0:
            revision.add([item])
    lost = revision.commit()
    return [item for item in (*cut, *lost) if item not in state.memory.items]
