"""Everything that one step may read."""

from collections.abc import MutableMapping
from dataclasses import dataclass
from datetime import datetime

from turnkeep.engine.meter import Meter
from turnkeep.engine.ports import Writer
from turnkeep.engine.transcript import Transcript
from turnkeep.messages import Message
from turnkeep.settings import Settings
from turnkeep.trace import Section, Slot


@dataclass(frozen=True, slots=True)
class Moment:
    transcript: Transcript
    settings: Settings
    meter: Meter
    upto: int
    """How many messages exist at this turn. A step reads nothing from this id on."""
    answers: MutableMapping[str, str]
    """What a writer returned, by a hash of what it was asked."""
    writer: Writer | None = None
    """Only a live turn has one: a replay calls no chat model."""

    @property
    def now(self) -> datetime:
        return self.transcript.times[self.upto - 1]

    def slot(self, id: int, section: Section, limit: int | None = None) -> Slot:
        """A place for a message: whole, or clipped towards `limit` tokens."""
        return Slot(id, section, self.meter.message(self.sent(id, limit), self.settings.image_tokens), limit)

    def sent(self, id: int, limit: int | None = None) -> Message:
        message = self.transcript.sendable(id, self.upto)
        return message if limit is None else self.meter.clip(message, limit, self.settings.image_tokens)
