"""A widget for any setting, made from its declaration and bound to the tab's draft."""

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

import streamlit as st

from turnkeep.settings import Settings
from turnkeep.ui.shell import failures
from turnkeep.ui.shell.workspace import Workspace

_WINDOWS = (
    *range(500, 2000, 100),
    *range(2000, 4000, 250),
    *range(4000, 8000, 500),
    *range(8000, 16000, 1000),
    *(16000, 20000, 24000, 32000, 48000, 64000, 128000, 200000),
)
"""The stops of the window's slider: close together where a small step matters."""
_MOVED = "slider-just-moved"


def just_moved() -> bool:
    """Whether a slider caused this rerun. It says so once."""
    return bool(st.session_state.pop(_MOVED, False))


def window_slider(work: Workspace) -> None:
    stops = sorted({*_WINDOWS, work.settings.window})
    st.select_slider(options=stops, format_func="{:,}".format, **_bound(work, "window", "slider"))


def control(work: Workspace, name: str, place: str = "slider") -> None:
    """`place` tells apart two widgets for one setting."""
    field, value = Settings.model_fields[name], getattr(work.settings, name)
    extra = field.json_schema_extra
    span = extra["slider"] if isinstance(extra, dict) else None
    bound = _bound(work, name, place)
    if field.annotation is bool:
        st.toggle(**bound)
    elif get_origin(field.annotation) is Literal:
        st.selectbox(options=get_args(field.annotation), format_func=_spaced, **bound)
    elif get_origin(field.annotation) is tuple:
        st.multiselect(options=get_args(get_args(field.annotation)[0]), **bound)
    elif field.annotation is str:
        st.text_input(**bound)
    elif place == "slider" and isinstance(span, list) and span:
        _slider(value, span, bound)
    else:
        step = span[2] if isinstance(span, list) and span else 1
        st.number_input(step=type(value)(step), format="%d" if isinstance(value, int) else "%g", **bound)


def _slider(value: float, span: Sequence[Any], bound: dict[str, Any]) -> None:
    low, high, step = map(type(value), span)
    written = "percent" if isinstance(value, float) and high <= 1 else "%g"
    st.slider(min_value=min(low, value), max_value=max(high, value), step=step, format=written, **bound)


def _spaced(option: str) -> str:
    return option.replace("_", " ")


def _bound(work: Workspace, name: str, place: str) -> dict[str, Any]:
    """Arguments that make a widget show the draft's value and write to the draft."""
    field, key, value = Settings.model_fields[name], f"{place}-{name}", getattr(work.settings, name)
    value = list(value) if isinstance(value, tuple) else value
    if st.session_state.get(key) != value:
        st.session_state[key] = value
    return {"label": field.title, "help": field.description, "key": key, "on_change": _moved, "args": (work, name, key)}


@failures.callback
def _moved(work: Workspace, name: str, key: str) -> None:
    work.apply({name: st.session_state[key]})
    st.session_state[_MOVED] = key.startswith("slider-")
