"""Finding keys, e-mail addresses and phone numbers, and replacing each with the same label wherever it occurs."""

import functools
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib import resources
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["key", "email", "phone"]
KINDS: Mapping[Kind, str] = {"key": "key", "email": "e-mail", "phone": "phone"}
"""What each kind is called in its labels."""

_START = r"(?: (?<! [A-Za-z0-9０-９] ) | (?<= \\[nrt] ) | (?<= \\u[0-9a-f]{4} ) )"
_CUT = re.compile(r"((?:\s|\\n)*\[… [\d,]+ characters cut …\](?:\s|\\n)*|\s?…\s?)")
"""Where the engine shortened a text, and may have cut through a value."""
_SHORTEST_PIECE, _LONGEST_PIECE = 4, 4000
_CONTEXT_CHARS = 30
_WORTH_SEARCHING = re.compile(r"[\d@＠_=:-]|[A-Za-z]{15}")


class Secret(NamedTuple):
    kind: Kind
    value: str
    label: str
    """What stands in its place."""
    before: str
    """The words that lead up to its first occurrence."""

    @property
    def shown(self) -> str:
        """Enough to recognise it in a preview, which may itself be on a shared screen."""
        return self.value[: min(7, len(self.value) // 4)] + "…" if self.kind == "key" else self.value


class _Span(NamedTuple):
    start: int
    stop: int
    kind: Kind


def find_secrets(texts: Iterable[str]) -> list[Secret]:
    """Each distinct value, in order of first occurrence."""
    found: dict[str, Secret] = {}
    counts: Counter[Kind] = Counter()
    for text in texts:
        previous = 0
        for start, stop, kind in _spans(text):
            if (value := text[start:stop]) not in found:
                counts[kind] += 1
                before = text[max(previous, start - _CONTEXT_CHARS) : start]
                found[value] = Secret(kind, value, f"[{KINDS[kind]} {counts[kind]}]", before)
            previous = stop
    return list(found.values())


class Mask:
    """Replaces these secrets and phrases in any text, also where a cut left only one end of them."""

    def __init__(self, secrets: Collection[Secret], phrases: Iterable[str] = ()) -> None:
        self._labels = {phrase.strip().lower(): "[masked]" for phrase in phrases if phrase.strip()}
        self._labels |= {secret.value.lower(): secret.label for secret in secrets}
        self._by_opening: dict[str, list[str]] = {}
        for value in sorted(self._labels, key=len, reverse=True):
            self._by_opening.setdefault(value[:_SHORTEST_PIECE], []).append(value)
        openings = "|".join(map(re.escape, sorted(self._by_opening, key=len, reverse=True)))
        self._opening = re.compile(openings or "(?!)", re.IGNORECASE)

    def __call__(self, text: str) -> str:
        if "…" not in (text := self._whole_values(text)):
            return text
        pieces = _CUT.split(text)
        for at in range(1, len(pieces), 2):
            pieces[at - 1], pieces[at + 1] = self._cut_end(pieces[at - 1]), self._cut_start(pieces[at + 1])
        return "".join(pieces)

    def _whole_values(self, text: str) -> str:
        kept, done, position = [], 0, 0
        while opening := self._opening.search(text, position):
            start = opening.start()
            starts = (text[start : start + size].lower() for size in range(_SHORTEST_PIECE, 0, -1))
            candidates = (value for key in starts for value in self._by_opening.get(key, ()))
            position = start + 1
            if value := next((v for v in candidates if text[start : start + len(v)].lower() == v), None):
                kept += [text[done:start], self._labels[value]]
                done = position = start + len(value)
        return "".join(kept) + text[done:]

    def _cut_end(self, text: str) -> str:
        for start in range(max(0, len(text) - _LONGEST_PIECE), len(text) - _SHORTEST_PIECE + 1):
            for value in self._by_opening.get(text[start : start + _SHORTEST_PIECE].lower(), ()):
                if value.startswith(text[start:].lower()):
                    return text[:start] + self._labels[value]
        return text

    def _cut_start(self, text: str) -> str:
        if len(opening := text[:_SHORTEST_PIECE].lower()) == _SHORTEST_PIECE:
            for value, label in self._labels.items():
                at = -1
                while (at := value.find(opening, at + 1)) >= 0:
                    if text[: len(value) - at].lower() == value[at:]:
                        return label + text[len(value) - at :]
        return text


def _spans(text: str) -> Iterator[_Span]:
    """Where two patterns overlap, the first wins, then a key (`password@host` is no address), then the longest."""
    if not _WORTH_SEARCHING.search(text):
        return
    matches = ((match, kind) for kind, pattern in _patterns() for match in pattern.finditer(text))
    spans = [_Span(*match.span(match.lastgroup or 0), kind) for match, kind in matches]
    done = 0
    for span in sorted(spans, key=lambda span: (span.start, span.kind != "key", -span.stop)):
        if span.stop > done and (span.start >= done or span.kind != "email"):
            yield span._replace(start=max(span.start, done))
            done = span.stop


@functools.cache
def _patterns() -> list[tuple[Kind, re.Pattern[str]]]:
    data = tomllib.loads(resources.files(__package__).joinpath("masks.toml").read_text("utf-8"))
    return [(kind, re.compile(text.replace("START", _START), re.VERBOSE)) for kind in KINDS for text in data[kind]]
