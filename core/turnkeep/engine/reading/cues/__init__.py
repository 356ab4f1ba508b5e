"""The wordings that the reader looks for. They are data, in the TOML files beside this one.

A cue is a table with a list of regular expressions for `en` and one for `zh`. They are tried on folded text,
and English ones match whole words. `{name}` stands for an entry of parts.toml. A cue that is tried on most
sentences has `needs`: a quick pattern that every English text it can match contains.
"""

import functools
import re
import tomllib
from importlib import resources
from typing import Any

HAN = re.compile(r"[\u3400-\u9fff]")
_PART = re.compile(r"\{([a-z_]+)\}")


def fold(text: str) -> str:
    """Lower case with plain apostrophes. Positions stay as they were."""
    return text.replace("İ", "i").lower().replace("’", "'")


@functools.cache
def table(file: str) -> dict[str, Any]:
    return tomllib.loads(resources.files(__name__).joinpath(f"{file}.toml").read_text("utf-8"))


def expand(alternatives: list[str]) -> str:
    return _PART.sub(lambda part: expand(table("parts")[part[1]]), f"(?:{'|'.join(alternatives)})")


class Cue:
    """Each language is compiled when it is first met."""

    def __init__(self, file: str, name: str) -> None:
        self._file, self.name = file, name

    @functools.cached_property
    def _english(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![a-z0-9']){expand(table(self._file)[self.name]['en'])}(?:(?![a-z])|(?<![a-z]))")

    @functools.cached_property
    def _chinese(self) -> re.Pattern[str]:
        return re.compile(expand(table(self._file)[self.name]["zh"]))

    @functools.cached_property
    def _needs(self) -> re.Pattern[str] | None:
        needs = table(self._file)[self.name].get("needs")
        return re.compile(needs) if needs else None

    def search(self, folded: str) -> re.Match[str] | None:
        if folded.isascii():
            return None if self._needs and not self._needs.search(folded) else self._english.search(folded)
        return self._pattern(folded).search(folded)

    def match(self, folded: str) -> re.Match[str] | None:
        return self._pattern(folded).match(folded)

    def fullmatch(self, folded: str) -> re.Match[str] | None:
        return self._pattern(folded).fullmatch(folded)

    def remove(self, folded: str) -> str:
        return self._pattern(folded).sub(" ", folded)

    def _pattern(self, folded: str) -> re.Pattern[str]:
        return self._english if folded.isascii() or not HAN.search(folded) else self._chinese
