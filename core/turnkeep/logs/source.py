"""From a path or an archive to text, within the limits."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from turnkeep.errors import InputError
from turnkeep.logs import limits

_UTF_8 = ("ascii", "utf_8")
_ENCODINGS = [
    *_UTF_8,
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "gb18030",
    "big5",
    "cp932",
    "cp949",
    "cp1252",
    "cp1251",
]
"""What editors and spreadsheets save. With the rarer code pages in the running, short Western text is often misread."""
_LOG_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".md")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        limits.check_size(str(path), path.stat().st_size, limit)
        with path.open("rb") as file:
            return file.read() if path.is_file() else read_stream(file, str(path), limit)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None


def to_text(data: bytes, name: str) -> str:
    """Valid UTF-8 wins however odd its text looks, as code, emoji and terminal output do."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    for match in sorted(matches, key=lambda match: match.encoding not in _UTF_8):
        if match.encoding in _UTF_8 or match.bom or match.chaos < 0.2:
            return str(match)
    raise InputError(f"{name} is not text in a known encoding. Save it as UTF-8.")


def unpack(data: bytes, name: str) -> list[tuple[str, bytes]]:
    """The logs inside a zip or gzip file, by name. Any other file is its own only member."""
    try:
        if data[:2] == b"\x1f\x8b":
            return [(name, _gunzip(data, name))]
        return _unzip(data, name) if data[:4] in (b"PK\x03\x04", b"PK\x05\x06") else [(name, data)]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{name} cannot be unpacked ({error}). Unpack it yourself, or download it again.") from None


def _gunzip(data: bytes, name: str) -> bytes:
    """The size that a gzip file states cannot be trusted, so it is measured first, with nothing kept."""
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        while file.read(limits.MB):
            limits.check_size(f"{name}, unpacked,", file.tell(), limits.FILE_BYTES)
        file.rewind()
        return file.read()


def _unzip(data: bytes, name: str) -> list[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        paths = {info: PurePosixPath(info.filename) for info in archive.infolist()}
        if any(path.name == "workbook.xml" for path in paths.values()):
            raise InputError(f"{name} is an Excel workbook. Save the sheet as CSV.")
        logs = [info for info, path in paths.items() if path.suffix.lower() in _LOG_SUFFIXES and path.name[0] != "."]
        logs = [info for info in logs if paths[info].match("conversations*.json")] or logs
        if not logs:
            raise InputError(f"{name} holds no log. A ChatGPT export has a file named conversations.json.")
        limits.check_size(f"{name}, unpacked,", sum(info.file_size for info in logs), limits.FILE_BYTES)
        return [(info.filename, _read_member(archive, info)) for info in sorted(logs, key=paths.__getitem__)]


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    """Asking for the stated size keeps a member that lies about it from being inflated any further."""
    with archive.open(info) as member:
        return member.read(info.file_size)


def read_stream(stream: BinaryIO | io.BufferedIOBase, what: str, limit: int) -> bytes:
    buffer = io.BytesIO()
    while chunk := stream.read(limits.MB):
        buffer.write(chunk)
        limits.check_size(what, buffer.tell(), limit)
    return buffer.getvalue()
