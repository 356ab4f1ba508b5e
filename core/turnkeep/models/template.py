"""A Hugging Face model's vocabulary and chat template, read without torch."""

import functools
import json
import math
import re
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

from turnkeep.errors import ModelError
from turnkeep.messages import Json, content_text, well_formed
from turnkeep.models.files import tokenizer_folder
from turnkeep.tokens import Tokenizer

_DEFAULT_WINDOW = 2048


class ChatTemplate:
    def __init__(self, name: str, folder: Path) -> None:
        import tokenizers

        if not (folder / "tokenizer.json").is_file():
            raise ModelError(f"{name} has no tokenizer.json, so its tokens cannot be counted.")
        try:
            self.vocabulary = tokenizers.Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
            config, model = _read_json(folder / "tokenizer_config.json"), _read_json(folder / "config.json")
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot read the tokenizer of {name}: {error}.") from None
        self.vocabulary.no_truncation()
        self.vocabulary.no_padding()
        self.name = name
        self.window: int = model.get("text_config", model).get("max_position_embeddings") or _DEFAULT_WINDOW
        self._source = _template_source(folder, config)
        self.takes_tools = bool(re.search(r"\btools\b", self._source))
        self._named = {
            key: value["content"] if isinstance(value, dict) else value
            for key, value in config.items()
            if key.endswith("_token") and isinstance(value, str | dict)
        }
        special = [token.content for token in self.vocabulary.get_added_tokens_decoder().values() if token.special]
        self._special = re.compile("|".join(map(re.escape, special)) or "(?!)")

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        """Its framing is measured, by rendering two short conversations."""
        if not self._source:
            return Tokenizer(self.name, self.count)
        user, assistant = {"role": "user", "content": "a"}, {"role": "assistant", "content": "a"}
        one, three = len(self.prompt([user])), len(self.prompt([user, assistant, user]))
        own = self.count("user") + self.count("a")
        per_message = math.ceil((three - one - own - self.count("assistant") - self.count("a")) / 2)
        return Tokenizer(self.name, self.count, per_message, per_request=one - own - per_message)

    def count(self, text: str) -> int:
        return len(self.vocabulary.encode_batch_fast([self._as_text(text)], add_special_tokens=False)[0])

    def prompt(self, messages: Sequence[Json], tools: Sequence[Json] = ()) -> list[int]:
        """The tokens of a request in OpenAI chat form, up to where the reply starts."""
        import jinja2

        if not self._source:
            raise ModelError(f"{self.name} has no chat template. Choose a chat or instruct model.")
        try:
            text = self._compiled.render(
                messages=[self._message(message) for message in messages],
                tools=list(tools) or None,
                add_generation_prompt=True,
                enable_thinking=False,
                **self._named,
            )
        except (jinja2.TemplateError, TypeError, ValueError) as error:
            raise ModelError(f"The chat template of {self.name} refused the request: {error}") from None
        return list(self.vocabulary.encode(text, add_special_tokens=False).ids)

    def decoder(self, on_text: Callable[[str], None]) -> Callable[[int], None]:
        """Takes a reply token by token, and hands on text once its characters are whole."""
        from tokenizers.decoders import DecodeStream

        stream = DecodeStream(skip_special_tokens=True)
        return lambda token: on_text(stream.step(self.vocabulary, token) or "")

    def _as_text(self, text: str) -> str:
        """Break up the model's special tokens with a zero-width space, so that a message cannot end or forge a turn."""
        return self._special.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", well_formed(text))

    def _message(self, message: Json) -> Json:
        text = self._as_text(content_text(message))
        calls = [
            (self._as_text(call["function"]["name"]), self._as_text(call["function"]["arguments"]))
            for call in message.get("tool_calls") or ()
        ]
        if self.takes_tools:
            made = [{"type": "function", "function": {"name": name, "arguments": _parsed(raw)}} for name, raw in calls]
            return {"role": message["role"], "content": text, **({"tool_calls": made} if made else {})}
        if message["role"] == "tool":
            return {"role": "user", "content": f"Result: {text}"}
        lines = [text, *(f"{name}({arguments})" for name, arguments in calls)]
        return {"role": message["role"], "content": "\n".join(filter(None, lines))}

    @functools.cached_property
    def _compiled(self) -> Any:
        """In the environment that transformers gives templates, whose own renderer would import torch."""
        from jinja2 import TemplateError
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        def refuse(message: str) -> NoReturn:
            raise TemplateError(message)

        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = functools.partial(json.dumps, ensure_ascii=False)
        source = re.sub(r"{%-?\s*(end)?generation\s*-?%}", "", self._source)
        return jinja.from_string(source, globals={"raise_exception": refuse, "strftime_now": _today})


@functools.cache
def chat_template(name: str) -> ChatTemplate:
    return ChatTemplate(name, tokenizer_folder(name, lambda _: None))


def _today(pattern: str) -> str:
    return date.today().strftime(pattern)


def _parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except ValueError:
        return {"input": arguments}


def _read_json(path: Path) -> Json:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _template_source(folder: Path, config: Json) -> str:
    if (path := folder / "chat_template.jinja").is_file():
        return path.read_text("utf-8")
    source = config.get("chat_template") or ""
    return source if isinstance(source, str) else str(source[0]["template"])
