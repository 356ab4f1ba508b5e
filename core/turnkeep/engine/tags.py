"""The tags around injected sections. Text from a conversation or a document cannot close or forge one."""

import re
from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

Tag: TypeAlias = Literal["memory", "summary", "retrieved", "knowledge", "reminder", "notes"]

_OWN_TAG = re.compile(rf"<(?=\s*+/?\s*+(?:{'|'.join(get_args(Tag))})(?![\w-]))", re.IGNORECASE)


def escape(text: str) -> str:
    return _OWN_TAG.sub("&lt;", text) if "<" in text else text


def opening(tag: Tag, label: str = "") -> str:
    """The first line of a block. `label` is the engine's own wording, never a user's."""
    return f"<{tag}>\n{label}\n" if label else f"<{tag}>\n"


def closing(tag: Tag) -> str:
    return f"</{tag}>\n"


def line(text: str) -> str:
    """One line of a block. Both bundled vocabularies split after a newline, so the counts of such lines add up."""
    return escape(text.strip()) + "\n"


def block(tag: Tag, texts: Iterable[str], label: str = "") -> str:
    return opening(tag, label) + "".join(map(line, texts)) + closing(tag)
