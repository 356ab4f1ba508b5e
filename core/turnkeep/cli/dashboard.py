"""`turnkeep` alone: launch the dashboard."""

import json
import os
import socket
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from turnkeep.cli.options import StoreUrl
from turnkeep.errors import InputError


def dashboard(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
    store: StoreUrl = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A debugger for LLM context. With no command, it opens the dashboard."""
    if version:
        from importlib import metadata

        print(metadata.version("turnkeep"))
        raise typer.Exit
    if store:
        from turnkeep.store import Store

        os.environ["TURNKEEP_STORE"] = Store.shared(store).url
    if context.invoked_subcommand:
        return
    if port:
        _require_free(port)
    from streamlit.web import cli

    from turnkeep.samples import bundle_root

    flags = [*_safety_flags(bundle_root() / ".streamlit" / "config.toml"), f"--server.headless={no_browser}"]
    cli.main(["run", str(bundle_root() / "app.py"), *flags, *[f"--server.port={port}"] * bool(port)], "turnkeep")


def _require_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} cannot be used: {cause}. Choose another with --port.") from None


def _safety_flags(config: Path) -> Iterator[str]:
    """Flags outrank the user's own Streamlit configuration, which might listen widely or send usage statistics."""
    tables = tomllib.loads(config.read_text("utf-8"))
    for table in ("server", "browser", "client", "runner"):
        for key, values in tables[table].items():
            for value in values if isinstance(values, list) else [values]:
                yield f"--{table}.{key}={value if isinstance(value, str) else json.dumps(value)}"
