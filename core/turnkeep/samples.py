"""The fictional conversations that ship with Turnkeep, and where the shipped files are.

The launcher imports this module, so everything heavy is imported where it is used.
"""

from __future__ import annotations

import functools
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from turnkeep.errors import InputError

if TYPE_CHECKING:
    from turnkeep.entries import Conversation
    from turnkeep.session import Session
    from turnkeep.settings import Settings
    from turnkeep.store import Store


def bundle_root() -> Path:
    """The folder with app.py, pages and sample_data: inside the package in a wheel, and the checkout otherwise."""
    package = Path(__file__).resolve().parent
    return package / "_bundle" if (package / "_bundle").is_dir() else package.parents[1]


def folder() -> Path:
    return bundle_root() / "sample_data"


@dataclass(frozen=True, slots=True)
class Sample:
    name: str
    title: str
    about: str
    turn: int
    """The most telling turn."""
    sentence: str
    """What to look at there."""
    fact: str
    """Text that this turn's request lacks under a sliding window, and holds under the sample's settings."""
    questions: Sequence[str]
    changes: Mapping[str, Any]
    """What differs from the default settings."""
    documents: str = ""
    """The folder of its knowledge documents, beside the log."""

    @property
    def session_id(self) -> str:
        return f"sample-{self.name}"

    @property
    def path(self) -> Path:
        return folder() / f"{self.name}.json"

    @property
    def vectors_path(self) -> Path:
        return folder() / "vectors" / f"{self.name}.safetensors"

    @property
    def settings(self) -> Settings:
        from turnkeep.settings import Settings

        return Settings().change(self.changes)

    @property
    def sliding_window(self) -> Settings:
        """What the fictional application did: only the newest messages, in the same window."""
        from turnkeep.settings import presets

        return self.settings.change(presets()["sliding-window"].values)

    def conversation(self) -> Conversation:
        from turnkeep.entries import Setup
        from turnkeep.logs import open_log

        read = open_log(self.path).conversation(0)
        entries = read.entries
        if self.documents:
            from turnkeep.logs.documents import read_folder

            entries = (Setup(documents=tuple(read_folder(folder() / self.documents))), *entries)
        return replace(read, entries=entries, title=f"{self.title} (fictional)")


@functools.cache
def catalogue() -> tuple[Sample, ...]:
    """The first is the one that a first visit opens."""
    tables = tomllib.loads((folder() / "catalogue.toml").read_text("utf-8"))
    return tuple(Sample(name, changes=table.pop("settings"), **table) for name, table in tables.items())


def find(name: str) -> Sample:
    for sample in catalogue():
        if sample.name == name:
            return sample
    raise InputError(f"There is no sample {name!r}. The samples are: {', '.join(s.name for s in catalogue())}.")


def install(name: str, store: Store | Literal[False], *, wait: bool = False) -> Session:
    """A new session with a sample's log, settings and vectors, so that it opens without the embedder.

    `store=False` keeps it in memory. To restore a stored one, delete it first.
    """
    from turnkeep.models import MemoryVectors
    from turnkeep.session import Session

    sample = find(name)
    baseline = {"label": "a sliding window", "settings": sample.sliding_window.model_dump(mode="json")}
    session = Session.from_conversation(
        sample.conversation(),
        sample.settings,
        id=sample.session_id,
        metadata={"baseline": baseline},
        store=store,
        wait=wait,
    )
    for embedder, vectors in MemoryVectors.load(sample.vectors_path).by_embedder.items():
        session.vectors.put_many(embedder, vectors)
    return session
