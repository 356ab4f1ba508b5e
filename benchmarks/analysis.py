"""How long tracing and tuning take, and whether tuning carries over to conversations that it did not see.

Speed. Generated chats of 200 turns, keyword search only, with every cache warm and no replay kept. The yardstick is
the traces of all turns under the default preset at the same window. `why` traces phrases that the last request lacks,
from its timeline to its verified fix. A trial is one step of a search against a dozen checks on the last
turn, with the sampler's own time. Times are CPU time.

Carry-over. From sliding-window at 2,000 tokens, the search sees the labelled questions of the first two conversations
in the folder `locomo`. Its best point is scored on the others, beside balanced. Presets are kept out of the search, so
it cannot just find balanced.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.common import chat, table
from turnkeep.analysis.checks import Check
from turnkeep.analysis.matching import fold, request_text
from turnkeep.analysis.tracing import why
from turnkeep.analysis.tracing.phrase import phrases_of
from turnkeep.analysis.tune import Case, Tuner, labelled_checks, score
from turnkeep.analysis.tune.tuner import warm
from turnkeep.engine import Engine
from turnkeep.engine.ports import Models
from turnkeep.logs import open_log
from turnkeep.models import ModelHub
from turnkeep.settings import Settings

_MESSAGES, _WINDOW, _PHRASES, _TRIALS = 399, 2000, 10, 40


def run(data: Path | None) -> str:
    speed = table(["Work on 200 turns", "Median, in warm replays", "Slowest"], _speed())
    files = sorted((data / "locomo").glob("*.json")) if data else []
    if len(files) < 3:
        return f"{speed}\n\nCarry-over needs --data, with three or more labelled conversations in its folder locomo."
    return f"{speed}\n\n{carry_over(files, ModelHub())}"


def carry_over(files: list[Path], models: Models, trials: int = 24, seed: int = 0) -> str:
    cases = [_labelled(path, models) for path in files]
    start, balanced = Settings.preset("sliding-window", window=_WINDOW), Settings(window=_WINDOW)
    best = Tuner(cases[:2], start, trials=trials, held_out=[], presets=False, seed=seed).run().best
    warm(cases[2:], balanced)
    rows = []
    for name, settings in (
        ("sliding-window", start),
        (f"tuned: {best.changes}", best.settings),
        ("balanced", balanced),
    ):
        seen, unseen = score(cases[:2], settings), score(cases[2:], settings)
        rows.append([name, f"{seen.share:.1%}", f"{unseen.share:.1%}", f"{unseen.tokens:,.0f}"])
    return table([f"Settings, after {trials} trials", "Seen", "Held out", "Tokens a request"], rows)


def _labelled(path: Path, models: Models) -> Case:
    engine = Engine(open_log(path).conversation(0).entries, models)
    return Case(engine, labelled_checks(path.read_bytes(), engine.transcript.messages, path.name))


def _speed() -> Iterator[list[str]]:
    engine = Engine(chat(_MESSAGES, seed=11))
    for preset in ("balanced", "sliding-window"):
        settings = Settings.preset(preset, window=_WINDOW, embedder="none")
        ratios = [_why(engine, settings, phrase) for phrase in _missing(engine, settings)]
        yield [f"`why` with its fix, from {preset}", f"{statistics.median(ratios):.1f}", f"{max(ratios):.1f}"]
    ratios = [_trial(engine, seed) for seed in range(3)]
    yield ["A tuning trial", f"{statistics.median(ratios):.2f}", f"{max(ratios):.2f}"]


def _missing(engine: Engine, settings: Settings) -> list[str]:
    sent = request_text(engine.replay(settings).turn(-1).request)
    phrases = [phrases_of(id, engine.transcript)[0] for id in range(_MESSAGES)]
    missing = [phrase for phrase in phrases if fold(phrase) not in sent]
    return missing[:: len(missing) // _PHRASES]


def _why(engine: Engine, settings: Settings, phrase: str) -> float:
    def trace() -> object:
        return why(engine, engine.replay(settings), phrase)

    trace()
    return _fresh(engine, trace) / _replay(engine)


def _trial(engine: Engine, seed: int) -> float:
    start = Settings(window=_WINDOW, embedder="none")
    case = Case(engine, [Check(holds=(phrase,)) for phrase in _missing(engine, start)])
    Tuner([case], start, trials=12, held_out=[], seed=seed).run()
    tuner, before = Tuner([case], start, trials=_TRIALS, held_out=[], seed=seed), _replay(engine)
    return _fresh(engine, tuner.run) / len(tuner.points) / statistics.mean([before, _replay(engine)])


def _replay(engine: Engine) -> float:
    settings = Settings(window=_WINDOW, embedder="none")
    return statistics.median(_fresh(engine, lambda: engine.replay(settings).traces()) for _ in range(3))


def _fresh(engine: Engine, work: Callable[[], object]) -> float:
    engine.refresh()
    start = time.process_time()
    work()
    return time.process_time() - start
