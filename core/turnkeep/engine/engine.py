"""One log with its caches, ready to be replayed under any settings."""

import functools
import threading
from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import contextmanager
from weakref import WeakValueDictionary

from turnkeep.engine.meter import Meter
from turnkeep.engine.ports import Models, NoModels
from turnkeep.engine.replay import Replay, Shared
from turnkeep.engine.search import Searcher
from turnkeep.engine.transcript import Transcript
from turnkeep.entries import Entry
from turnkeep.settings import Settings
from turnkeep.settings.budget import CostSettings, PromptSettings
from turnkeep.settings.search import KnowledgeSettings, SearchSettings

_KEPT_REPLAYS, _KEPT_TURNS = 8, 10_000
"""A replayed turn takes about 14 kB, so a long log keeps fewer replays, down to two."""
_NOT_IN_STATE = frozenset(
    {
        *SearchSettings.model_fields,
        *KnowledgeSettings.model_fields,
        *PromptSettings.model_fields,
        *CostSettings.model_fields,
    }
    | {"mode", "start_plain", "recall_tokens", "recall_summary", "cut_order", "system_quota", "task_quota"}
) - {"retrieval"}
"""Settings that `advance` never reads. Replays that differ only in these have the same states."""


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
        self._in_use: WeakValueDictionary[Settings, Replay] = WeakValueDictionary()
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
            kept = self._in_use.get(settings)
            replay = self._new_replay(settings) if kept is None else kept
            if keep or kept is not None:
                self._replays.pop(settings, None)
                self._replays[settings] = self._in_use[settings] = replay
            most = min(max(_KEPT_TURNS // (len(self.transcript.turns) or 1), 2), _KEPT_REPLAYS)
            while len(self._replays) > most:
                del self._replays[next(iter(self._replays))]
            return replay

    @contextmanager
    def asking(self, question: str) -> Iterator[None]:
        """Within the block, every replay has this user message as its last turn. The log is not changed."""
        with self.lock, self.transcript.asking(question):
            yield

    def refresh(self) -> None:
        """Forget the replays, as when the embedder has become ready and keyword-only turns should be redone."""
        with self.lock:
            self._replays.clear()
            self._in_use.clear()

    def _new_replay(self, settings: Settings) -> Replay:
        replay = Replay(self._shared, settings, self.meter(settings.tokenizer))
        for other in reversed(self._replays.values()):
            if all(key in _NOT_IN_STATE or value == settings.__dict__[key] for key, value in other.settings):
                replay.resume_from(other)
                break
        return replay
