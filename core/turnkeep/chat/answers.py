"""Asks one model the same question under several settings. The session is not changed."""

from collections.abc import Mapping
from dataclasses import dataclass

from turnkeep.chat.worker import Worker
from turnkeep.errors import InputError, TurnkeepError
from turnkeep.models import ChatModel
from turnkeep.session import Session
from turnkeep.settings import Settings
from turnkeep.trace import Turn


@dataclass(slots=True)
class Answer:
    turn: Turn | None = None
    text: str = ""
    error: str = ""
    done: bool = False

    def add(self, text: str) -> None:
        self.text += text


class Answers(Worker):
    def __init__(self, session: Session, model: ChatModel | None, question: str, runs: Mapping[str, Settings]) -> None:
        super().__init__()
        if not question.strip():
            raise InputError("The question is empty.")
        self._session, self._model, self._runs = session, model, dict(runs)
        self.question = question
        self.answers = {label: Answer() for label in runs}
        self._start()

    def _work(self) -> None:
        for label, answer in self.answers.items():
            try:
                if not self._stop.is_set():
                    self._ask(self._runs[label], answer)
            except TurnkeepError as error:
                answer.error = str(error)
            answer.done = True

    def _ask(self, settings: Settings, answer: Answer) -> None:
        model = self._model
        settings = model.fit(settings) if model else settings
        answer.turn = self._session.engine.replay(settings, keep=False).ask(self.question)
        if model:
            answer.text = model.complete(
                answer.turn.request,
                max_tokens=settings.reserve_tokens,
                temperature=0,
                session=self._session.id,
                on_text=answer.add,
                stop=self._stop,
            ).full_text


def ask_each(session: Session, model: ChatModel | None, question: str, runs: Mapping[str, Settings]) -> Answers:
    """Starts at once. The temperature is 0, so that the answers differ by their context and not by chance."""
    return Answers(session, model, question, runs)
