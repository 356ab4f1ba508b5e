"""Knowledge documents: text, Markdown and PDF."""

import io
import logging
from collections.abc import Iterable
from pathlib import Path

from turnkeep.entries import Document
from turnkeep.errors import InputError
from turnkeep.logs import limits
from turnkeep.logs.source import read_bytes, to_text
from turnkeep.messages import well_formed

SUFFIXES = (".txt", ".md", ".markdown", ".rst", ".pdf")


def read_document(name: str, data: bytes, tags: Iterable[str] = ()) -> Document:
    limits.check_size(name, len(data), limits.DOCUMENT_BYTES)
    is_pdf = data.lstrip()[:5] == b"%PDF-" or name.lower().endswith(".pdf")
    text = _pdf_text(name, data) if is_pdf else to_text(data, name)
    text = well_formed(text).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").strip()
    if not text:
        cause = "Its pages are probably scanned images: run OCR on it first." if is_pdf else "It is empty."
        raise InputError(f"{name} holds no text. {cause}")
    return Document(well_formed(name), text, tuple(dict.fromkeys(well_formed(tag) for tag in tags)))


def read_folder(path: Path) -> list[Document]:
    """Every document under a folder, named by its path there and tagged with the names of its subfolders."""
    if not path.is_dir():
        raise InputError(f"{path} is not a folder.")
    documents = []
    for file in sorted(path.rglob("*")):
        place = file.relative_to(path)
        wanted = file.suffix.lower() in SUFFIXES and not any(part[0] == "." for part in place.parts)
        if wanted and file.is_file() and (data := read_bytes(file, limits.DOCUMENT_BYTES)).strip():
            documents.append(read_document(place.as_posix(), data, place.parts[:-1]))
    if not documents:
        raise InputError(f"{path} holds no documents. Their names must end in {', '.join(SUFFIXES)}.")
    return documents


def _pdf_text(name: str, data: bytes) -> str:
    from pypdf import PdfReader, errors

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        return "\n\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    except (errors.FileNotDecryptedError, errors.DependencyError):
        raise InputError(f"{name} is encrypted. Save a copy without a password and use that.") from None
    # On a damaged file, pypdf lets Python's own errors through as well as its own.
    except (
        errors.PyPdfError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
        AssertionError,
    ) as error:
        raise InputError(f"{name} is damaged, or is not a PDF ({error}). Export it again.") from None
