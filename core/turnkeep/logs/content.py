"""The content of a message: a string, or typed blocks.

Frameworks pass one vendor's blocks on inside their own messages, so all formats share this one vocabulary.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from turnkeep.logs.values import as_dict, as_text, as_word, dicts, first, kept
from turnkeep.messages import Json, Message, Part, ToolCall


@dataclass(slots=True)
class Content:
    texts: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.texts))

    @property
    def reasoning(self) -> str | None:
        return "\n\n".join(filter(None, self.thoughts)) or None


def read_content(value: Any) -> Content:
    content = Content()
    if isinstance(value, dict) and "type" not in value:
        value = value.get("parts", value)
    for block in value if isinstance(value, list) else [value]:
        if not isinstance(block, dict):
            content.texts.append(as_text(block))
        elif reader := _READERS.get(kind := _kind(block)):
            reader(block, content)
        elif kind:
            content.parts.append(Part(kept(kind)))
        else:
            content.texts.append(as_text(block))
    return content


def read_output(value: Any) -> Content:
    """What a tool returned: blocks, or data of its own, which may well have a `type` too."""
    blocks = value if isinstance(value, list) else [value]
    if any(map(_is_shown, blocks)) and all(_kind(as_dict(block)) for block in blocks):
        return read_content(kept(value))
    return Content([as_text(value)])


def read_call(call: Json) -> ToolCall:
    body = as_dict(first(call, "function", "custom")) or call
    arguments = first(body, "arguments", "args", "input", "parameters", "action", "operation")
    return ToolCall(
        as_word(first(call, "call_id", "toolCallId", "tool_call_id", "toolUseId", "id")),
        as_word(first(body, "name", "toolName", "tool_name")) or as_word(call.get("type")) or "tool",
        "{}" if arguments is None else as_text(arguments),
    )


def read_result(block: Json) -> Message:
    output = read_output(first(block, "content", "output", "result", "response"))
    return Message(
        "tool",
        output.text,
        name=as_word(first(block, "name", "toolName", "tool_name")) or None,
        call_id=as_word(first(block, "tool_use_id", "call_id", "toolCallId", "tool_call_id", "toolUseId", "id")),
        parts=tuple(output.parts),
        failed=bool(first(block, "is_error", "isError")) or block.get("status") == "error",
    )


def _kind(block: Json) -> str:
    """Gemini and Bedrock name a block by its one key, not by a `type`."""
    return as_word(block.get("type")) or next((key for key in block if key in _READERS and block[key] is not None), "")


def _is_shown(block: Any) -> bool:
    reader = _READERS.get(as_word(as_dict(block).get("type")))
    return reader is _image or (reader is _text and ("text" in block or "value" in block))


def _text(block: Json, content: Content) -> None:
    text = first(block, "text", "content", "refusal", "value")
    (content.thoughts if block.get("thought") else content.texts).append(as_text(as_dict(text).get("value", text)))


def _thought(block: Json, content: Content) -> None:
    pieces = [as_text(piece.get("text")) for key in ("summary", "content") for piece in dicts(block.get(key))]
    text = first(block, "thinking", "reasoning", "text", "content")
    if text := "\n\n".join(filter(None, pieces)) or (text if isinstance(text, str) else ""):
        content.thoughts.append(text)
    else:
        content.parts.append(Part("encrypted reasoning"))


def _image(block: Json, content: Content) -> None:
    source = as_dict(first(block, "image_url", "source", "inline_data", "inlineData")) or block
    media = as_word(first(source, "media_type", "mime_type", "mimeType", "mediaType")) or "image/png"
    if not media.startswith("image"):
        content.parts.append(Part(kept(media)))
        return
    url = as_word(first(source, "url", "image_url", "image", "uri"))
    if not url and (data := as_word(first(source, "data", "base64", "content"))):
        url = f"data:{media};base64,{data}"
    image = {"url": url} | ({"detail": detail} if (detail := as_word(source.get("detail"))) else {})
    content.parts.append(Part("image", kept({"type": "image_url", "image_url": image}) if url else None))


def _document(block: Json, content: Content) -> None:
    source = as_dict(block.get("source"))
    if source.get("type") == "text":
        content.texts.append(as_text(source.get("data")))
    else:
        content.parts.append(Part("document"))


def _inner(block: Json) -> Json:
    return block if as_word(block.get("type")) else as_dict(block[_kind(block)])


def _call(block: Json, content: Content) -> None:
    content.calls.append(read_call(_inner(block)))


def _result(block: Json, content: Content) -> None:
    content.results.append(read_result(_inner(block)))


_NAMES: dict[Callable[[Json, Content], None], str] = {
    _text: "text input_text output_text refusal",
    _thought: "thinking reasoning redacted_thinking",
    _image: "image_url image input_image image-url inline_data inlineData blob uri computer_screenshot",
    _document: "document",
    _call: "tool_use tool_call tool-call function_call functionCall toolUse",
    _result: "tool_result tool_call_response tool-result function_response functionResponse toolResult",
}
_READERS = {name: reader for reader, names in _NAMES.items() for name in names.split()}
