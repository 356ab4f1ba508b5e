"""`turnkeep proxy`: record an application's calls, or manage their context."""

from typing import Annotated

import typer

from turnkeep.cli.options import EngineOptions, StoreUrl, with_engine_options
from turnkeep.cli.terminal import note


@with_engine_options
def proxy(
    upstream: Annotated[str, typer.Option(metavar="URL", help="The provider's base URL, ending in /v1.")],
    options: EngineOptions,
    port: Annotated[int | None, typer.Option(metavar="N", min=0, max=65535, help="8787 by default.")] = None,
    manage: Annotated[bool, typer.Option("--manage", help="Let the engine build each request.")] = False,
    store: StoreUrl = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token in TURNKEEP_PROXY_TOKEN.")
    ] = "127.0.0.1",
) -> None:
    """Serve /v1/chat/completions in front of a provider, and record every call."""
    from turnkeep.logs.documents import read_folder
    from turnkeep.proxy import DEFAULT_PORT, serve

    serve(
        upstream,
        port=DEFAULT_PORT if port is None else port,
        host=host,
        manage=manage,
        store=store,
        settings=options.settings(),
        documents=read_folder(options.docs) if options.docs else (),
        on_ready=lambda url: note(f'{"Managing" if manage else "Recording"} calls. Set base_url="{url}".'),
    )
