"""Evidence recall: the share of questions whose labelled evidence is all in the request, word for word.

Each question is asked on its own, a minute after its conversation ends, and tokens are cl100k_base. The tables give
Turnkeep and the rivals, each mechanism turned off, and how much of a request repeats the one before. The largest set
is also drawn as recall against tokens, in build/recall.svg. Vectors are kept in build/, so only the first run is slow.
"""

import functools
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import table
from benchmarks.recall_chart import draw
from benchmarks.recall_rivals import E5, rivals
from benchmarks.recall_sets import Labelled, load_sets
from turnkeep.engine import Engine
from turnkeep.messages import content_text
from turnkeep.models import MemoryVectors, ModelHub
from turnkeep.settings import Settings, presets
from turnkeep.tokens import load_tokenizer

_BUILD = Path(__file__).parents[1] / "build"
_TOKENIZER = "cl100k_base"
_WINDOWS = (1000, 2000, 4000, 8000)
_TURNED_OFF = {
    "Keywords": {"keyword_weight": 0},
    "Vectors": {"embedder": "none"},
    "Neighbours": {"neighbour_weight": 0},
    "The named speaker": {"speaker_weight": 0},
    "Time ranges": {"time_ranges": False},
    "The kind of answer": {"answer_weight": 0},
    "Statements and their cost": {"statement_weight": 0},
    "Personal statements": {"personal_weight": 0},
    "Version chains": {"chain_records": 0},
    "Memory": {"memory": False},
    "Memory and personal statements": {"memory": False, "personal_weight": 0},
    "Filling the room in recall": {"fill_recall": False},
    "Recall mode": {"mode": "chat"},
}


class Result(NamedTuple):
    tokens: float
    recall: float


class Bench:
    """One labelled set, indexed once."""

    def __init__(self, logs: Sequence[Labelled], hub: ModelHub) -> None:
        self.logs, self.questions = logs, sum(len(log.questions) for log in logs)
        self._rivals = rivals(hub, functools.cache(load_tokenizer(_TOKENIZER).count))
        self._engines = [Engine(log.messages, hub) for log in logs]
        for log, engine in zip(logs, self._engines, strict=True):
            engine.searcher.warm(Settings(), [question.text for question in log.questions])
        self.ours, self.rival = functools.cache(self._ours), functools.cache(self._rival)

    @property
    def rival_names(self) -> list[str]:
        return list(self._rivals)

    def prefix(self) -> list[str]:
        """At the default window: the text that repeats the start of the request before, and turns in recall mode."""
        shares, modes = [], []
        for engine in self._engines:
            before = ""
            for turn in engine.replay(Settings(tokenizer=_TOKENIZER), keep=False):
                text = "".join(f"{message['role']}\n{content_text(message)}\n" for message in turn.request["messages"])
                shares += [_common_start(before, text) / len(text)] * bool(before)
                modes.append(turn.trace.mode == "recall")
                before = text
        return [f"{statistics.mean(values):.1%}" for values in (shares, modes)]

    def _ours(self, settings: Settings) -> Result:
        def prompts(log: Labelled, engine: Engine) -> Iterable[tuple[str, int]]:
            replay = engine.replay(settings, keep=False)
            for turn in (replay.ask(question.text) for question in log.questions):
                yield "\n".join(map(content_text, turn.request["messages"])), turn.trace.budget.total

        return self._score(map(prompts, self.logs, self._engines))

    def _rival(self, name: str, window: int) -> Result | None:
        english = statistics.mean(question.text.isascii() for log in self.logs for question in log.questions) > 0.5
        if name in E5 and not english:
            return None
        return self._score(self._rivals[name](log, window) for log in self.logs)

    def _score(self, prompts: Iterable[Iterable[tuple[str, int]]]) -> Result:
        tokens = found = 0
        for log, sent in zip(self.logs, prompts, strict=True):
            for question, (prompt, size) in zip(log.questions, sent, strict=True):
                found, tokens = found + log.is_answered(question, prompt), tokens + size
        return Result(tokens / self.questions, 100 * found / self.questions)


def run(data: Path | None) -> str:
    if not (sets := load_sets(data) if data else {}):
        return "No labelled sets: pass a folder of them, or locomo10.json, with --data."
    _BUILD.mkdir(exist_ok=True)
    kept = _BUILD / "recall-vectors.safetensors"
    vectors = MemoryVectors.load(kept) if kept.exists() else MemoryVectors()
    try:
        benches = {name: Bench(logs, ModelHub(vectors)) for name, logs in sets.items()}
        names = sorted(benches, key=lambda name: -benches[name].questions)
        columns = [(names[0], 2000), (names[0], 4000), *((name, 2000) for name in names[1:])]
        rows = ([name, *benches[name].prefix()] for name in names)
        prefix = table(["Replayed at the default window", "Repeats the request before", "Turns in recall mode"], rows)
        return "\n\n".join([*_compare(benches, columns), prefix, _curves(names[0], benches[names[0]])])
    finally:
        vectors.save(kept)


def _settings(window: int, preset: str = "balanced", **changes: object) -> Settings:
    return Settings.preset(preset, window=window, tokenizer=_TOKENIZER, **changes)


def _compare(benches: dict[str, Bench], columns: list[tuple[str, int]]) -> list[str]:
    def ours(**changes: object) -> list[float]:
        return [benches[name].ours(_settings(window, **changes)).recall for name, window in columns]

    headings = [f"{name} at {window:,}" for name, window in columns]
    rows = [["**Turnkeep**", *(f"**{recall:.1f}**" for recall in ours())]]
    for rival in benches[columns[0][0]].rival_names:
        results = [benches[name].rival(rival, window) for name, window in columns]
        rows.append([rival, *(f"{result.recall:.1f}" if result else "English only" for result in results)])
    changes = (
        [name, *(f"{off - on:+.1f}" for off, on in zip(ours(**values), ours(), strict=True))]
        for name, values in _TURNED_OFF.items()
    )
    return [table(["Recall, %", *headings], rows), table(["Turned off, change in points", *headings], changes)]


def _curves(name: str, bench: Bench) -> str:
    ours = {preset: [bench.ours(_settings(window, preset)) for window in _WINDOWS] for preset in presets()}
    theirs = {rival: [bench.rival(rival, window) for window in _WINDOWS] for rival in bench.rival_names}
    complete = {rival: results for rival, results in theirs.items() if all(results)}
    draw(_BUILD / "recall.svg", name, ours, complete)
    rows = (
        [who, *(f"{r.recall:.1f} ({r.tokens:,.0f})" for r in results)] for who, results in (ours | complete).items()
    )
    return table([f"{name}: recall, % (tokens sent)", *(f"Window {window:,}" for window in _WINDOWS)], rows)


def _common_start(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[:middle] == second[:middle] else (low, middle - 1)
    return low
