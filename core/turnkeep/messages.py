"""The one message type that every log format is read into, and its OpenAI chat form."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeAlias

Json: TypeAlias = dict[str, Any]
Role: TypeAlias = Literal["system", "user", "assistant", "tool"]


def well_formed(text: str) -> str:
    """Turn half an emoji (a lone surrogate) into U+FFFD, so that the text can be counted, stored and sent."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def mend(value: object, *names: str) -> None:
    """Make these text fields of a new frozen dataclass well formed."""
    for name in names:
        if (text := getattr(value, name)) and not text.isascii():
            object.__setattr__(value, name, well_formed(text))


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON text, as the model wrote it."""

    def __post_init__(self) -> None:
        mend(self, "id", "name", "arguments")


@dataclass(frozen=True, slots=True)
class Part:
    """Content other than text."""

    label: str
    """What it is: "image", or the log's own name for the item."""
    content: Mapping[str, Any] | None = None
    """The OpenAI content part to send. Without one the part is opaque: it is shown by its label and never sent."""


@dataclass(frozen=True, slots=True)
class Usage:
    """What a provider reported for the call that produced a reply."""

    prompt_tokens: int
    """All input, the cached tokens included."""
    completion_tokens: int = 0
    cached_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Message:
    """One message. Its id is its position among the messages of its log, from 0."""

    role: Role
    text: str = ""
    name: str | None = None
    time: datetime | None = None
    """Timezone-aware, or None where the log gives no time."""
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """The call that a tool result answers."""
    parts: tuple[Part, ...] = ()
    reasoning: str | None = None
    failed: bool = False
    """A tool result that its log marks as an error."""
    usage: Usage | None = None
    finish_reason: str | None = None
    latency_seconds: float | None = None

    def __post_init__(self) -> None:
        mend(self, "text", "name", "call_id", "reasoning")

    @property
    def speaker(self) -> str:
        return self.name or self.role

    @property
    def full_text(self) -> str:
        """The text, followed by each call as `name(arguments)`."""
        if not self.calls:
            return self.text
        return "\n".join(filter(None, [self.text, *(f"{call.name}({call.arguments})" for call in self.calls)]))

    def to_openai(self) -> Json:
        """The message as a chat request carries it."""
        out: Json = {"role": self.role, "content": self.text}
        if media := self.parts and [dict(part.content) for part in self.parts if part.content]:
            out["content"] = [{"type": "text", "text": self.text}, *media] if self.text else media
        if self.role == "tool":
            out["tool_call_id"] = self.call_id
        elif self.name:
            out["name"] = self.name
        if self.calls:
            out["content"] = out["content"] or None
            out["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in self.calls
            ]
            if self.reasoning:
                out["reasoning_content"] = self.reasoning
        return out


def content_text(message: Mapping[str, Any]) -> str:
    """The text of a message in OpenAI chat form, whether its content is a string or parts."""
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)
