"""Searching the history and the documents."""

from collections.abc import Sequence

from turnkeep.engine.moment import Moment
from turnkeep.engine.ports import Models
from turnkeep.engine.transcript import Transcript
from turnkeep.entries import Document
from turnkeep.settings import Settings
from turnkeep.trace import Retrieval


class Found:
    """The history before one user message, scored against it. `held` is what the request already has whole."""

    def asks_back(self, held: frozenset[int]) -> str:
        """Why this turn should be in recall mode, as a sentence with numbers; empty if it should not."""
        return ""

    def demand(self, held: frozenset[int]) -> int:
        """About how many tokens recall could put to use."""
        return 0

    def select(self, held: frozenset[int], room: int, *, recall: bool, floor: int) -> Retrieval:
        """The block, in at most `room` tokens (which may be negative). Ids below `floor` come only in recall."""
        return Retrieval()


class Searcher:
    def __init__(self, transcript: Transcript, models: Models) -> None:
        self._transcript, self._models = transcript, models

    def warm(self, settings: Settings, questions: Sequence[str] = ()) -> None:
        """Index and embed the whole log, and any questions to come, in batches."""

    def history(self, task: int, moment: Moment) -> Found:
        return Found()

    def knowledge(self, documents: tuple[Document, ...], task: int | None, room: int, moment: Moment) -> Retrieval:
        return Retrieval()
