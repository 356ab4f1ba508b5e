"""What tuning and a sweep share: the checks to score against, a thread to do it on, and points to load."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import streamlit as st

from turnkeep.analysis.checks import Check, suggest_checks
from turnkeep.analysis.tune import Case, Point, labelled_checks
from turnkeep.errors import InputError, TurnkeepError
from turnkeep.logs import open_log
from turnkeep.session import Session
from turnkeep.ui import checks, theme
from turnkeep.ui.shell import Workspace, callback

POLL_SECONDS = 1.0
_SUGGESTED = 60
_LISTED_SESSIONS = 200


class Sources(NamedTuple):
    """What the user chose to score against."""

    sessions: Sequence[str]
    suggested: bool
    files: Sequence[tuple[str, bytes]]

    def cases(self, work: Workspace) -> list[Case]:
        """Each has an engine of its own that waits for the embedder, so the page stays free and scores stay alike."""
        found = []
        for id in self.sessions:
            session = Session.open(id, store=work.store)
            found.append(Case(session.engine, self._checks(session)))
        for name, data in self.files:
            engine = Session.from_conversation(open_log(data, name).conversation(0), store=False).engine
            if not (labelled := labelled_checks(data, engine.transcript.messages, name)):
                raise InputError(f'{name} has no "questions" beside its "messages".')
            found.append(Case(engine, labelled))
        return [case for case in found if case.checks]

    def _checks(self, session: Session) -> list[Check]:
        more = suggest_checks(session.engine.replay(session.settings))[-_SUGGESTED:] if self.suggested else []
        return list(dict.fromkeys([*checks.saved(session), *more]))


class Job(ABC):
    """Work on a thread that outlives reruns. An expected failure becomes `error`."""

    def __init__(self, work: Workspace, sources: Sources) -> None:
        self.start = work.settings
        self.cases: Callable[[], list[Case]] = lambda: sources.cases(work)
        self.error = ""
        self.stopping = threading.Event()
        self._thread = threading.Thread(target=self._attempt, name="turnkeep-tune", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @abstractmethod
    def work(self) -> None: ...

    def _attempt(self) -> None:
        try:
            self.work()
        except TurnkeepError as error:
            self.error = str(error)


def choose_sources(work: Workspace, place: str) -> Sources:
    titles = {info.id: info.title or "Untitled" for info in work.store.sessions(limit=_LISTED_SESSIONS)}
    titles.setdefault(work.session.id, work.session.title or "Untitled")
    key, count = f"{place}-{work.session.id}", len(checks.saved(work.session))
    sessions = st.multiselect(
        "Sessions, each with its checks", titles, [work.session.id], format_func=titles.__getitem__, key=key
    )
    with st.popover("Checks and labels"):
        st.caption(f"The open session has {count:,} saved {'check' if count == 1 else 'checks'}.")
        hint = "A check for each rule and key value that is found in a session."
        suggested = st.toggle("Also use suggested checks", True, key=f"{key}-suggested", help=hint)
        files = st.file_uploader("Labelled conversations", "json", accept_multiple_files=True, key=f"{place}-files")
        st.caption('Each is `{"messages": [...], "questions": [{"question": "...", "evidence": [index, ...]}]}`.')
    return Sources(sessions, suggested, [(file.name, file.getvalue()) for file in files])


def clickable_chart(work: Workspace, drawn: Any, points: Sequence[Point], key: str, alt: str) -> None:
    """A click on a marker loads its point, whose position is the marker's `customdata`."""

    @callback
    def load() -> None:
        for marker in st.session_state[key].selection.points[:1]:
            work.apply(points[marker["customdata"][0]].settings)

    theme.chart(drawn, alt=alt, key=key, height=310, on_select=load, selection_mode="points")


def loader(work: Workspace, points: Sequence[Point]) -> Callable[[Any], None]:
    return callback(lambda action: work.apply(points[int(action["point"])].settings))


def checks_axis(total: int) -> dict[str, Any]:
    margin = max(0.3, total * 0.06)
    return {
        "title": {"text": f"checks passed, of {total:,}"},
        "range": [-margin, total + margin],
        "dtick": -(-total // 6),
        "gridcolor": theme.GRID,
        "zeroline": False,
    }
