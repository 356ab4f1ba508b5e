"""Dialogs that change the assistant or its log: prompt, examples and tools; a tool call by hand; a sample restored."""

import json
from typing import Any

import streamlit as st

from turnkeep import chat
from turnkeep.chat.tools import name_of
from turnkeep.errors import InputError
from turnkeep.ui import safe, shell
from turnkeep.ui.debugger import live
from turnkeep.ui.shell import Workspace, notices

_EXAMPLES = '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello!"}]'
_TOOLS = '[{"type": "function", "function": {"name": "get_weather", "parameters": {"type": "object"}}}]'


@shell.dialog("System prompt, examples and tools", width="medium")
def assistant(work: Workspace) -> None:
    session, now = work.session, work.replay.upcoming().application
    own = [tool for tool in now.tools if tool not in chat.DEMO_TOOLS]
    with st.form("assistant", border=False):
        system = st.text_area("System prompt", now.system, height=150)
        written = _written([example.to_openai() for example in now.examples])
        examples = st.text_area("Examples", written, placeholder=_EXAMPLES, help="Messages in OpenAI chat form.")
        tools = st.text_area("Tool definitions", _written(own), placeholder=_TOOLS, help="In OpenAI chat form.")
        demo = st.toggle("Demo tools: a calculator and a look-up in sample data", chat.demo_tools_on(session))
        st.caption("Changes apply from the next turn. Earlier turns keep what they had.")
        if not st.form_submit_button("Save", type="primary"):
            return
    session.configure(
        system=None if system == now.system else system,
        examples=None if examples == written else _read(examples, "examples"),
        tools=None if tools == _written(own) else _read(tools, "tool definitions"),
    )
    if demo != chat.demo_tools_on(session):
        chat.set_demo_tools(session, demo)
    notices.say("Saved. It applies from the next turn.")
    st.rerun()


def _written(values: list[Any]) -> str:
    return json.dumps(values, indent=2, ensure_ascii=False) if values else ""


def _read(text: str, name: str) -> list[Any]:
    try:
        values = json.loads(text.strip() or "[]")
    except (ValueError, RecursionError) as error:
        raise InputError(f"The {name} are not valid JSON: {error}.") from None
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise InputError(f"The {name} must be a JSON list of objects.")
    return values


@shell.dialog("Add a tool call")
def tool_call(work: Workspace) -> None:
    names = dict.fromkeys([*chat.EXAMPLE_ARGUMENTS, *map(name_of, work.replay.upcoming().application.tools)])
    name = st.selectbox("Tool", names, accept_new_options=True) or ""
    with st.form("call", border=False):
        arguments = st.text_area("Arguments", chat.EXAMPLE_ARGUMENTS.get(name, "{}"), height=80)
        runs = name in chat.EXAMPLE_ARGUMENTS
        result = st.text_area("Result", placeholder="Leave it empty to run the tool." if runs else "", height=80)
        if st.form_submit_button("Add the call and go on", type="primary"):
            chat.add_call(work.session, name, arguments, result or None)
            live.send(work, None)
            st.rerun()


@shell.dialog("The tool's result")
def tool_result(work: Workspace) -> None:
    for call in chat.unanswered_calls(work.session)[:1]:
        st.caption(safe.markdown(safe.shorten(f"{call.name}({call.arguments})", 300)))
        with st.form("result", border=False):
            text, failed = st.text_area("Result"), st.toggle("The call failed")
            if st.form_submit_button("Add the result and go on", type="primary"):
                work.session.add_result(call.id, text, failed=failed)
                if not chat.unanswered_calls(work.session):
                    live.send(work, None)
                st.rerun()


@shell.dialog("Restore this sample")
def restore(work: Workspace) -> None:
    st.write("The messages, commands and checks that were added to it are deleted. Its forks stay.")
    if (sample := work.sample) and st.button("Restore", type="primary"):
        work.sessions.delete(work.session.id)
        work.close()
        work.open_sample(sample.name)
        st.rerun()


def share(work: Workspace) -> None:
    from turnkeep.ui.share import share_dialog

    share_dialog({work.label: work.run}, work.session.title, work.turn)
