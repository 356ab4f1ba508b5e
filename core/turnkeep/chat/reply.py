"""One live turn, with its retries and its tool loop. The user's message is stored before anything can go wrong."""

import contextlib
import threading
from dataclasses import replace
from typing import Literal

from turnkeep.chat import review, tools
from turnkeep.chat.worker import Worker
from turnkeep.entries import Command, Failure, Recorded
from turnkeep.errors import ConflictError, InputError, ModelError, StoreError, TurnkeepError
from turnkeep.messages import Message
from turnkeep.models import ChatModel, ContextLengthError
from turnkeep.session import Session
from turnkeep.session.given import timed
from turnkeep.session.turns import unseen
from turnkeep.settings import Settings
from turnkeep.trace import Turn

State = Literal["preparing", "loading", "streaming", "done", "stopped", "failed"]

_MOST_TOOL_ROUNDS = 8
_KEPT_REPLIES = 32
_replies: dict[str, "Reply"] = {}
_starting = threading.Lock()


class Reply(Worker):
    """Starts at once. Without `text` it answers the end of the log; without a `model` it only builds the request."""

    def __init__(
        self, session: Session, model: ChatModel | None, text: str | None = None, *, settings: Settings | None = None
    ) -> None:
        super().__init__()
        self._session, self._model = session, model
        self.settings = settings or session.settings
        """Those of the turn, once they have been fitted to the model."""
        self.turn: Turn | None = None
        self.text = ""
        self.error = ""
        self.notes: list[str] = []
        """What happened on the way, such as a second attempt."""
        self._state: State = "preparing"
        with _starting:
            if active(session.id):
                raise ConflictError("A reply is already being written in this session. Wait for it, or stop it.")
            self._store_message(text)
            _keep(session.id, self)
        self._start()

    @property
    def state(self) -> State:
        return "loading" if self._state == "streaming" and self._model and self._model.status.busy else self._state

    @property
    def status(self) -> str:
        """What it is doing, as a sentence."""
        if self._model and self.state == "loading":
            return str(self._model.status)
        streaming = "Replying" if self.text else "Waiting for the model"
        doing = {"preparing": "Building the request", "streaming": streaming, "done": "Done", "stopped": "Stopped"}
        return doing.get(self._state, self.error)

    def _store_message(self, text: str | None) -> None:
        session = self._session
        session.refresh()
        if text is None and not session.unanswered:
            raise InputError("There is nothing to answer. Send a message.")
        if text is not None and not text.strip():
            raise InputError("The message is empty.")
        if text is not None:
            session.append(*map(timed, unseen([Message("user", text)], session.entries)))

    def _work(self) -> None:
        state: State = "failed"
        try:
            self.settings = self._model.fit(self.settings) if self._model else self.settings
            self._session.configure(self.settings)
            if self._model:
                self._converse(self._model)
            else:
                self.turn = self._session.engine.replay(self.settings).turn(-1)
            state = "stopped" if self._stop.is_set() else "done"
        except TurnkeepError as error:
            self.error = str(error)
            if not isinstance(error, ConflictError) and failure(self._session) != self.error:
                with contextlib.suppress(StoreError):  # The first cause is the one to show.
                    self._session.fail(error)
        finally:
            if state == "failed" and not self.error:
                self.error = "The turn ended with an unexpected error. The terminal has its details."
            self._state = state

    def _converse(self, model: ChatModel) -> None:
        session = self._session
        for _ in range(_MOST_TOOL_ROUNDS):
            turn, reply = self._answer(model)
            if reply.finish_reason == "stopped" and not reply.text.strip():
                session.fail("Stopped before the model had written anything.")
                return
            calls = tuple(call if call.id else replace(call, id=tools.new_call_id()) for call in reply.calls)
            self.text = session.record(replace(reply, calls=calls), turn).text
            if fault := review.bad_citation(reply, turn):
                self.notes.append(fault)
            if not calls:
                return
            self.text = ""
            tools.run_demo_calls(session)
            if tools.unanswered_calls(session) or self._stop.is_set():
                return
        raise ModelError(f"The model called tools {_MOST_TOOL_ROUNDS} times without answering. Retry to let it go on.")

    def _answer(self, model: ChatModel) -> tuple[Turn, Message]:
        """A reply that is fit to record."""
        turn, reply = self._within_context(model)
        fault = review.bad_citation(reply, turn)
        if fault and self.settings.bad_citation == "retry":
            self._session.append(Failure(fault), Command("drift"), Command("note", review.CITE, "citations"))
            self.notes.append(f"{fault} The model was asked again.")
            turn, reply = self._within_context(model)
        elif fault and self.settings.bad_citation == "block":
            raise self._rejected(f"The reply was blocked. {fault}", Command("drift"))
        if fault := review.malformed_call(reply, turn):
            raise self._rejected(fault, Command("rollback"))
        if fault := review.empty(reply, turn):
            raise ModelError(fault)
        return turn, reply

    def _rejected(self, cause: str, command: Command) -> ModelError:
        self._session.append(Failure(cause), command)
        return ModelError(cause)

    def _within_context(self, model: ChatModel) -> tuple[Turn, Message]:
        try:
            return self._attempt(model)
        except ContextLengthError as error:
            self._session.fail(error, too_long=True)
            self.notes.append("The model refused the request as too long, so it was compressed and sent again.")
            return self._attempt(model)

    def _attempt(self, model: ChatModel) -> tuple[Turn, Message]:
        self._state, self.text = "preparing", ""
        self.turn = turn = self._session.prepare(writer=model.writer_for(self.settings))
        self._state = "streaming"
        withheld = self.settings.bad_citation == "block" and bool(turn.trace.knowledge.sources)
        reply = model.complete(
            turn.request,
            max_tokens=self.settings.reserve_tokens,
            session=self._session.id,
            on_text=(lambda _: None) if withheld else self._show,
            stop=self._stop,
        )
        return turn, replace(reply, text="") if withheld and reply.finish_reason == "stopped" else reply

    def _show(self, text: str) -> None:
        self.text += text


def latest(session_id: str) -> Reply | None:
    """The session's last live turn in this process, finished or not."""
    return _replies.get(session_id)


def active(session_id: str) -> Reply | None:
    reply = latest(session_id)
    return reply if reply and reply.running else None


def failure(session: Session) -> str | None:
    """The cause, if the last attempt at the log's unanswered turn failed."""
    last = next((entry for entry in reversed(session.entries) if isinstance(entry, Message | Failure | Recorded)), None)
    return last.cause if isinstance(last, Failure) else None


def _keep(session_id: str, reply: Reply) -> None:
    _replies.pop(session_id, None)
    _replies[session_id] = reply
    for id in [id for id, kept in _replies.items() if not kept.running][:-_KEPT_REPLIES]:
        del _replies[id]
