"""What one browser tab has open. Sessions are shared by all tabs; the draft settings and the selection are not."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import streamlit as st

from turnkeep import samples
from turnkeep.analysis.recorded import RecordedRun, recorded_run
from turnkeep.analysis.run import Run
from turnkeep.archive import restore_settings
from turnkeep.engine import Engine
from turnkeep.engine.replay import Replay
from turnkeep.errors import MissingSessionError
from turnkeep.models import ModelHub
from turnkeep.session import Session, Sessions
from turnkeep.settings import Settings
from turnkeep.ui.overview import Overview, Survey, survey
from turnkeep.ui.shell.model_choice import ModelChoice

_UNDO_STEPS = 100
_revisions: WeakKeyDictionary[Engine, int] = WeakKeyDictionary()
"""For each engine, the revision of the vectors that its replays were made with."""


def page_script(name: str) -> str:
    return f"pages/{name}.py"


def _sample_with(id: str) -> samples.Sample | None:
    return next((sample for sample in samples.catalogue() if sample.session_id == id), None)


@st.cache_resource(show_spinner=False)
def _sessions() -> Sessions:
    return Sessions(limit=4, wait=False)


class Workspace:
    _session: Session | None
    _draft: Settings | None
    _turn: int | None
    """None follows the last turn."""
    message: int | None
    """The id of the selected message."""
    earlier: deque[Settings]
    """Drafts that Undo goes back through."""
    wants_recorded: bool
    pinned: tuple[str, Settings] | None
    """The pinned baseline, with its label."""
    fingerprints: Mapping[Settings, object]
    """Of the draft's replay and of the one before, which need not be kept for that."""
    preset: str
    """The one last picked, since two presets can give the same settings."""

    def __init__(self) -> None:
        self.sessions = _sessions()
        self.store = self.sessions.store
        self.model = ModelChoice.remembered()
        self.address: Mapping[str, str] = {}
        """What this tab last put in its URL."""
        self.seen: object = None
        """How far the session had come when the page was drawn."""
        self.awaited: set[Survey] = set()
        """The overviews that the page was drawn without."""
        self.runs: dict[Run, bool] = {}
        """Those on the page, held so that the engine does not drop them. False until this drawing has asked for one."""
        self.close()

    @property
    def session(self) -> Session:
        """With none open, the one last written to or, on a first visit, a sample."""
        if self._session is None:
            for info in self.store.sessions(limit=1):
                return self.open(info.id)
            return self.open_sample(samples.catalogue()[0].name)
        return self._session

    @property
    def sample(self) -> samples.Sample | None:
        return _sample_with(self.session.id)

    @property
    def engine(self) -> Engine:
        return self.session.engine

    @property
    def hub(self) -> ModelHub:
        hub = self.session.models
        assert isinstance(hub, ModelHub)
        return hub

    @property
    def version(self) -> object:
        """It changes when the log grows, and when vectors become ready."""
        return self.session.version, self.hub.revision

    @property
    def settings(self) -> Settings:
        """The draft. It is logged when a message is sent."""
        return self._draft or self.session.settings

    @property
    def replay(self) -> Replay:
        return self.engine.replay(self.settings)

    @property
    def recorded(self) -> RecordedRun | None:
        return recorded_run(self.engine)

    @property
    def run(self) -> Run:
        """The one on screen."""
        recorded = self.recorded if self.wants_recorded else None
        return self.replay if recorded is None else recorded

    @property
    def label(self) -> str:
        """For the selected turn."""
        return "recorded" if self.is_recorded(self.turn) else "replayed"

    def is_recorded(self, turn: int) -> bool:
        """Whether the run on screen shows this turn's request as it was really sent."""
        run = self.run
        return isinstance(run, RecordedRun) and turn > 0 and run.recorded(turn)

    @property
    def baseline(self) -> Run:
        """The pinned settings, or else the recorded run, or else the session's own settings."""
        if self.pinned:
            return self.engine.replay(self.pinned[1])
        recorded = self.recorded
        return self.engine.replay(self.session.settings) if recorded is None else recorded

    @property
    def baseline_label(self) -> str:
        if self.pinned:
            return self.pinned[0]
        return "the session's settings" if self.recorded is None else "the recorded run"

    @property
    def turn(self) -> int:
        """From 1, or 0 in a session with no turns. The last turn stays selected as more arrive."""
        last = len(self.engine.transcript.turns)
        return min(self._turn or last, last)

    def select(self, turn: int | None = None, message: int | None = None) -> None:
        if turn is not None:
            self._turn = max(1, turn) if turn < len(self.engine.transcript.turns) else None
        self.message = message

    def follow_live_turn(self) -> None:
        """Show the newest turn as it is really sent."""
        self._turn, self.message, self.wants_recorded = None, None, True

    def apply(self, changes: Mapping[str, Any] | Settings) -> None:
        """Change the draft, with undo, and put its replay on screen."""
        draft = changes if isinstance(changes, Settings) else self.settings.change(changes)
        if draft != self.settings:
            self.earlier.append(self.settings)
            self._draft, self.wants_recorded = draft, False

    def forget_draft(self) -> None:
        """For when it has been logged, and the session's settings stand for it."""
        self._draft = None

    def undo(self) -> None:
        if self.earlier:
            self._draft, self.wants_recorded = self.earlier.pop(), False

    def pin_baseline(self, label: str | None) -> None:
        """Make the draft the baseline or, with None, let go of the pinned one."""
        pinned = label and {"label": label, "settings": self.settings.model_dump(mode="json")}
        self.session.set_metadata("baseline", pinned)
        self._read_baseline()

    def overview(self, run: Run) -> Overview | None:
        """None for a run with no turns, and while a long one is replayed: the page is redrawn when that ends."""
        if not len(run):
            return None
        self.runs[run] = True
        found = (asked := survey(run, self.version)).poll()
        if found is None:
            self.awaited.add(asked)
        return found

    def open(self, session: Session | str, turn: int | None = None) -> Session:
        """A sample opens at its most telling turn, and is installed if the store lacks it."""
        id = session if isinstance(session, str) else session.id
        sample = _sample_with(id)
        opened = self.sessions.get(id, (lambda: samples.install(sample.name, self.store)) if sample else None)
        if opened is not self._session:
            self.close()
            self._session = opened
            turn = turn or (sample.turn if sample else None)
        self._read_baseline()
        if turn:
            self.select(turn)
        return opened

    def open_sample(self, name: str) -> Session:
        sample = samples.find(name)
        return self.open(sample.session_id, sample.turn)

    def open_new(self) -> Session:
        return self.open(Session(self.settings, store=self.store, wait=False))

    def close(self) -> None:
        self._session = self._draft = self._turn = self.message = self.pinned = None
        self.earlier, self.wants_recorded, self.preset = deque(maxlen=_UNDO_STEPS), True, ""
        self.fingerprints = {}

    def refresh(self) -> None:
        """Take in what other tabs and processes have written, and the vectors that have become ready."""
        try:
            self.session.refresh()
            self.open(self.session.id)
        except MissingSessionError:
            self.close()
            st.toast("The open session was deleted.")
        if _revisions.setdefault(self.engine, 0) != (revision := self.hub.revision):
            _revisions[self.engine] = revision
            self.engine.refresh()

    def go(self, page: str, turn: int | None = None, message: int | None = None, **query: str) -> NoReturn:
        """Go to another page, with this turn and message selected."""
        self.select(turn, message)
        st.switch_page(page_script(page), query_params=query)

    def _read_baseline(self) -> None:
        match self.session.metadata("baseline"):
            case {"label": str(label), "settings": dict(values)}:
                self.pinned = label, restore_settings(values)
            case _:
                self.pinned = None


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace()
    found: Workspace = st.session_state["workspace"]
    return found
