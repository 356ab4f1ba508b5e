"""`turnkeep download`: fetch the default models."""

from turnkeep.cli.terminal import progress, say


def download() -> None:
    """Fetch the default embedder and chat model, so that everything works offline."""
    from turnkeep.models import Status, download_defaults

    latest = [Status("loading", "the list of files")]
    with progress(lambda: str(latest[-1])):
        folders = download_defaults(latest.append)
    for name, folder in folders.items():
        say(f"{name} is in {folder}")
