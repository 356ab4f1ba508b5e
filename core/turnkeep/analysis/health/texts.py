"""Titles, methods, advice and word lists, from texts.toml."""

import tomllib
from importlib import resources
from typing import Any

TEXTS: dict[str, Any] = tomllib.loads(resources.files(__package__).joinpath("texts.toml").read_text("utf-8"))
