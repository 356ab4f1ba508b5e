"""A model's files: a folder that the user names, the Hugging Face cache with no network, or a download."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from turnkeep.errors import ModelError
from turnkeep.models.progress import Status

Report = Callable[[Status], None]

_TOKENIZER = ["tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "config.json"]
_SETTINGS = [*_TOKENIZER, "generation_config.json", "modules.json", "sentence_bert_config.json", "[0-9]_*/*.json"]
_EXTRAS = ["config_sentence_transformers.json", "special_tokens_map.json", "*.index.json"]
_VOCABULARIES = ["vocab.*", "merges.txt", "*.model"]
_WEIGHTS = (["model*.safetensors", "[0-9]_*/*.safetensors"], ["pytorch_model*.bin", "[0-9]_*/*.bin"])
"""Many repositories hold the same weights in several formats. The first of these that is there is enough."""


def tokenizer_folder(name: str, report: Report) -> Path:
    folder = _local(name, _TOKENIZER)
    return folder if folder and (folder / "tokenizer.json").exists() else _download(name, _TOKENIZER, report)


def model_folder(name: str, report: Report) -> Path:
    for weights in _WEIGHTS:
        folder = _local(name, _SETTINGS + weights)
        if folder and _holds(folder, weights):
            return folder
    folder = _download(name, _SETTINGS + _EXTRAS, report)
    if not (folder / "tokenizer.json").exists():
        _download(name, _VOCABULARIES, report)
    for weights in _WEIGHTS:
        if _holds(folder := _download(name, weights, report), weights):
            return folder
    raise ModelError(f"{name} has no weights that transformers can load.")


def _holds(folder: Path, patterns: list[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _local(name: str, patterns: list[str]) -> Path | None:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=patterns, local_files_only=True))
    except OSError:
        return None
    except ValueError:
        raise ModelError(f"{name!r} is neither a folder nor the name of a model on Hugging Face.") from None


def _download(name: str, patterns: list[str], report: Report) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    import httpx2
    from huggingface_hub import errors, snapshot_download
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})

        def display(self, *_: object, **__: object) -> None:
            if self.unit == "B" and self.n:
                report(Status("downloading", name, int(self.n), int(self.total or 0)))

    report(Status("downloading", name))
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, tqdm_class=Bar))
    except errors.GatedRepoError:
        cause = "it is gated. Accept its terms on Hugging Face and run `hf auth login`"
    except errors.RepositoryNotFoundError:
        cause = "there is no such folder, and Hugging Face has no public model of that name"
    except (errors.LocalEntryNotFoundError, httpx2.HTTPError):
        cause = "it is not in the cache, and Hugging Face could not be reached or refused it"
    except OSError as error:
        cause = error.strerror or str(error)
    raise ModelError(f"Cannot download {name}: {cause}.")
