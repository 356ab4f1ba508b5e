"""How much of a recorded request repeats the start of the one before, and what broke the rest."""

import os

from turnkeep.analysis.recorded.layout import Layout, Piece
from turnkeep.engine.meter import Meter
from turnkeep.logs.align import fingerprint
from turnkeep.trace import Prefix, Section

_CAUSES: dict[Section, str] = {"system": "system prompt", "retrieved": "retrieved text"}
"""Where the engine's name for a cause is not that of the section."""


def reused(before: Layout, after: Layout, meter: Meter) -> Prefix:
    if before.tools != after.tools:
        return Prefix(0, "tools", _sent_again(before, after.pieces))
    same = after.used["tools"]
    for at, old in enumerate(before.pieces):
        if at == len(after.pieces):
            return Prefix(same, "eviction")
        new = after.pieces[at]
        if old.sent is not new.sent and old.sent.to_openai() != new.sent.to_openai():
            opening = os.path.commonprefix([old.sent.text, new.sent.text])  # noqa: RUF071 - text, not paths
            partly = meter.tokenizer.count(opening) if old.sent.role == new.sent.role else 0
            return Prefix(same + partly, _cause(old, new, after), _sent_again(before, after.pieces[at:]))
        same += old.tokens
    return Prefix(same)


def _sent_again(before: Layout, pieces: list[Piece]) -> int:
    held = {fingerprint(piece.sent) for piece in before.pieces}
    return sum(piece.tokens for piece in pieces if fingerprint(piece.sent) in held)


def _cause(old: Piece, new: Piece, after: Layout) -> str:
    """`old` and `new` are the first pieces that differ."""
    was, now = ({(each.section, each.text) for each in piece.additions} for piece in (old, new))
    changed = [each.section for each in (*old.additions, *new.additions) if (each.section, each.text) in was ^ now]
    if old.slot and old.slot.message not in after.slots:
        return "eviction"
    if changed or not (old.slot and new.slot):
        section = changed[0] if changed else new.section if old.slot else old.section
        return _CAUSES.get(section, section)
    return "rewritten message" if old.slot.message == new.slot.message else "reordered messages"
