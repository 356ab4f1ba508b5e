"""Checks as TOML. A file may carry the settings under which its checks were saved, and any flag overrides those."""

import difflib
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import tomli_w
from pydantic import ValidationError

from turnkeep.analysis.checks.check import Check
from turnkeep.errors import InputError
from turnkeep.settings import Settings, parse_toml, read_toml


class CheckFile(NamedTuple):
    checks: tuple[Check, ...]
    settings: Settings | None = None
    """What to start from in place of the defaults."""


def checks_toml(checks: Iterable[Check], settings: Settings | None = None) -> str:
    tables = [f"[[check]]\n{tomli_w.dumps(check.to_json())}" for check in checks]
    if settings:
        tables.append(f"# Used unless --preset, --config or --set say otherwise.\n[settings]\n{settings.to_toml()}")
    return "\n".join(tables)


def read_checks(path: str | os.PathLike[str]) -> CheckFile:
    return _checks(read_toml(path), str(path))


def parse_checks(data: bytes, name: str) -> CheckFile:
    """An uploaded file."""
    return _checks(parse_toml(data, name), name)


def _checks(data: Mapping[str, Any], source: str) -> CheckFile:
    for key in sorted(data.keys() - {"check", "settings"}):
        raise InputError(f"{source}: {key!r} is out of place. A checks file has [[check]] tables and one [settings].")
    tables, values = data.get("check"), data.get("settings")
    if not tables:
        raise InputError(f"{source} has no checks. Each one is a [[check]] table.")
    tables = tables if isinstance(tables, list) else [tables]
    checks = tuple(make_check(table, f"{source}, check {number}") for number, table in enumerate(tables, 1))
    if values is not None and not isinstance(values, dict):
        raise InputError(f"{source}: settings must be a [settings] table.")
    try:
        return CheckFile(checks, None if values is None else Settings().change(values))
    except InputError as error:
        raise InputError(f"{source}, [settings]: {error}") from None


def make_check(values: Any, place: str = "The check") -> Check:
    """A check from plain values, or an error that names the place and the cause."""
    try:
        return Check.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    key = str(first["loc"][0]) if first["loc"] else ""
    if first["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key, Check.model_fields, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys are {', '.join(Check.model_fields)}."
        raise InputError(f"{place}: there is no key {key!r}. {hint}")
    raise InputError(f"{place}: {f'{key}: ' if key else ''}{first['msg'].removeprefix('Value error, ')}.")
