"""One log with its caches, ready to be replayed under any settings."""

import functools
import threading
from collections.abc import Iterable, MutableMapping

from turnkeep.engine.meter import Meter
from turnkeep.engine.ports import Models, NoModels
from turnkeep.engine.replay import Replay, Shared
from turnkeep.engine.search import Searcher
from turnkeep.engine.transcript import Transcript
from turnkeep.entries import Entry
from turnkeep.settings import Settings

_KEPT_REPLAYS = 8


class Engine:
    """Every cache belongs to one engine, so nothing of one session can reach another."""

    def __init__(
        self,
        entries: Iterable[Entry] = (),
        models: Models | None = None,
        answers: MutableMapping[str, str] | None = None,
    ) -> None:
        """`answers` holds what a chat model wrote for summaries, and is added to on live turns."""
        self.models = models = models or NoModels()
        self.entries: list[Entry] = []
        self.transcript = Transcript()
        self.searcher = Searcher(self.transcript, models)
        self.lock = threading.RLock()
        self._shared = Shared(self.transcript, self.searcher, {} if answers is None else answers, self.lock)
        self._replays: dict[Settings, Replay] = {}
        self.meter = functools.lru_cache(4)(lambda tokenizer: Meter(models.tokenizer(tokenizer)))
        self.extend(entries)

    def extend(self, entries: Iterable[Entry]) -> None:
        with self.lock:
            for entry in entries:
                self.transcript.append(entry)
                self.entries.append(entry)

    def replay(self, settings: Settings, *, keep: bool = True) -> Replay:
        """The log under these settings. A trial passes `keep=False`, so as not to push out the replays in use."""
        with self.lock:
            kept = self._replays.pop(settings, None)
            replay = Replay(self._shared, settings, self.meter(settings.tokenizer)) if kept is None else kept
            if keep or kept is not None:
                self._replays[settings] = replay
            if len(self._replays) > _KEPT_REPLAYS:
                del self._replays[next(iter(self._replays))]
            return replay

    def refresh(self) -> None:
        """Forget the replays, as when the embedder has become ready and keyword-only turns should be redone."""
        with self.lock:
            self._replays.clear()
