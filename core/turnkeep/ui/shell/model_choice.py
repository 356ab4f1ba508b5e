"""Who answers in the chat. The choice is remembered in the data folder; a typed key stays in this tab's memory."""

import contextlib
from pathlib import Path
from typing import Literal

import streamlit as st
from pydantic import BaseModel, Field, ValidationError

from turnkeep import models
from turnkeep.errors import InputError, StoreError
from turnkeep.models.address import read_base_url
from turnkeep.store import data_folder
from turnkeep.ui import safe
from turnkeep.ui.shell import failures
from turnkeep.ui.shell.dialogs import dialog

_KINDS = {"local": "Local model", "endpoint": "Endpoint", "none": "Context only"}


class ModelChoice(BaseModel):
    kind: Literal["local", "endpoint", "none"] = "local"
    local: str = ""
    """A name or folder; empty for the default."""
    base_url: str = ""
    name: str = ""
    key: str = Field(default="", exclude=True, repr=False)

    @classmethod
    def remembered(cls) -> "ModelChoice":
        with contextlib.suppress(OSError, ValidationError):
            return cls.model_validate_json(_file().read_bytes())
        return cls()

    def remember(self) -> None:
        try:
            _file().touch(mode=0o600)
            _file().write_text(self.model_dump_json(), "utf-8")
        except OSError as error:
            raise StoreError(f"The model is chosen for this tab, but was not saved: {error.strerror}.") from None

    def chat(self) -> models.ChatModel | None:
        """None for "context only"."""
        if self.kind == "local":
            return models.LocalModel(self.local or None)
        if self.kind == "none":
            return None
        if not (self.base_url and self.name):
            raise InputError("The endpoint needs a base URL and a model. Set them beside Model, in the sidebar.")
        return models.Endpoint(self.base_url, self.name, self.key or None)

    @property
    def line(self) -> str:
        if self.kind == "local":
            name = models.LocalModel(self.local or None).name.rpartition("/")[2]
            return f"{name}, on this machine." + ("" if self.local else " It is small, and weak in Chinese.")
        if self.kind == "none":
            return "Builds the request and asks no model."
        if self.base_url and self.name:
            return f"Messages go to {self.name} at {read_base_url(self.base_url).netloc}."
        return "Set its base URL and model."


def model_box(choice: ModelChoice) -> None:
    if st.session_state.get("model-kind") != choice.kind:
        st.session_state["model-kind"] = choice.kind
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        st.selectbox("Model", _KINDS, format_func=_KINDS.__getitem__, key="model-kind", on_change=_chose, args=[choice])
        asked = st.button("Set up", disabled=choice.kind == "none")
    if asked or st.session_state.pop("model-incomplete", False):
        _dialog(choice)
    st.caption(safe.markdown(choice.line))


def _file() -> Path:
    return data_folder() / "model.json"


@failures.callback
def _chose(choice: ModelChoice) -> None:
    choice.kind = st.session_state["model-kind"]
    st.session_state["model-incomplete"] = choice.kind == "endpoint" and not choice.base_url
    choice.remember()


@dialog("Model")
def _dialog(choice: ModelChoice) -> None:
    with st.form("model", border=False):
        if choice.kind == "local":
            local = st.text_input("Name or folder", choice.local, placeholder=models.LocalModel().name)
            st.caption("A Hugging Face chat model. It is downloaded on first use, and no text leaves this machine.")
        else:
            base_url = st.text_input("Base URL", choice.base_url, placeholder="http://localhost:11434/v1")
            name = st.text_input("Model name", choice.name, placeholder="llama3.2")
            key = st.text_input("Key", type="password", autocomplete="off", placeholder="Kept" if choice.key else "")
            st.caption(
                "Any OpenAI-compatible server. A typed key stays in this tab and is never stored. Without one, the "
                "key is `OPENAI_API_KEY` for OpenAI and `TURNKEEP_API_KEY` for other servers."
            )
        if not st.form_submit_button("Use this model", type="primary"):
            return
    if choice.kind == "local":
        choice.local = local.strip()
    else:
        base_url = read_base_url(base_url).geturl()
        # A key that was typed for one server never goes to another.
        choice.key = key.strip() or (choice.key if base_url == choice.base_url else "")
        choice.base_url, choice.name = base_url, name.strip()
    choice.remember()
    st.rerun()
