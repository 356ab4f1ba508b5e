"""A turn through the Python API, against LlamaIndex and LangChain, as a session grows.

Each contender starts with the same generated history and the default window, and then takes the same new exchanges,
in rotation, so that all meet the same machine. A live turn is `prepare` and `record`, with no chat model. Figures are
means, so that the turns that compress or flush count. A first replay indexes the log, with its vectors already stored;
a slider replay is the same log again under another window.
"""

import gc
import itertools
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from benchmarks import rival_turns
from benchmarks.common import chat, elapsed_ms, table
from benchmarks.rival_turns import LiveTurn
from turnkeep import Session, Settings, Store
from turnkeep.engine import Engine
from turnkeep.entries import Conversation
from turnkeep.messages import Message
from turnkeep.models import ModelHub

SIZES = (100, 1000, 10_000)
_WARM_UP, _TIMED = 4, 60


def run(data: Path | None) -> str:
    vectors, keywords = Settings(), Settings(embedder="none")
    contenders: dict[tuple[str, int], LiveTurn] = {}
    coming, replays = {}, {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        store = Store(Path(folder, "turnkeep.db"))
        for size in SIZES:
            messages = chat(size + 2 * (_WARM_UP + _TIMED), seed=size + 1)
            history, coming[size] = messages[:size], messages[size:]
            stored = Session.from_conversation(Conversation(tuple(history)), vectors, store=store)
            stored.engine.searcher.warm(vectors)
            replays[size] = _replays(history, vectors, ModelHub(stored.vectors)) + _replays(history, keywords, None)
            contenders |= {
                ("vectors", size): partial(_turn, stored),
                ("llama", size): rival_turns.llama_index(history, vectors, Path(folder, f"llama{size}.db")),
                ("keywords", size): partial(
                    _turn, Session.from_conversation(Conversation(tuple(history)), keywords, store=False)
                ),
                ("stored", size): partial(
                    _turn, Session.from_conversation(Conversation(tuple(history)), keywords, store=store)
                ),
                ("plain", size): rival_turns.langchain(history, keywords, cached=False),
                ("cached", size): rival_turns.langchain(history, keywords, cached=True),
            }
        ms = _race(contenders, coming)
    return _tables(ms, replays)


def _turn(session: Session, user: Message, reply: Message) -> None:
    session.prepare(user)
    session.record(reply)


def _race(
    contenders: Mapping[tuple[str, int], LiveTurn], coming: Mapping[int, Sequence[Message]]
) -> dict[tuple[str, int], float]:
    times: dict[tuple[str, int], list[float]] = {key: [] for key in contenders}
    for start in range(0, _WARM_UP + _TIMED, _WARM_UP):
        for (key, turn), n in itertools.product(contenders.items(), range(start, start + _WARM_UP)):
            times[key].append(elapsed_ms(partial(turn, *coming[key[1]][2 * n : 2 * n + 2])))
    return {key: statistics.mean(each[_WARM_UP:]) for key, each in times.items()}


def _replays(history: Sequence[Message], settings: Settings, models: ModelHub | None) -> list[float]:
    """Milliseconds a turn, for the first replay and for a slider's."""
    engine = Engine((), models)
    gc.collect()
    gc.freeze()  # Or each full collection would also walk the rivals' libraries and the other contenders.

    def first() -> None:
        engine.extend(history)
        engine.searcher.warm(settings)
        engine.replay(settings).traces()

    def slide(window: int) -> None:
        engine.replay(settings.change({"window": window}), keep=False).traces()

    times = elapsed_ms(first), statistics.median(elapsed_ms(partial(slide, window)) for window in (7000, 7500, 8500))
    return [time / len(engine.transcript.turns) for time in times]


def _tables(ms: Mapping[tuple[str, int], float], replays: Mapping[int, list[float]]) -> str:
    def against(ours: str, rival: str, size: int) -> str:
        return f"{ms[rival, size]:.1f} ({ms[rival, size] / ms[ours, size]:.1f}x)"

    with_vectors = table(
        ["Messages", "Turnkeep with vectors, stored, ms", "LlamaIndex Memory, ms"],
        ([f"{size:,}", f"{ms['vectors', size]:.1f}", against("vectors", "llama", size)] for size in SIZES),
    )
    without = table(
        [
            "Messages",
            "Turnkeep, no embedder, ms",
            "trim_messages, ms",
            "with cached counts, ms",
            "Turnkeep, stored, ms",
        ],
        (
            [
                f"{size:,}",
                f"{ms['keywords', size]:.2f}",
                *(against("keywords", rival, size) for rival in ("plain", "cached")),
                f"{ms['stored', size]:.2f}",
            ]
            for size in SIZES
        ),
    )
    rows = {"Live, vectors, stored": [ms["vectors", size] for size in SIZES]}
    rows["Live, no embedder"] = [ms["keywords", size] for size in SIZES]
    for n, (kind, how) in enumerate(itertools.product(("vectors", "no embedder"), ("First", "Slider"))):
        rows[f"{how} replay, {kind}"] = [replays[size][n] for size in SIZES]
    growth = table(
        ["A turn, ms", *(f"{size:,}" for size in SIZES), "10,000 against 1,000"],
        ([name, *(f"{time:.2f}" for time in row), f"{row[-1] / row[-2]:.2f}x"] for name, row in rows.items()),
    )
    return f"{with_vectors}\n\n{without}\n\n{growth}"
