"""A whole session as one JSON object, which is recognised by its `turnkeep_export` key."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from turnkeep.archive.entries import Codec
from turnkeep.archive.text import to_json
from turnkeep.entries import Conversation
from turnkeep.errors import InputError
from turnkeep.messages import Json, well_formed

VERSION = 1
MOST_SENT_MESSAGES = 100_000_000
"""Over all recorded requests. They refer to one another, so a small file could otherwise fill any memory."""


@dataclass(frozen=True, slots=True)
class Export(Conversation):
    """A conversation, with what its session kept beside the log."""

    answers: Mapping[str, str] = field(default_factory=dict)
    """What chat models wrote for summaries. Pass them to the `Engine` for the same requests."""
    metadata: Mapping[str, Any] = field(default_factory=dict)


def is_export(value: object) -> bool:
    """Whether parsed JSON claims to be an export."""
    return isinstance(value, dict) and "turnkeep_export" in value


def write_export(export: Export) -> bytes:
    codec = Codec()
    records = [written.record for written in codec.write(export.entries)]
    whole = {
        "turnkeep_export": VERSION,
        "title": export.title,
        "source": export.format,
        "entries": records,
        "documents": codec.documents,
        "answers": dict(sorted(export.answers.items())),
        "metadata": dict(sorted(export.metadata.items())),
    }
    return f"{to_json(whole)}\n".encode()


def read_export(value: Json) -> Export:
    """Read the parsed JSON of an export."""
    _check(value)
    codec, entries = Codec(), []
    codec.documents.update(value["documents"])
    for number, record in enumerate(value["entries"], 1):
        try:
            entries.append(codec.read(record if record["type"] == "request" else _mended(record)))
        except LookupError as error:
            raise InputError(f"The export is damaged: entry {number} refers to something missing ({error}).") from None
    title, source, metadata = _mended([value["title"], value["source"], value["metadata"]])
    return Export(tuple(entries), title, source, answers=value["answers"], metadata=metadata)


def _mended(value: Any) -> Any:
    """Half an emoji becomes U+FFFD, as in any log. Only a recorded request keeps it, since that is what was sent."""
    try:
        return json.loads(well_formed(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise InputError("The export is damaged: it is nested too deeply.") from None


def _check(value: Json) -> None:
    from turnkeep.archive.shapes import EXPORT

    if isinstance(version := value["turnkeep_export"], int) and version > VERSION:
        raise InputError(f"This export has format version {version}, from a newer Turnkeep. Upgrade to open it.")
    try:
        EXPORT.validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"The export is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    items = (item for record in value["entries"] if record["type"] == "request" for item in record["parts"])
    if sum(item[1] if isinstance(item, list) else 1 for item in items) > MOST_SENT_MESSAGES:
        raise InputError(f"The export's recorded requests hold more than {MOST_SENT_MESSAGES:,} messages in all.")
