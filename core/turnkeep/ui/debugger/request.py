"""Below the panels: the exact request by section, its difference from the turn before, and a copy as JSON."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple, get_args

import streamlit as st

from turnkeep.analysis.matching import message_text
from turnkeep.engine.tags import Tag
from turnkeep.messages import Json
from turnkeep.trace import Section, Trace
from turnkeep.ui import view
from turnkeep.ui.debugger.scene import Scene
from turnkeep.ui.difference import request_difference

_BLOCK = re.compile(rf"(<({'|'.join(get_args(Tag))})>\n.*?</\2>\n)", re.DOTALL)
_SECTION_OF_TAG = {"reminder": "task", "notes": "scratch"}
_VIEWS = ("By section", "Changes since the turn before", "JSON")


class Piece(NamedTuple):
    section: str
    role: str
    text: str


def show(scene: Scene) -> None:
    chosen = st.segmented_control("View", _VIEWS, default=_VIEWS[0], required=True, label_visibility="collapsed")
    if chosen == _VIEWS[0]:
        pieces = list(_pieces(scene.request, scene.trace))
        html = view.render("debugger/templates/request.html", pieces=pieces, used=scene.trace.budget.used)
        view.show(html, key="request-view")
    elif chosen == _VIEWS[1]:
        before = scene.run.turn(scene.turn - 1).request if scene.turn > 1 else {"messages": []}
        view.show(request_difference(before, scene.request), key="request-view")
    else:
        text = json.dumps(scene.request, indent=2, ensure_ascii=False)
        st.download_button("Download", text, f"turn-{scene.turn}.json", "application/json", on_click="ignore")
        st.code(text, language=None, wrap_lines=True)


def _pieces(request: Json, trace: Trace) -> Iterator[Piece]:
    for tool in request.get("tools") or ():
        yield Piece("tools", "tool", json.dumps(tool, ensure_ascii=False))
    for message, section in zip(request["messages"], _sections(request["messages"], trace), strict=True):
        text = message_text(message)
        while not trace.inferred and (block := _BLOCK.match(text)):
            yield Piece(_SECTION_OF_TAG.get(block[2], block[2]), message["role"], block[1].rstrip())
            text = text[block.end() :]
        parts = message["content"] if isinstance(message.get("content"), list) else ()
        attached = "".join(f"\n[{part.get('type')}]" for part in parts if "text" not in part)
        yield Piece(section, message["role"], text + attached)


def _sections(messages: list[Json], trace: Trace) -> Iterator[Section]:
    task = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=None)
    history = len(messages) - len(trace.slots) if trace.budget.used["examples"] else 0
    for at, message in enumerate(messages):
        if message["role"] in ("system", "developer"):
            yield "system"
        elif message["role"] == "tool" or message.get("tool_calls"):
            yield "scratch"
        else:
            yield "task" if at == task else "examples" if at < history else "recent"
