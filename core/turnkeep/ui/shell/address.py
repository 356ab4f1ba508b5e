"""The session, the turn and the moved sliders are in the URL, so a reload or a restart loses nothing."""

import json
from collections.abc import Mapping

import streamlit as st

from turnkeep.errors import InputError
from turnkeep.settings import Settings
from turnkeep.ui.shell import failures
from turnkeep.ui.shell.workspace import Workspace

_NAMES = ("session", "turn", "view", "set")
_LINKABLE = frozenset(name for name, field in Settings.model_fields.items() if field.annotation is not str)
"""Settings with free text name models, and a link from elsewhere must not make this machine download one."""


def follow(work: Workspace) -> None:
    """Take up a URL that this tab did not write: on a first visit, a reload, or the browser's Back button."""
    given = _given()
    if "session" in given and given != work.address:
        work.address = given
        _adopt(work, given)


def write(work: Workspace) -> None:
    session = work.session
    moved = {name: value for name, value in work.settings.changes(session.settings).items() if name in _LINKABLE}
    wanted = {
        "session": session.id,
        "turn": str(work.turn or ""),
        "view": "" if work.wants_recorded or work.recorded is None else "replayed",
        "set": json.dumps(moved, separators=(",", ":")) if moved else "",
    }
    work.address = {name: value for name, value in wanted.items() if value}
    if work.address != _given():
        others = {name: value for name, value in st.query_params.items() if name not in _NAMES}
        st.query_params.from_dict({**work.address, **others})


def _given() -> dict[str, str]:
    return {name: st.query_params[name] for name in _NAMES if name in st.query_params}


@failures.callback
def _adopt(work: Workspace, given: Mapping[str, str]) -> None:
    work.open(given["session"])
    if (turn := given.get("turn", "")).isdecimal() and len(turn) < 10:
        work.select(turn=int(turn))
    try:
        moved = {name: value for name, value in dict(json.loads(given.get("set", "{}"))).items() if name in _LINKABLE}
    except (ValueError, TypeError, RecursionError):
        raise InputError("The settings in this link cannot be read, so the session opens with its own.") from None
    work.apply(work.session.settings.change(moved))
    work.wants_recorded = given.get("view") != "replayed"
