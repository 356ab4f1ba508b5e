"""Fetching the default models ahead of time."""

from pathlib import Path

from turnkeep.models.files import Report, model_folder
from turnkeep.models.local import LocalModel
from turnkeep.models.progress import Status
from turnkeep.settings.search import DEFAULT_EMBEDDER


def download_defaults(report: Report = lambda _: None) -> dict[str, Path]:
    """Fetch the embedder and the local chat model, without loading them. Returns the folder of each."""
    folders = {}
    for name in (DEFAULT_EMBEDDER, LocalModel().name):
        folders[name] = model_folder(name, report)
        report(Status("ready", name))
    return folders
