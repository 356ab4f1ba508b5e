"""Builds requests with the engine, for `--manage`.

A call that names its session is answered from that stored session. Any other is answered from the history that it
carries and from nothing else: an engine is kept between calls, but serves only a request that starts with all it holds.
"""

import threading
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnkeep.engine import Engine
from turnkeep.entries import Command, Failure, Setup
from turnkeep.errors import ConflictError
from turnkeep.logs.align import fingerprint
from turnkeep.logs.openai_chat import read_messages, read_tools
from turnkeep.messages import Json, Message
from turnkeep.models import ChatModel, Endpoint, ModelHub
from turnkeep.recording import Recorder
from turnkeep.recording.call import Call
from turnkeep.recording.recorder import until_written
from turnkeep.session import Session
from turnkeep.session.given import timed
from turnkeep.session.turns import log_turn
from turnkeep.settings import Settings

_KEPT_ENGINES = 64
_KEPT_VECTORS = 100_000


class Managed(ABC):
    """One call, from its request to its outcome."""

    messages: list[Json]
    """What to send in place of the client's."""

    @abstractmethod
    def shrink(self, cause: str) -> None:
        """Build a much smaller request, since the upstream found this one too long."""

    @abstractmethod
    def finish(self, outcome: Message | Failure) -> None: ...


class Manager:
    def __init__(self, recorder: Recorder, upstream: str) -> None:
        """Loads the tokenizer and the embedder, so that a missing one stops the start and not a call."""
        self._recorder, self._settings, self._upstream = recorder, recorder.settings, upstream
        self._models = ModelHub(_RecentVectors())
        self._kept: list[_Kept] = []
        self._lock = threading.Lock()
        self._models.tokenizer(self._settings.tokenizer)
        if embedder := self._models.embedder(self._settings.embedder):
            embedder.embed(["Turnkeep"])

    def begin(self, call: Call) -> Managed:
        writer = self._writer(call)
        if call.name:
            return _Named(self._recorder.receive(call), call, writer)
        engine = self._engine_for(call.request)
        managed = _Unnamed(engine, self._settings, call, self._recorder, writer)
        with self._lock:
            self._kept = [_Kept(call.request, engine), *self._kept[: _KEPT_ENGINES - 1]]
        return managed

    def _writer(self, call: Call) -> ChatModel | None:
        settings = self._settings
        if "model" not in (settings.summariser, settings.classifier):
            return None
        name = settings.summary_model or str(call.request.get("model") or "")
        return Endpoint(self._upstream, name, next(iter(call.keys), "none"), window=settings.window)

    def _engine_for(self, request: Json) -> Engine:
        """A kept engine is taken off the list, so that two people who opened alike never go on in the same one."""
        with self._lock:
            at = next((at for at, kept in enumerate(self._kept) if _continues(request, kept.request)), None)
            kept = None if at is None else self._kept.pop(at)
        if kept:
            kept.engine.extend(read_messages(request["messages"][len(kept.request["messages"]) :]))
            return kept.engine
        setup = Setup(tools=read_tools(request.get("tools")), documents=self._recorder.documents)
        return Engine([setup, *read_messages(request["messages"])], self._models)


def can_manage(request: Json) -> bool:
    """A request that ends in the start of a reply, or uses the old `functions`, would change its meaning."""
    last = request["messages"][-1]
    return isinstance(last, dict) and last.get("role") in ("user", "tool") and "functions" not in request


class _Kept(NamedTuple):
    request: Json
    engine: Engine


def _continues(request: Json, earlier: Json) -> bool:
    messages, before = request["messages"], earlier["messages"]
    return (
        len(before) <= len(messages)
        and messages[len(before) - 1] == before[-1]
        and messages[: len(before)] == before
        and request.get("tools") == earlier.get("tools")
    )


class _Unnamed(Managed):
    def __init__(
        self, engine: Engine, settings: Settings, call: Call, recorder: Recorder, writer: ChatModel | None
    ) -> None:
        self._settings, self._call, self._recorder, self._writer = settings, call, recorder, writer
        self._entries, self._models = list(engine.entries), engine.models
        self._build(engine)

    def shrink(self, cause: str) -> None:
        self.finish(Failure(cause))
        self._build(Engine([*self._entries, Command("overflow")], self._models))

    def finish(self, outcome: Message | Failure) -> None:
        log_turn(self._recorder.record(self._call, outcome, self._turn.request).id, self._turn.trace)

    def _build(self, engine: Engine) -> None:
        self._turn = engine.replay(self._settings).turn(-1, self._writer)
        self.messages = self._turn.request["messages"]


class _Named(Managed):
    def __init__(self, session: Session, call: Call, writer: ChatModel | None) -> None:
        self._session, self._writer = session, writer
        self._asked = read_messages(call.request["messages"][-1:])[-1]
        self._build()

    def shrink(self, cause: str) -> None:
        self._session.fail(cause, too_long=True)
        self._build()

    def finish(self, outcome: Message | Failure) -> None:
        """Even if another proxy has moved the session on, the client got this reply, so it is kept."""
        entry = timed(outcome) if isinstance(outcome, Message) else outcome
        until_written(lambda: self._session.append(entry))

    def _build(self) -> None:
        turn = self._session.prepare(writer=self._writer)
        cause = self._session.engine.transcript.messages[turn.trace.message]
        if fingerprint(cause) != fingerprint(self._asked) and cause.role != "tool":
            raise ConflictError("Another call is under way in this session. Send this one again.")
        self.messages = turn.request["messages"]


class _RecentVectors:
    """A vector depends on its text alone, so sharing them between unnamed calls can change no request."""

    def __init__(self) -> None:
        self._vectors: OrderedDict[tuple[str, str], bytes] = OrderedDict()
        self._lock = threading.Lock()

    def get_many(self, embedder: str, keys: Sequence[str]) -> dict[str, bytes]:
        with self._lock:
            found = {key: self._vectors[embedder, key] for key in keys if (embedder, key) in self._vectors}
            for key in found:
                self._vectors.move_to_end((embedder, key))
        return found

    def put_many(self, embedder: str, values: Mapping[str, bytes]) -> None:
        with self._lock:
            self._vectors.update(((embedder, key), value) for key, value in values.items())
            while len(self._vectors) > _KEPT_VECTORS:
                self._vectors.popitem(last=False)
