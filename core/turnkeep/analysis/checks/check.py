"""A check: what one request must hold or must not, or a limit on a whole session."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_serializer, field_validator, model_validator

from turnkeep.analysis.cost import money
from turnkeep.analysis.matching import fold
from turnkeep.messages import Json, well_formed


class Check(BaseModel):
    """With neither `turn` nor `ask`, text is looked for in the last turn, and `max_tokens` holds for every turn."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str = ""
    turn: int | None = Field(default=None, ge=1, strict=True)
    ask: str | None = None
    """A new user message, asked on its own after the log."""
    holds: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    beyond_question: bool = False
    """A copy in the question itself does not count."""
    max_tokens: int | None = Field(default=None, ge=1, strict=True)
    max_cost: float | None = Field(default=None, ge=0, strict=True)
    """Dollars for the whole session, with provider caching."""
    min_reuse: float | None = Field(default=None, ge=0, le=1, strict=True)
    """The share of the session's tokens that repeat the start of the request before."""

    @field_validator("holds", "lacks", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        texts = value if isinstance(value, list | tuple) else [value]
        return [_text(text) for text in texts]

    @field_validator("ask", mode="before")
    @classmethod
    def _question(cls, value: Any) -> Any:
        return value if value is None else _text(value)

    @field_serializer("holds", "lacks")
    def _one_as_text(self, texts: tuple[str, ...]) -> str | list[str]:
        return texts[0] if len(texts) == 1 else list(texts)

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if self.turn and self.ask:
            raise ValueError("it has both turn and ask, and can have only one")
        if not self._demands():
            raise ValueError("it needs one of holds, lacks, max_tokens, max_cost and min_reuse")
        return self

    @property
    def is_limit(self) -> bool:
        return not (self.holds or self.lacks)

    @property
    def title(self) -> str:
        """Its name or, without one, what it demands."""
        if self.name:
            return self.name
        when = f"Asked “{self.ask}”, the request" if self.ask else f"Turn {self.turn}" if self.turn else "The last turn"
        whole = self.is_limit and not (self.ask or self.turn)
        return f"{'The session' if whole else when} {' and '.join(self._demands())}"

    @property
    def label(self) -> str:
        """For a narrow list, where the end may be cut: the text comes first."""
        if self.name or self.is_limit:
            return self.name or ", ".join(self._demands()).capitalize()
        texts = ", ".join([*self.holds, *(f"not {text}" for text in self.lacks)])
        return f"{texts}, {'when asked' if self.ask else f'at turn {self.turn}' if self.turn else 'at the last turn'}"

    def to_json(self) -> Json:
        values = self.model_dump(mode="json", exclude_defaults=True)
        return {key: value for key, value in values.items() if value != []}

    def _demands(self) -> list[str]:
        texts = (("holds", self.holds), ("lacks", self.lacks))
        demands = [f"{verb} “{'”, “'.join(each)}”" for verb, each in texts if each]
        if self.max_tokens is not None:
            demands.append(f"sends at most {self.max_tokens:,} tokens a request")
        if self.max_cost is not None:
            demands.append(f"costs at most {money(self.max_cost)}")
        if self.min_reuse is not None:
            demands.append(f"reuses at least {self.min_reuse:.0%} as prefix")
        return demands


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} is not text: put it in quotes")
    if not fold(value):
        raise ValueError("the text is empty")
    return well_formed(value)
