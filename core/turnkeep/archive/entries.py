"""Entries as JSON records. `shapes.py` lists the keys; one that is absent has its empty value."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from turnkeep.archive.requests import Requests
from turnkeep.archive.text import content_hash
from turnkeep.entries import Command, Document, Entry, Failure, Recorded, SettingsChange, Setup
from turnkeep.errors import InputError, StoreError
from turnkeep.messages import Json, Message, Part, ToolCall, Usage


class Written(NamedTuple):
    record: Json
    entry: Entry
    """The entry to keep in memory: a recorded request shares its parts with earlier ones."""


class Batch(NamedTuple):
    """What one transaction adds to a stored session."""

    records: Sequence[Json] = ()
    documents: Mapping[str, str] = {}
    """Texts by hash: at least those that the records name."""
    answers: Mapping[str, str] = {}
    vectors: Mapping[tuple[str, str], bytes] = {}
    """By embedder and key."""
    title: str = ""
    """For a session that has none yet."""
    marks: Sequence[str] | None = None
    """Hashes by which `Store.marked` finds the session. They replace those that it had."""


class Codec:
    """Reads and writes one log, in order: a record may refer to those before it."""

    def __init__(self) -> None:
        self.requests = Requests()
        self.documents: dict[str, str] = {}
        """Texts by hash. They are kept apart from the records, so that many sessions share one copy."""

    def after(self, entries: Sequence[Entry]) -> "Codec":
        """The codec as it was after these, the first entries of its log: for a fork, or after a write that failed."""
        earlier = Codec()
        earlier.requests = self.requests.after([entry.request for entry in entries if isinstance(entry, Recorded)])
        earlier.documents = dict(self.documents)
        return earlier

    def write(self, entries: Iterable[Entry]) -> list[Written]:
        written = []
        for entry in entries:
            record = self._record(entry)
            written.append(Written(record, self.read(record) if isinstance(entry, Recorded | Setup) else entry))
        return written

    def _record(self, entry: Entry) -> Json:
        match entry:
            case Message():
                return {"type": "message", **_write_message(entry)}
            case Recorded():
                return {"type": "request", "source": entry.source, "parts": self.requests.pack(entry.request)}
            case Setup():
                return {"type": "setup", **self._write_setup(entry)}
            case SettingsChange():
                return {"type": "settings", "values": dict(entry.values)}
            case Command():
                return {"type": "command", **_write_command(entry)}
            case Failure():
                return {"type": "failure", "cause": entry.cause}
        raise InputError(f"A session cannot hold a {type(entry).__name__}.")

    def read_stored(self, records: Sequence[Json], documents: Mapping[str, str]) -> list[Entry]:
        self.documents.update(documents)
        try:
            return [self.read(record) for record in records]
        except (LookupError, TypeError, ValueError) as error:
            raise StoreError(f"A stored entry is damaged ({type(error).__name__}).") from None

    def read(self, record: Json) -> Entry:
        match record["type"]:
            case "message":
                return _read_message(record)
            case "request":
                return Recorded(request=self.requests.unpack(record["parts"]), source=record["source"])
            case "setup":
                return self._read_setup(record)
            case "settings":
                return SettingsChange(values=record["values"])
            case "command":
                return _read_command(record)
            case "failure":
                return Failure(cause=record["cause"])
        raise LookupError(f"the type {record['type']!r}")

    def _write_setup(self, setup: Setup) -> Json:
        fields = {
            "system": setup.system,
            "tools": _each(copy.deepcopy, setup.tools, list),
            "examples": _each(_write_message, setup.examples, list),
            "documents": _each(self._write_document, setup.documents, list),
            "shared": _each(str, setup.shared, list),
        }
        return {key: value for key, value in fields.items() if value is not None}

    def _read_setup(self, record: Json) -> Setup:
        return Setup(
            system=record.get("system"),
            tools=_each(dict, record.get("tools")),
            examples=_each(_read_message, record.get("examples")),
            documents=_each(self._read_document, record.get("documents")),
            shared=_each(str, record.get("shared")),
        )

    def _write_document(self, document: Document) -> Json:
        self.documents.setdefault(hash := content_hash(document.text), document.text)
        return {"name": document.name, "hash": hash, "tags": list(document.tags)}

    def _read_document(self, record: Json) -> Document:
        return Document(name=record["name"], text=self.documents[record["hash"]], tags=tuple(record["tags"]))


def document_hashes(record: Json) -> set[str]:
    return {document["hash"] for document in record.get("documents", ())}


def _each(convert: Any, items: Iterable[Any] | None, collect: type = tuple) -> Any:
    return None if items is None else collect(map(convert, items))


def _filled(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None and value is not False and value != []}


def _read_time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _write_message(message: Message) -> Json:
    usage = message.usage
    fields = {
        "role": message.role,
        "text": message.text,
        "name": message.name,
        "time": message.time and message.time.isoformat(),
        "calls": [{"id": call.id, "name": call.name, "arguments": call.arguments} for call in message.calls],
        "call_id": message.call_id,
        "parts": [{"label": part.label, "content": part.content and dict(part.content)} for part in message.parts],
        "reasoning": message.reasoning,
        "failed": message.failed,
        "usage": usage
        and {"input": usage.prompt_tokens, "output": usage.completion_tokens, "cached": usage.cached_tokens},
        "finish_reason": message.finish_reason,
        "latency_seconds": message.latency_seconds,
    }
    return _filled(fields)


def _read_message(record: Json) -> Message:
    get = record.get
    usage = get("usage")
    return Message(
        role=record["role"],
        text=record["text"],
        name=get("name"),
        time=_read_time(get("time")),
        calls=tuple([ToolCall(id=c["id"], name=c["name"], arguments=c["arguments"]) for c in get("calls", ())]),
        call_id=get("call_id"),
        parts=tuple([Part(label=part["label"], content=part["content"]) for part in get("parts", ())]),
        reasoning=get("reasoning"),
        failed=get("failed", False),
        usage=usage
        and Usage(prompt_tokens=usage["input"], completion_tokens=usage["output"], cached_tokens=usage["cached"]),
        finish_reason=get("finish_reason"),
        latency_seconds=get("latency_seconds"),
    )


def _write_command(command: Command) -> Json:
    fields = {
        "command": command.kind,
        "text": command.text or None,
        "label": command.label or None,
        "message": command.message,
        "priority": command.priority or None,
        "expires": command.expires and command.expires.isoformat(),
    }
    return _filled(fields)


def _read_command(record: Json) -> Command:
    return Command(
        kind=record["command"],
        text=record.get("text", ""),
        label=record.get("label", ""),
        message=record.get("message"),
        priority=record.get("priority", 0),
        expires=_read_time(record.get("expires")),
    )
