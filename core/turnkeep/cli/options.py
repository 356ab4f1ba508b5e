"""The options of every command that runs the engine."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnkeep.errors import InputError

if TYPE_CHECKING:
    from turnkeep.settings import Settings

Log = Annotated[str, typer.Argument(metavar="LOG", help="A log or an export in any known format, or - for stdin.")]
ConversationNumber = Annotated[
    int | None, typer.Option("--conversation", metavar="N", help="Which one, from 1, if the file has several.")
]
TurnNumber = Annotated[int | None, typer.Option("--turn", metavar="N", min=1, help="From 1. The last by default.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
StoreUrl = Annotated[str | None, typer.Option(metavar="URL", help="A SQLite or PostgreSQL URL.")]
Recorded = Annotated[
    bool | None,
    typer.Option(
        "--recorded/--replayed",
        help="Look at the requests that were really sent, or at a replay. A log that has them is read as recorded "
        "unless settings are given.",
        show_default=False,
    ),
]


@dataclass(frozen=True)
class EngineOptions:
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="A built-in preset, or one you saved.")] = None
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings as TOML.")] = None
    window: Annotated[int | None, typer.Option(metavar="N", help="Tokens for the request and the reply.")] = None
    tokenizer: Annotated[str | None, typer.Option(metavar="NAME", help="o200k_base, cl100k_base or a model.")] = None
    embedder: Annotated[str | None, typer.Option(metavar="NAME", help="A model, a folder, or none.")] = None
    set: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Any setting. May be repeated.")] = None
    docs: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder of knowledge documents.")] = None

    @property
    def changes_requests(self) -> bool:
        return bool(self.preset or self.config or self.window or self.set or self.docs)

    def settings(self, base: "Settings | None" = None) -> "Settings":
        """Later wins: `base`, the preset, the config file, named flags, `--set`."""
        from turnkeep.settings import Settings, read_toml

        settings = (base or Settings()) if self.preset is None else _preset(self.preset)
        if self.config:
            values = read_toml(self.config)
            try:
                settings = settings.change(values)
            except InputError as error:
                raise InputError(f"{self.config}: {error}") from None
        named = {"window": self.window, "tokenizer": self.tokenizer, "embedder": self.embedder}
        values = {key: value for key, value in named.items() if value is not None}
        for item in self.set or ():
            key, equals, value = item.partition("=")
            if not equals:
                raise InputError(f"--set takes key=value, and {item!r} has no equals sign.")
            values[key.strip()] = value.strip()
        return settings.change(values)


def _preset(name: str) -> "Settings":
    from turnkeep.settings import Settings, presets

    if name not in presets():
        from turnkeep.store import Store

        if saved := Store.shared().presets().get(name):
            return saved
    return Settings.preset(name)


def with_engine_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `options` parameter to typer as one flag for each field of `EngineOptions`."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        options = EngineOptions(**{field.name: values.pop(field.name) for field in fields(EngineOptions)})
        command(options=options, **values)

    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "options"]
    parameters = [*own, *inspect.signature(EngineOptions).parameters.values()]
    run.__dict__["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
