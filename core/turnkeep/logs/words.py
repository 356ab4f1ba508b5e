"""The names that logs give to roles and columns."""

import tomllib
from pathlib import Path
from typing import Any

from turnkeep.logs.values import as_word
from turnkeep.messages import Role

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_ROLES: dict[str, Role] = {word: role for role, words in _WORDS["roles"].items() for word in words}
COLUMNS: dict[str, list[str]] = _WORDS["columns"]


def role_of(label: Any) -> Role | None:
    return _ROLES.get(as_word(label).strip().casefold())
