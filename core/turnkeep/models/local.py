"""A chat model that runs in this process, so that nothing leaves the machine."""

import json
import os
from typing import Self

from turnkeep.messages import Json
from turnkeep.models import loading
from turnkeep.models.chat_model import Call, ChatModel, ContextLengthError, in_background
from turnkeep.models.generator import Generator
from turnkeep.models.progress import Status
from turnkeep.models.template import chat_template
from turnkeep.settings import Settings

DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_CALL_START, _CALL_END = "<tool_call>", "</tool_call>"


class LocalModel(ChatModel):
    """Cheap to make: weights are loaded on first use, once for the process."""

    def __init__(self, name: str | None = None) -> None:
        self.name = (name or "").strip() or os.environ.get("TURNKEEP_LOCAL_MODEL") or DEFAULT_LOCAL_MODEL

    @property
    def window(self) -> int:
        return chat_template(self.name).window

    @property
    def status(self) -> Status:
        return loading.status(self.name)

    def start_loading(self) -> None:
        """Download and load it in the background. `status` tells how far it is, or why it failed."""
        if self.status.state in ("idle", "failed"):
            loading.report(Status("loading", self.name))
            in_background(lambda: loading.load(self.name, Generator))

    def sibling(self, name: str) -> Self:
        return type(self)(name)

    def fit(self, settings: Settings) -> Settings:
        return settings.change({"tokenizer": self.name, "window": min(settings.window, self.window)})

    def _produce(self, call: Call) -> None:
        template, tools = chat_template(self.name), call.request.get("tools") or []
        messages = call.request["messages"]
        if call.request.get("tool_choice") and not template.takes_tools:
            messages = [*messages, _asking_for(tools[0])]
        prompt = template.prompt(messages, tools)
        if len(prompt) >= template.window:
            raise ContextLengthError(f"The request has {len(prompt):,} tokens; {self.name} takes {template.window:,}.")
        text = _Text(call, watch=bool(tools) and template.takes_tools)
        limit = min(call.max_tokens, template.window - len(prompt))
        made = loading.load(self.name, Generator).generate(prompt, limit, call, template.decoder(text.add))
        calls = text.finish()
        reason = "length" if made.cut else "tool_calls" if calls else "stop"
        usage = {"prompt_tokens": len(prompt), "completion_tokens": made.tokens}
        call.emit(
            {
                "choices": [{"delta": {"tool_calls": calls}, "finish_reason": reason}],
                "usage": usage | {"prompt_tokens_details": {"cached_tokens": made.reused}},
            }
        )


class _Text:
    """Passes text on as it comes, but holds back calls, which models write as JSON between `<tool_call>` tags."""

    def __init__(self, call: Call, *, watch: bool) -> None:
        self._emit, self._watch, self._held = call.emit, watch, ""

    def add(self, text: str) -> None:
        self._held += text
        opening = (
            at for at in range(len(self._held)) if _CALL_START.startswith(self._held[at : at + len(_CALL_START)])
        )
        self._release(next(opening, len(self._held)) if self._watch else len(self._held))

    def finish(self) -> list[Json]:
        before, *written = self._held.split(_CALL_START)
        self._release(len(before))
        return [{"index": index, "function": _function(text)} for index, text in enumerate(written)]

    def _release(self, length: int) -> None:
        self._emit({"choices": [{"delta": {"content": self._held[:length]}}]})
        self._held = self._held[length:]


def _function(text: str) -> Json:
    text = text.partition(_CALL_END)[0].strip()
    try:
        call = json.loads(text)
        return {"name": call["name"], "arguments": call.get("arguments") or "{}"}
    except (ValueError, KeyError, TypeError):
        return {"name": "", "arguments": text}


def _asking_for(tool: Json) -> Json:
    schema = json.dumps(tool["function"].get("parameters", {}), ensure_ascii=False)
    return {"role": "user", "content": f"Answer with one JSON object and nothing else. Its schema: {schema}"}
