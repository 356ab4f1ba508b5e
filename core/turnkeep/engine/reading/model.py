"""Asking a chat model for a message's class, by function calling."""

import tomllib
from importlib import resources

from pydantic import BaseModel, Field, ValidationError

from turnkeep.engine.ports import Writer
from turnkeep.errors import ModelError
from turnkeep.facts import Grade
from turnkeep.messages import Message
from turnkeep.settings import Settings
from turnkeep.tokens import load_tokenizer

_ANSWER_TOKENS = 40
_MOST_TOKENS = 1000


class _Call(BaseModel):
    grade: Grade = Field(alias="class")


def classify_with(writer: Writer, message: Message, settings: Settings) -> Grade | None:
    """None where the local rules should decide: tool results, empty messages, and any failure of the model."""
    if message.role not in ("user", "assistant") or not message.text.strip():
        return None
    asked = tomllib.loads(resources.files(__package__).joinpath("prompts.toml").read_text("utf-8"))["classify"]
    text = load_tokenizer("o200k_base").clip(message.text, min(_MOST_TOKENS, writer.window // 4))
    messages = [{"role": "system", "content": asked["prompt"]}, {"role": "user", "content": f"{message.role}: {text}"}]
    try:
        answer = writer.write(
            messages, max_tokens=_ANSWER_TOKENS, temperature=settings.summary_temperature, tool=asked["tool"]
        )
        return _Call.model_validate_json(answer).grade
    except (ModelError, ValidationError):
        return None
