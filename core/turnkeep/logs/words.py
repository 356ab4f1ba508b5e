"""The names that logs give to roles, columns and time zones."""

import tomllib
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Any

from turnkeep.logs.values import as_word
from turnkeep.messages import Role


@lru_cache(maxsize=1024)
def plain(word: str) -> str:
    """A word without its case, width, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", word).casefold()))


_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_ROLES: dict[str, Role] = {plain(word): role for role, words in _WORDS["roles"].items() for word in words}
COLUMNS = {column: [plain(word) for word in words] for column, words in _WORDS["columns"].items()}
CERTAIN = frozenset(_WORDS["certain"])
SUMMARY: list[str] = _WORDS["summary"]
ZONE_HOURS: dict[str, int] = _WORDS["zones"]


def role_of(label: Any) -> Role | None:
    return _ROLES.get(plain(as_word(label)[:40]))
