"""Every setting, in one frozen model. Presets are data, in presets.toml."""

import difflib
import functools
import os
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple, Self

import tomli_w
from pydantic import ValidationError

from turnkeep.errors import InputError
from turnkeep.settings.budget import BoundSettings, BudgetSettings, CostSettings, PromptSettings
from turnkeep.settings.field import Group
from turnkeep.settings.search import KnowledgeSettings, SearchSettings
from turnkeep.settings.summary import SummarySettings
from turnkeep.settings.window import ModeSettings, TriggerSettings, WindowSettings

GROUPS: tuple[type[Group], ...] = (
    BudgetSettings,
    WindowSettings,
    TriggerSettings,
    SummarySettings,
    SearchSettings,
    KnowledgeSettings,
    ModeSettings,
    PromptSettings,
    BoundSettings,
    CostSettings,
)


class Settings(
    BudgetSettings,
    WindowSettings,
    TriggerSettings,
    SummarySettings,
    SearchSettings,
    KnowledgeSettings,
    ModeSettings,
    PromptSettings,
    BoundSettings,
    CostSettings,
):
    """How the engine builds requests. The defaults are the `balanced` preset."""

    @classmethod
    def preset(cls, name: str, /, **changes: Any) -> Self:
        if name not in presets():
            raise InputError(f"There is no preset {name!r}. The presets are: {', '.join(presets())}.")
        return cls().change({**presets()[name].values, **changes})

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str]) -> Self:
        return cls().change(read_toml(path))

    def change(self, values: Mapping[str, Any]) -> Self:
        """A copy with these values, which may be text as on a command line. A `preset` among them applies first."""
        values = dict(values)
        base = type(self).preset(str(values.pop("preset"))) if "preset" in values else self
        for key in values.keys() - Settings.model_fields.keys():
            close = difflib.get_close_matches(key, Settings.model_fields, 1)
            raise InputError(f"There is no setting {key!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
        try:
            return type(self)(**{**base.__dict__, **values})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][0]} cannot be {first['input']!r}. {first['msg']}.") from None

    def changes(self, base: "Settings | None" = None) -> dict[str, Any]:
        """The values that differ from `base`, or from the defaults."""
        others = (base or Settings()).model_dump(mode="json")
        return {key: value for key, value in self.model_dump(mode="json").items() if value != others[key]}

    def to_toml(self) -> str:
        return tomli_w.dumps({"preset": "balanced", **self.changes()})

    @property
    def reserve_tokens(self) -> int:
        """What is kept for the reply, and sent as its limit."""
        return max(1, round(self.window * self.reserve))


class Preset(NamedTuple):
    about: str
    """When to pick it."""
    values: Mapping[str, Any]


@functools.cache
def presets() -> Mapping[str, Preset]:
    found: dict[str, Preset] = {}
    for name, table in tomllib.loads(resources.files(__name__).joinpath("presets.toml").read_text("utf-8")).items():
        inherited = found[table.pop("base")].values if "base" in table else {}
        found[name] = Preset(table.pop("about"), {**inherited, **table})
    return found


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        return parse_toml(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def parse_toml(data: bytes, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
