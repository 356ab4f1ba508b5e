"""A stored session's vectors and model answers. New ones wait here for the session's next commit."""

import logging
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from turnkeep.errors import StoreError

if TYPE_CHECKING:
    from turnkeep.store.branch import Branch


class StoredVectors:
    """The `VectorCache` of one session."""

    def __init__(self, branch: "Branch") -> None:
        self._branch = branch
        self._unsaved: dict[tuple[str, str], bytes] = {}
        self._lock = threading.Lock()
        self.committer: int | None = None
        """A thread that is about to commit, so that its vectors need no transaction of their own."""

    def get_many(self, embedder: str, keys: Sequence[str]) -> dict[str, bytes]:
        with self._lock:
            found = {key: self._unsaved[embedder, key] for key in keys if (embedder, key) in self._unsaved}
        return found | self._branch.vectors(embedder, [key for key in keys if key not in found])

    def put_many(self, embedder: str, values: Mapping[str, bytes]) -> None:
        with self._lock:
            self._unsaved.update({(embedder, key): value for key, value in values.items()})
        if self.committer == threading.get_ident():
            return
        try:
            self._branch.cache(unsaved := self.unsaved())
        except StoreError as error:  # A full disk must not stop someone from reading a session.
            logging.getLogger(__name__).warning("Vectors are kept in memory for now. %s", error)
        else:
            self.saved(unsaved)

    def unsaved(self) -> dict[tuple[str, str], bytes]:
        with self._lock:
            return dict(self._unsaved)

    def saved(self, keys: Mapping[tuple[str, str], bytes]) -> None:
        with self._lock:
            for key in keys:
                self._unsaved.pop(key, None)


class Answers(dict[str, str]):
    """What chat models wrote for the engine, by a hash of what they were asked."""

    def __init__(self) -> None:
        super().__init__()
        self.unsaved: dict[str, str] = {}

    def __setitem__(self, key: str, answer: str) -> None:
        super().__setitem__(key, answer)
        self.unsaved[key] = answer
