"""Work that goes on while a page reruns, and that the page looks at from outside."""

import threading
from abc import ABC, abstractmethod
from typing import Self


class Worker(ABC):
    def __init__(self) -> None:
        self._stop, self._finished = threading.Event(), threading.Event()

    @property
    def running(self) -> bool:
        return not self._finished.is_set()

    def stop(self) -> None:
        self._stop.set()

    def wait(self, seconds: float | None = None) -> Self:
        self._finished.wait(seconds)
        return self

    @abstractmethod
    def _work(self) -> None: ...

    def _start(self) -> None:
        def run() -> None:
            try:
                self._work()
            finally:
                self._finished.set()

        threading.Thread(target=run, name="turnkeep-chat", daemon=True).start()
