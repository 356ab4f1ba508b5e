"""What applications hand to a session, as messages: text, dicts, and the objects of the openai SDK and LangChain."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Protocol, TypeAlias

from turnkeep.entries import Document, Setup
from turnkeep.errors import InputError, ModelError
from turnkeep.logs.limits import MESSAGE_CHARACTERS
from turnkeep.logs.openai_chat import read_messages, read_reply
from turnkeep.messages import Json, Message, Role, Usage, well_formed
from turnkeep.streams import StreamedReply


class Model(Protocol):
    """A pydantic object, as the messages of the openai SDK and of LangChain are."""

    def model_dump(self) -> Json: ...


Given: TypeAlias = str | Message | Mapping[str, Any] | Model


def messages_from(given: Given | Sequence[Given], role: Role = "user") -> list[Message]:
    """Plain text is taken to have this role."""
    if isinstance(given, str):
        return [Message(role, given)]
    if isinstance(given, Message):
        return [given]
    if isinstance(given, list | tuple):
        return [message for each in given for message in messages_from(each, role)]
    if hasattr(given, "additional_kwargs"):
        return [_from_langchain(given)]
    return read_messages([_as_dict(given)])


def checked(messages: list[Message]) -> list[Message]:
    """Messages that a turn can start from."""
    for message in messages:
        if len(message.text) > MESSAGE_CHARACTERS:
            raise InputError(f"The message is longer than the limit of {MESSAGE_CHARACTERS:,} characters.")
        if message.role == "user" and not message.parts and not message.text.strip():
            raise InputError("The message is empty.")
    return messages


def reply_from(response: Given | StreamedReply) -> Message:
    if isinstance(response, StreamedReply):
        if not response.finish_reason:
            raise ModelError("The stream ended before the reply was finished.")
        return response.message()
    if hasattr(response, "choices"):
        response = _as_dict(response)
    if isinstance(response, Mapping) and "choices" in response:
        if not (reply := read_reply(dict(response))):
            raise ModelError("The response holds no reply.")
        return replace(reply, time=None)  # The provider's clock and zone are not those of the other messages.
    reply = messages_from(response, "assistant")[-1]
    if reply.role != "assistant":
        raise InputError(f"`record` takes the model's reply, and this is a {reply.role} message. Give it to `prepare`.")
    return reply


def timed(message: Message) -> Message:
    """Times are local, so that "yesterday" means the user's yesterday."""
    if message.time and message.time.tzinfo:
        return message
    return replace(message, time=(message.time or datetime.now()).astimezone())


def setup_from(
    system: str | None,
    tools: Iterable[Mapping[str, Any]] | None,
    examples: Sequence[Given] | None,
    documents: Iterable[Document] | None,
    shared: Iterable[str] | None,
) -> Setup:
    definitions = None if tools is None else tuple(copy.deepcopy(_as_dict(tool)) for tool in tools)
    for number, tool in enumerate(definitions or (), 1):
        if not isinstance(function := tool.get("function"), dict) or not isinstance(function.get("name"), str):
            raise InputError(f'Tool {number} is not in OpenAI chat form: {{"type": "function", "function": {{"name"…')
    return Setup(
        system=system,
        tools=definitions,
        examples=None if examples is None else tuple(messages_from(list(examples))),
        documents=None if documents is None else tuple(documents),
        shared=None if shared is None else tuple(map(well_formed, [shared] if isinstance(shared, str) else shared)),
    )


def _as_dict(given: Any) -> Json:
    if isinstance(given, Mapping):
        return dict(given)
    if not hasattr(given, "model_dump"):
        hint = " Feed a stream's chunks to a StreamedReply." if hasattr(given, "response") else ""
        raise InputError(f"Expected text, a dict, or an openai or LangChain object, not {type(given).__name__}.{hint}")
    return dict(given.model_dump(warnings=False))


def _from_langchain(given: Any) -> Message:
    from langchain_core.messages import convert_to_openai_messages

    converted: Any = convert_to_openai_messages([given], text_format="string")[-1]
    finish_reason = given.response_metadata.get("finish_reason")
    message = read_messages([{**converted, "status": getattr(given, "status", None), "finish_reason": finish_reason}])[
        -1
    ]
    if not (used := getattr(given, "usage_metadata", None)):
        return message
    cached = used.get("input_token_details", {}).get("cache_read") or 0
    return replace(message, usage=Usage(used["input_tokens"], used["output_tokens"], cached))
