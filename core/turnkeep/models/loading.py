"""Loads each model once for the whole process. Weights hold no conversation text, so sessions share them."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from turnkeep.errors import ModelError
from turnkeep.models.files import model_folder
from turnkeep.models.progress import Status

T = TypeVar("T")

_statuses: dict[str, Status] = {}
_loaded: dict[tuple[str, Callable[[Path], Any]], Any] = {}
_locks: dict[str, threading.Lock] = {}
_building = threading.Lock()
"""transformers changes process-wide state while it imports and builds a model, so models are built one at a time."""


def status(name: str) -> Status:
    """How far the model of this name is with downloading and loading."""
    return _statuses.get(name) or Status("idle", name)


def report(progress: Status) -> None:
    _statuses[progress.name] = progress


def load(name: str, build: Callable[[Path], T]) -> T:
    """The model, downloaded and built if this is the first call. After a failure, the next call tries again."""
    with _locks.setdefault(name, threading.Lock()):
        if (name, build) not in _loaded:
            try:
                _loaded[name, build] = _build(name, build)
            except ModelError as error:
                report(Status("failed", name, error=str(error)))
                raise
            report(Status("ready", name))
    return cast(T, _loaded[name, build])


def _build(name: str, build: Callable[[Path], T]) -> T:
    report(Status("loading", name))
    folder = model_folder(name, report)
    report(Status("loading", name))
    with _building:
        from safetensors import SafetensorError
        from transformers.utils import logging

        logging.disable_progress_bar()
        try:
            return build(folder)
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, ImportError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(f"Cannot load {name}: {cause}.") from error
