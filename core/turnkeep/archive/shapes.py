"""Every key of format version 1. A file that is imported is checked against these shapes."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, ConfigDict, Field, NonNegativeInt, TypeAdapter, with_config
from typing_extensions import TypedDict


def _zoned(text: str) -> str:
    if datetime.fromisoformat(text).tzinfo is None:
        raise ValueError("a time needs its zone")
    return text


Time = Annotated[str, AfterValidator(_zoned)]
Object = dict[str, Any]


class Call(TypedDict):
    id: str
    name: str
    arguments: str


class Part(TypedDict):
    label: str
    content: Object | None


class Usage(TypedDict):
    input: int
    output: int
    cached: int


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    name: NotRequired[str]
    time: NotRequired[Time]
    calls: NotRequired[list[Call]]
    call_id: NotRequired[str]
    parts: NotRequired[list[Part]]
    reasoning: NotRequired[str]
    failed: NotRequired[bool]
    usage: NotRequired[Usage]
    finish_reason: NotRequired[str]
    latency_seconds: NotRequired[float]


class MessageRecord(Message):
    type: Literal["message"]


class NewPart(TypedDict):
    hash: str
    part: Object


class RequestRecord(TypedDict):
    type: Literal["request"]
    source: str
    parts: list[Annotated[list[NonNegativeInt], Field(min_length=2, max_length=2)] | str | NewPart]


class Document(TypedDict):
    name: str
    hash: str
    tags: list[str]


class SetupRecord(TypedDict):
    type: Literal["setup"]
    system: NotRequired[str]
    tools: NotRequired[list[Object]]
    examples: NotRequired[list[Message]]
    documents: NotRequired[list[Document]]
    shared: NotRequired[list[str]]


class SettingsRecord(TypedDict):
    type: Literal["settings"]
    values: Object


class CommandRecord(TypedDict):
    type: Literal["command"]
    command: str
    text: NotRequired[str]
    label: NotRequired[str]
    message: NotRequired[int]
    priority: NotRequired[int]
    expires: NotRequired[Time]


class FailureRecord(TypedDict):
    type: Literal["failure"]
    cause: str


Record = MessageRecord | RequestRecord | SetupRecord | SettingsRecord | CommandRecord | FailureRecord


@with_config(ConfigDict(strict=True))
class ExportFile(TypedDict):
    turnkeep_export: Literal[1]
    title: str
    source: str
    entries: list[Annotated[Record, Field(discriminator="type")]]
    documents: dict[str, str]
    answers: dict[str, str]
    metadata: Object


EXPORT = TypeAdapter(ExportFile)
