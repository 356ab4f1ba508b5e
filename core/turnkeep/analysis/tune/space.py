"""The settings that a search varies, and the values that it tries for each."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from turnkeep.analysis.tune.cases import Case
from turnkeep.entries import Setup
from turnkeep.errors import InputError
from turnkeep.settings import Settings, presets

_WEIGHTS = (5.0, 10.0, 20.0, 35.0, 55.0, 80.0)
_SWITCH = (False, True)
# The window, the reply reserve and the last messages are left alone: checks seldom speak for ordinary chat.
_VALUES: dict[str, tuple[Any, ...]] = {
    "retrieval": _SWITCH,
    "summary": _SWITCH,
    "memory": _SWITCH,
    "by_class": _SWITCH,
    "fill_recall": _SWITCH,
    "recent_weight": _WEIGHTS[2:],
    "summary_weight": _WEIGHTS[:4],
    "memory_weight": _WEIGHTS[:4],
    "retrieved_weight": _WEIGHTS,
    "top_k": (2, 5, 10, 20),
    "threshold": (0.15, 0.25, 0.35, 0.5),
    "recall_threshold": (0.0, 0.1, 0.2),
    "recency": (0.0, 0.1, 0.2),
    "recall_tokens": (0, 1000, 2000, 4000, 8000),
    "compress_to": (0.4, 0.6, 0.8),
    "usable": (0.5, 0.7, 0.85, 1.0),
}
_WITH_TOOLS = {"scratch": _SWITCH, "scratch_weight": _WEIGHTS}
_WITH_DOCUMENTS = {"knowledge_k": (2, 3, 5, 8), "knowledge_weight": _WEIGHTS}
_LIMITS = (
    "max_rounds",
    "max_messages",
    "candidates",
    "lookback_days",
    "recent_cap",
    "summary_cap",
    "retrieved_cap",
    "memory_cap",
)
_SWEEP_POINTS = 12
_WIDE_RATIO = 15
"""A wider range, such as the window's, is spaced by ratio, since a step matters most at its low end."""


def search_space(start: Settings, cases: Sequence[Case], keys: Iterable[str] | None) -> dict[str, list[Any]]:
    """`keys` names the settings to vary; by default, those that matter to these sessions. Each keeps its own value."""
    if keys is not None:
        values = {key: slider_values(key) for key in keys}
    else:
        steps = [step for case in cases for step in case.engine.transcript.steps if isinstance(step, Setup)]
        values = {**_VALUES, **{key: (0,) for key in _LIMITS if getattr(start, key)}}
        values |= _WITH_TOOLS if any(case.engine.transcript.results for case in cases) else {}
        values |= _WITH_DOCUMENTS if any(step.documents for step in steps) else {}
    return {key: sorted({*each, getattr(start, key), getattr(Settings(), key)}) for key, each in values.items()}


def openings(start: Settings, space: dict[str, list[Any]], *, with_presets: bool) -> list[dict[str, Any]]:
    """The first trials: the start, each switch flipped alone, then the nearest point to each preset."""
    here = {key: getattr(start, key) for key in space}
    flips = [{**here, key: not value} for key, value in here.items() if isinstance(value, bool)]
    others = [Settings.preset(name) for name in presets()] if with_presets else []
    near = [{key: _nearest(space[key], getattr(other, key)) for key in space} for other in others]
    return [here, *near[:1], *flips, *near[1:]]


def tunable() -> dict[str, str]:
    """The title of each setting that has a range of values, by name."""
    return {key: str(field.title) for key, field in Settings.model_fields.items() if _range_of(field)}


def slider_values(key: str) -> tuple[Any, ...]:
    """Values across all that a setting's control offers."""
    if key not in tunable():
        close = "".join(f" Did you mean {name!r}?" for name in difflib.get_close_matches(key, tunable(), 1))
        raise InputError(f"{key!r} is not a setting with a range of values to try.{close}")
    return _range_of(Settings.model_fields[key])


def _range_of(field: FieldInfo) -> tuple[Any, ...]:
    extra: Any = field.json_schema_extra
    if field.annotation is bool:
        return _SWITCH
    if not extra["slider"]:
        return get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    low, high, step = extra["slider"]
    shares = [n / (_SWEEP_POINTS - 1) for n in range(_SWEEP_POINTS)]
    by_ratio = 0 < low < high / _WIDE_RATIO
    spaced = (low * (high / low) ** share if by_ratio else low + (high - low) * share for share in shares)
    return tuple(dict.fromkeys(round(low + step * round((value - low) / step), 6) for value in spaced))


def _nearest(values: list[Any], wanted: Any) -> Any:
    return wanted if wanted in values else min(values, key=lambda value: abs(value - wanted))
