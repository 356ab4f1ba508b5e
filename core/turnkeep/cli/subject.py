"""A log, with the engine and the settings that a command runs it under."""

from collections.abc import Sequence

from turnkeep import archive
from turnkeep.analysis.recorded import recorded_run
from turnkeep.analysis.run import Run
from turnkeep.cli.options import EngineOptions
from turnkeep.cli.reading import choose, open_argument
from turnkeep.cli.terminal import note, progress
from turnkeep.engine import Engine
from turnkeep.entries import Setup
from turnkeep.errors import InputError
from turnkeep.logs.documents import read_folder
from turnkeep.models import ModelHub
from turnkeep.settings import Settings


class Subject:
    def __init__(self, log: str, number: int | None, options: EngineOptions, base: Settings | None = None) -> None:
        """Settings start from `base`, or else from those that an export was saved with."""
        options.settings(base)  # A mistyped flag is refused before a large log is read.
        conversation = choose(open_argument(log), number)
        self.settings = options.settings(base or archive.logged_settings(conversation.entries))
        self._what_if = options.changes_requests or base is not None
        self._models = ModelHub()
        documents = [Setup(documents=tuple(read_folder(options.docs)))] if options.docs else []
        answers = dict(conversation.answers) if isinstance(conversation, archive.Export) else None
        self.engine = Engine([*documents, *conversation.entries], self._models, answers)

    def warm(self, questions: Sequence[str] = ()) -> None:
        """Wait for the embedder, and index the log in batches."""
        with progress(lambda: str(self._models.status(self.settings.embedder))):
            self.engine.searcher.warm(self.settings, questions)

    def run(self, recorded: bool | None, questions: Sequence[str] = ()) -> Run:
        """The recorded turns or a replay, as `--recorded` describes."""
        if not (questions or self.engine.transcript.turns):
            raise InputError("The log has no turns: it needs a user message.")
        if recorded or (recorded is None and not self._what_if and not questions):
            if (run := recorded_run(self.engine)) is not None:
                note("Reading the requests that were recorded. --replayed shows what the engine would send.")
                return run
            if recorded:
                raise InputError("The log holds no recorded requests, only messages. Leave out --recorded.")
        self.warm(questions)
        return self.engine.replay(self.settings)
