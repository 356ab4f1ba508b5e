"""Stored settings, which must still open after a setting is renamed, narrowed or removed."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from turnkeep.entries import Entry, SettingsChange
from turnkeep.settings import Settings

RENAMED: dict[str, str] = {}
"""The present name of each setting that a release has stored under another."""


def restore_settings(values: Mapping[str, Any]) -> Settings:
    """A setting that is gone is passed over, and one whose value is no longer valid takes its default."""
    known = {RENAMED.get(name, name): value for name, value in values.items()}
    try:
        return Settings.model_validate(known)
    except ValidationError as error:
        refused = {problem["loc"][0] for problem in error.errors()}
        return Settings.model_validate({name: value for name, value in known.items() if name not in refused})


def logged_settings(entries: Sequence[Entry]) -> Settings | None:
    """The settings in force at the end of these entries, if any were logged."""
    return next((restore_settings(e.values) for e in reversed(entries) if isinstance(e, SettingsChange)), None)
