"""Output. Text from a log can neither drive the terminal nor break a line of JSON."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def _inert(text: str) -> str:
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say(text: str = "") -> None:
    print(_inert(text))


def say_json(value: Any) -> None:
    say(json.dumps(value, ensure_ascii=False))


def note(text: str) -> None:
    """Progress and errors, which stay out of the results."""
    print(_inert(text), file=sys.stderr)


def one_line(text: str, width: int = 70) -> str:
    text = " ".join(text[: width * 4].split())
    return text if len(text) <= width else text[: width - 1] + "…"


@contextmanager
def progress(describe: Callable[[], str]) -> Iterator[None]:
    """On a terminal, keep one line on stderr up to date while the block runs."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(console=Console(stderr=True), transient=True, get_renderable=lambda: Text(_inert(describe()))):
        yield
