"""`turnkeep proxy`: record an application's calls, or manage their context."""

from typing import Annotated

import typer

from turnkeep.cli.options import EngineOptions, StoreUrl, with_engine_options


@with_engine_options
def proxy(
    upstream: Annotated[str, typer.Option(metavar="URL", help="The provider's base URL, ending in /v1.")],
    options: EngineOptions,
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535, help="The port to listen on.")] = 8700,
    manage: Annotated[bool, typer.Option("--manage", help="Let the engine build each request.")] = False,
    store: StoreUrl = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="TURNKEEP_PROXY_TOKEN", metavar="TEXT", help="What clients must send.")
    ] = None,
) -> None:
    """Serve /v1/chat/completions in front of a provider, and record every call."""
    from turnkeep.logs.documents import read_folder
    from turnkeep.proxy import serve

    documents = tuple(read_folder(options.docs)) if options.docs else ()
    settings = options.settings()
    serve(
        upstream, port=port, host=host, manage=manage, store=store, settings=settings, token=token, documents=documents
    )
