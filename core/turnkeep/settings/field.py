"""How a setting is declared, so that sliders, help, `--set` and the docs can be generated from it."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Group(BaseModel):
    """Settings that are shown together. A group's docstring is its heading."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def setting(
    default: Any,
    title: str,
    description: str,
    *,
    ge: float | None = None,
    le: float | None = None,
    slider: tuple[float, float, float] | None = None,
) -> Any:
    """Declare a setting. `ge` and `le` are what is valid; `slider` is the useful (lowest, highest, step)."""
    return Field(
        default, title=title, description=description, ge=ge, le=le, json_schema_extra={"slider": list(slider or ())}
    )


def tokens(default: int, title: str, description: str, highest: int = 8000, step: int = 50) -> Any:
    return setting(default, title, description, ge=0, slider=(0, highest, step))


def count(default: int, title: str, description: str, highest: int = 50) -> Any:
    return setting(default, title, description, ge=0, slider=(0, highest, 1))


def share(default: float, title: str, description: str) -> Any:
    return setting(default, title, description, ge=0, le=1, slider=(0.0, 1.0, 0.01))
