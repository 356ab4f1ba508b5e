"""What the local model and an endpoint share: a streamed reply that can be stopped, and the `Writer` port."""

import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Self

from turnkeep.errors import ModelError
from turnkeep.messages import Json, Message
from turnkeep.models.progress import Status
from turnkeep.settings import Settings
from turnkeep.streams import StreamedReply

_STOP_POLL_SECONDS = 0.05


class ContextLengthError(ModelError):
    """The model refused the request as too long."""


@dataclass(frozen=True, slots=True)
class Call:
    request: Json
    max_tokens: int
    temperature: float | None
    session: str | None
    """Whose conversation it is. What a model keeps between calls serves the same session only."""
    emit: Callable[[Json], None]
    """Takes each chunk, in OpenAI's form."""
    abandoned: threading.Event
    """Nobody waits for the reply any more."""


class ChatModel(ABC):
    name: str

    @property
    @abstractmethod
    def window(self) -> int:
        """The most tokens that it takes, with its answer."""

    @abstractmethod
    def sibling(self, name: str) -> Self:
        """Another model from the same place."""

    @abstractmethod
    def _produce(self, call: Call) -> None: ...

    @property
    def status(self) -> Status:
        return Status("ready", self.name)

    def fit(self, settings: Settings) -> Settings:
        """The settings under which a live turn suits this model."""
        return settings

    def writer_for(self, settings: Settings) -> Self:
        """The model that writes summaries and classes when this one chats."""
        return self.sibling(settings.summary_model) if settings.summary_model.strip() else self

    def complete(
        self,
        request: Json,
        *,
        max_tokens: int,
        temperature: float | None = None,
        session: str | None = None,
        on_text: Callable[[str], None] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> Message:
        """The reply. Once `stop` is set it returns at once with the text so far, even while the model is silent."""
        started, reply = time.monotonic(), StreamedReply()
        chunks: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        call = Call(request, max_tokens, temperature, session, chunks.put, threading.Event())
        producing = in_background(lambda: self._produce(call))
        producing.add_done_callback(lambda _: chunks.put(None))
        try:
            while not (stop and stop.is_set()):
                try:
                    chunk = chunks.get(timeout=_STOP_POLL_SECONDS)
                except queue.Empty:
                    continue
                if chunk is None:
                    producing.result()
                    return replace(self._whole(reply), latency_seconds=time.monotonic() - started)
                if text := reply.add(chunk):
                    on_text(text)
            return replace(reply.so_far(), latency_seconds=time.monotonic() - started)
        finally:
            call.abandoned.set()

    def write(self, messages: list[Json], *, max_tokens: int, temperature: float, tool: Json | None = None) -> str:
        request: Json = {"messages": messages}
        if tool:
            choice = {"type": "function", "function": {"name": tool["function"]["name"]}}
            request |= {"tools": [tool], "tool_choice": choice}
        reply = self.complete(request, max_tokens=max_tokens, temperature=temperature)
        if reply.finish_reason in ("length", "content_filter"):
            raise ModelError(f"The answer of {self.name} was cut off (finish reason: {reply.finish_reason}).")
        if not (answer := reply.calls[0].arguments if tool and reply.calls else reply.text).strip():
            raise ModelError(f"{self.name} gave an empty answer.")
        return answer

    def _whole(self, reply: StreamedReply) -> Message:
        if not reply.finish_reason:
            raise ModelError(f"The reply of {self.name} broke off before its end.")
        return reply.message()


def in_background(work: Callable[[], object]) -> Future[None]:
    """On a thread that, unlike an executor's, does not keep the process from ending while a server is silent."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
        except BaseException as error:  # noqa: BLE001 - handed to whoever reads the future
            future.set_exception(error)
        else:
            future.set_result(None)

    threading.Thread(target=run, name="turnkeep-model", daemon=True).start()
    return future
