"""Reading messages once, under any settings: their class, their statements and what they ask of the engine."""

from turnkeep.engine.reading.ledger import Ledger, Reading
from turnkeep.engine.reading.versions import Chain

__all__ = ["Chain", "Ledger", "Reading"]
