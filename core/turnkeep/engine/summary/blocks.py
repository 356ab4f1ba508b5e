"""Rendering items as the memory or summary block, and choosing those that fit."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

from turnkeep.engine import tags
from turnkeep.engine.meter import Meter
from turnkeep.engine.moment import Moment
from turnkeep.engine.reading.statements import BINDING
from turnkeep.facts import Digest, Fact
from turnkeep.trace import Section

Store: TypeAlias = Literal["summary", "memory"]
SHARED = "application"
"""The speaker of the global scope's items."""

_HEADINGS = {
    "constraints": "Constraints:",
    "goal": "Goal:",
    "todos": "To do:",
    "open_questions": "Open questions, to follow up:",
}
_FIRST, _LAST = ("Constraints:", "Goal:", "Always true:"), ("To do:", "Open questions, to follow up:")
_LONGEST_NAME = 24
_LAST_SHRUNK: WeakKeyDictionary[Meter, tuple[object, Digest]] = WeakKeyDictionary()


def is_shared(item: Fact) -> bool:
    return not item.sources and item.speaker == SHARED


def rank(item: Fact) -> tuple[bool, bool, bool, int, int]:
    """Higher stays longer: the application's items, those added by hand, constraints, then priority and age."""
    if not item.sources:
        return item.speaker == SHARED, True, False, item.priority, 0
    return False, False, item.field == "constraints" or item.priority > BINDING, item.priority, item.sources[-1]


def cost(item: Fact, store: Store, moment: Moment) -> int:
    """Tokens for the item on a line of its own."""
    return moment.meter.text(tags.line(_lead(item, store) + _body(item)))


def render(items: Sequence[Fact], store: Store, moment: Moment) -> Digest:
    if not items:
        return Digest()
    lines = [tags.opening(store)]
    for heading, members in _groups(_shown(items), store, moment):
        lines.append(tags.line(heading))
        rows: list[str] = []
        last = None
        for item in members:
            if last and item.subject and (item.subject, item.sources) == (last.subject, last.sources):
                rows[-1] += f"; {_body(item)}"
            else:
                rows.append(_lead(item, store) + _body(item))
            last = item
        lines += map(tags.line, rows)
    lines.append(tags.closing(store))
    return Digest(tuple(items), "".join(lines), sum(map(moment.meter.text, lines)))


def fit(items: Sequence[Fact], store: Store, room: int, moment: Moment) -> tuple[Digest, list[Fact]]:
    """The block of the highest-ranking items that fit, in the order given, and those left out."""
    if (digest := render(items, store, moment)).tokens <= room:
        return digest, []
    count = moment.meter.text
    left = room - count(tags.opening(store)) - count(tags.closing(store))
    dated = _is_dated(items, moment)
    chosen: list[Fact] = []
    paid: set[object] = set()
    for item in sorted(items, key=rank)[::-1]:
        heading, row = _heading(item, store, dated, moment), (item.subject, item.sources)
        size = count(f"; {_body(item)}") if item.subject and row in paid else cost(item, store, moment)
        size += 0 if heading in paid else count(tags.line(heading))
        if item.sources[:1] in paid and is_quoted(item, chosen):
            size = 0
        if size <= left:
            chosen.append(item)
            paid.update((heading, row, item.sources[:1]))
            left -= size
        elif left < 6:
            break
    while True:
        ids = {item.id for item in chosen}
        digest = render([item for item in items if item.id in ids], store, moment)
        if digest.tokens <= room or not chosen:
            return digest, [item for item in items if item.id not in ids]
        chosen.pop()


def shrink(digest: Digest, section: Section, room: int, moment: Moment) -> Digest:
    """The most important items that fit `room` tokens, for one turn."""
    # Turn after turn asks for the same, since a summary changes only when it is compressed.
    asked = (digest, section, room, moment.transcript.days[moment.upto - 1])
    last = _LAST_SHRUNK.get(moment.meter)
    if not last or last[0] != asked:
        last = asked, fit(digest.items, "memory" if section == "memory" else "summary", room, moment)[0]
        _LAST_SHRUNK[moment.meter] = last
    return last[1]


def unlendable(summary: Digest, moment: Moment) -> int:
    """Tokens for the summary's listed requirements. No search finds them all, so they do not lend it their room."""
    binding = [item for item in summary.items if item.field == "constraints" and item.priority >= BINDING]
    return render(binding, "summary", moment).tokens


def is_quoted(item: Fact, others: Iterable[Fact]) -> bool:
    """Whether key data is part of a longer statement from its message, which then speaks for both."""
    return item.field == "key_data" and any(
        other.sources[:1] == item.sources[:1] and other.field != "key_data" and item.text in other.text
        for other in others
    )


def _shown(items: Sequence[Fact]) -> list[Fact]:
    statements: dict[tuple[int, ...], list[Fact]] = {}
    for item in items:
        if item.field != "key_data":
            statements.setdefault(item.sources[:1], []).append(item)
    return [
        item
        for item in items
        if item.sources[:1] not in statements or not is_quoted(item, statements[item.sources[:1]])
    ]


def _groups(items: Sequence[Fact], store: Store, moment: Moment) -> Iterable[tuple[str, list[Fact]]]:
    dated = _is_dated(items, moment)
    groups: dict[str, list[Fact]] = {}
    for item in items:
        groups.setdefault(_heading(item, store, dated, moment), []).append(item)
    return sorted(
        groups.items(), key=lambda group: (group[0] not in _FIRST, group[0] in _LAST, group[0] != "Earlier:", group[0])
    )


def _is_dated(items: Sequence[Fact], moment: Moment) -> bool:
    days = moment.transcript.days
    return any(item.sources and days[item.sources[0]] not in ("", days[moment.upto - 1]) for item in items)


def _heading(item: Fact, store: Store, dated: bool, moment: Moment) -> str:
    if store == "memory":
        return "Always true:" if is_shared(item) else f"{_name(item)} said:"
    day = moment.transcript.days[item.sources[0]] if dated and item.sources else ""
    return _HEADINGS.get(item.field) or (f"{day}:" if day else "Earlier:")


def _name(item: Fact) -> str:
    return "The user" if item.speaker == "user" else f"User {' '.join(item.speaker[:_LONGEST_NAME].split())}"


def _lead(item: Fact, store: Store) -> str:
    """Who spoke, where the words would not make sense without it, and what they were about."""
    subject = " ".join(item.subject.split())
    if store == "memory" or (item.field == "key_data" and item.speaker == "assistant"):
        return f"- {subject}: " if subject else "- "
    if item.field == "constraints" and item.speaker == "user":
        return "- "
    speaker = " ".join(item.speaker[:_LONGEST_NAME].split())
    return f"- {speaker}, on {subject}: " if subject else f"- {speaker}: "


def _body(item: Fact) -> str:
    text = " ".join(item.text.replace("**", "").split()) if item.field == "key_data" else " ".join(item.text.split())
    if item.supersedes and (item.field != "constraints" or item.values):
        return f"{text} (current)"
    return f"{text} (unconfirmed)" if item.requires_confirmation and text[-1:] not in "?？" else text
