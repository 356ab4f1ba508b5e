"""What the benchmarks share: tables, timing, and generated chats that nothing was tuned to."""

import importlib
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from turnkeep.messages import Json, Message

_THINGS = """garden kitchen invoice bicycle laptop holiday concert recipe contract museum printer balcony mortgage
harbour workshop telescope orchard festival library backpack clinic bakery ferry cottage camera guitar marathon
warehouse forecast interview greenhouse apartment spreadsheet keyboard seminar vineyard aquarium
sofa passport""".split()
_KINDS = "old new shared northern spare wooden weekly rented small blue second quiet local winter family office".split()
_DEEDS = "repaired moved booked painted sold measured cleaned ordered planned reviewed borrowed photographed".split()
_SYLLABLES = "ka lo mi ren tor va sel du bri no pa zen ith mar os ul".split()
_USER = [
    "We {deed} the {a} in {place} and it took longer than the {b}.",
    "The {a} costs ${n}, which is more than the {b} did.",
    "Could you explain how a {a} compares with a {b}?",
    "Someone in {place} {deed} their {a}, so the {b} is next on the list.",
    "What did we decide about the {a}?",
    "That makes sense, though the {a} still worries me a little.",
]
_ASSISTANT = [
    "A {a} usually needs less attention than a {b}, so it is a sensible place to start.",
    "People in {place} often have the {a} {deed} before they think about the {b}.",
    "If the {a} is {deed} first, about {n} minutes should be left for the {b}.",
    "It helps to write down what the {a} is for, and then look at the {b} again.",
]


def report(name: str, data: Path | None) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["TURNKEEP_HOME"] = home
        print(f"## {name}\n\n{importlib.import_module(f'benchmarks.{name}').run(data)}\n", flush=True)


def table(heading: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [heading, ["---"] * len(heading), *rows])


def elapsed_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def median_ms(work: Callable[[], object], repeats: int = 9) -> float:
    return statistics.median(elapsed_ms(work) for _ in range(repeats))


def chat(messages: int, seed: int = 0) -> list[Message]:
    """A fictional chat of about 35 tokens a message, user first, with a night's pause after every 60 messages."""
    draw, start = random.Random(seed), datetime(2026, 1, 5, 9, tzinfo=UTC)

    def sentence(forms: list[str]) -> str:
        a, b = (f"{draw.choice(_KINDS)} {draw.choice(_THINGS)}" for _ in range(2))
        place = "".join(draw.choices(_SYLLABLES, k=3)).title()
        return draw.choice(forms).format(a=a, b=b, place=place, deed=draw.choice(_DEEDS), n=draw.randrange(5, 900))

    return [
        Message(
            "assistant" if n % 2 else "user",
            " ".join(sentence(_ASSISTANT if n % 2 else _USER) for _ in range(draw.randint(1, 2) + n % 2)),
            time=start + timedelta(days=n // 60, minutes=n % 60),
        )
        for n in range(messages)
    ]


def as_log(messages: Iterable[Message]) -> Json:
    """In OpenAI chat form, for a file or an upload."""
    return {"messages": [{**m.to_openai(), "timestamp": m.time and m.time.isoformat()} for m in messages]}
