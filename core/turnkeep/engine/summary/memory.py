"""Persistent memory: what is lifted from the chat, added by hand, or shared by the application."""

from collections.abc import Sequence
from datetime import UTC, datetime

from turnkeep.engine.moment import Moment
from turnkeep.engine.reading import statements
from turnkeep.engine.reading.sentences import both_ends, split
from turnkeep.engine.reading.statements import BINDING, FIRM, KINDS, LIKE
from turnkeep.engine.state import State
from turnkeep.engine.summary import blocks
from turnkeep.engine.summary.revision import Revision, live_facts, warn_of_lost
from turnkeep.entries import Command
from turnkeep.facts import Fact
from turnkeep.trace import Dropped, Notice

_LIKES_SHARE = 0.12
"""Of the memory's room. Chat is full of likings, and each would be sent with every request."""
_NO_TIME = datetime(2000, 1, 1, tzinfo=UTC)


def lift(state: State, ids: Sequence[int], moment: Moment, *, leaving: bool) -> None:
    """Lift persistent statements into memory. Preferences wait until they leave: each change breaks the prefix."""
    if facts := liftable(state, ids, moment, leaving=leaving):
        revision = Revision(state, "memory", moment)
        revision.retire()
        revision.add(facts)
        settle(revision, state, moment)


def liftable(state: State, ids: Sequence[int], moment: Moment, *, leaving: bool) -> list[Fact]:
    return [fact for fact in live_facts(ids, state, moment) if fact.persistent and (leaving or fact.priority >= FIRM)]


def settle(revision: Revision, state: State, moment: Moment) -> None:
    """Commit a change to memory. What no longer fits moves to the summary."""
    room = int(revision.room * _LIKES_SHARE)
    for item in reversed([item for item in revision.items.values() if item.sources and item.priority == LIKE]):
        if (size := blocks.cost(item, "memory", moment)) > room:
            revision.drop(Dropped(item, "cap", f"Likings may take {_LIKES_SHARE:.0%} of the memory."))
        else:
            room -= size
    cut = revision.commit()
    if moment.settings.summary and (moved := [item for item in cut if item.sources]):
        summary = Revision(state, "summary", moment)
        summary.add(moved)
        cut = [item for item in cut if not item.sources] + summary.commit()
    warn_of_lost(cut, state, moment)


def share(revision: Revision, texts: Sequence[str]) -> None:
    """Make the application's items those given."""
    for item in list(revision.items.values()):
        if blocks.is_shared(item) and item.text not in texts:
            revision.drop(Dropped(item, "removed", "The application no longer shares it."))
    revision.add(
        Fact(f"shared:{text}", "facts", text, blocks.SHARED, (), _NO_TIME, True, persistent=True) for text in texts
    )


def edit_memory(state: State, command: Command, moment: Moment) -> None:
    """Carry out "remember" or "forget"."""
    text = command.text.strip()
    same = [item for item in state.memory.items if item.text.casefold() == text.casefold()]
    if any(map(blocks.is_shared, same)):
        state.events.append(Notice("read_only", "The application shares that item, so a session cannot change it."))
    elif command.kind == "forget":
        _forget(state, text, moment)
    elif not text or not moment.settings.memory:
        state.events.append(Notice("not_remembered", f"Nothing was added: {'memory is off' if text else 'no text'}."))
    else:
        state.forgotten -= {text}
        revision, item = Revision(state, "memory", moment), _by_hand(text, command, moment)
        for old in same:
            revision.replace(old, item)
        revision.add([item])
        settle(revision, state, moment)


def standing_rules(state: State) -> list[Fact]:
    """The live rules worth repeating, most important first."""
    rules = [item for item in state.memory.items if item.field == "constraints"]
    rules += [item for item in state.summary.items if item.field == "constraints" and item.persistent]
    return sorted(
        (rule for rule in rules if rule.priority >= BINDING or not rule.sources), key=blocks.rank, reverse=True
    )


def _forget(state: State, text: str, moment: Moment) -> None:
    state.forgotten |= {text}
    for revision in (Revision(state, "memory", moment), Revision(state, "summary", moment)):
        for item in revision.before.items:
            if item.text.casefold() == text.casefold():
                state.forgotten |= {item.text}
                revision.drop(Dropped(item, "removed", "It was removed by hand."))
        revision.commit()


def _by_hand(text: str, command: Command, moment: Moment) -> Fact:
    found = statements.read(split(both_ends(text), user=True))
    expires = command.expires
    return Fact(
        id=f"hand:{text}",
        field=KINDS[found[0].kind].field if found else "facts",
        text=text,
        speaker="user",
        sources=(),
        time=moment.now if moment.upto else _NO_TIME,
        confirmed=True,
        persistent=True,
        priority=command.priority,
        expires=expires.replace(tzinfo=UTC) if expires and not expires.tzinfo else expires,
    )
