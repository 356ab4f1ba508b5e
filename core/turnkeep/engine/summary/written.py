"""A summary written by a chat model. Nothing that it says is kept unless the span supports it."""

import functools
import hashlib
import json
import tomllib
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from turnkeep.engine.moment import Moment
from turnkeep.engine.ports import Writer
from turnkeep.engine.state import State
from turnkeep.engine.summary.support import Claim, Evidence
from turnkeep.errors import ModelError
from turnkeep.facts import SUMMARY_FIELDS, Fact, SummaryField
from turnkeep.messages import Json, well_formed
from turnkeep.trace import Dropped

_ANSWER_SHARE, _CHUNK_SHARE = 0.25, 0.4
"""Of the writer's window. The rest is for the prompt, a retry, and its tokenizer counting more than ours."""
_LONGEST_ANSWER = 2000
_CLAIMS = TypeAdapter(list[Claim])


class Draft(NamedTuple):
    items: tuple[Fact, ...] = ()
    missing: tuple[Fact, ...] = ()
    """Required, and left out even after a retry."""
    rejected: tuple[Dropped, ...] = ()
    tokens: int = 0
    failure: str = ""
    """Why there is no usable summary."""


class _Outcome(BaseModel):
    """All that the model said about one span, as it is cached. A failure is kept too, so that a replay repeats it."""

    claims: list[tuple[SummaryField, Claim]] = []
    tokens: int = 0
    failure: str = ""


def summarise(ids: Sequence[int], musts: Sequence[Fact], state: State, moment: Moment) -> Draft:
    settings, messages = moment.settings, moment.transcript.messages
    span = [(id, messages[id].speaker, messages[id].full_text) for id in ids]
    key = hashlib.sha256(json.dumps([span, settings.summary_model, settings.summary_temperature]).encode()).hexdigest()
    evidence = Evidence(ids, state, moment)
    if key in moment.answers:
        outcome = _Outcome.model_validate_json(moment.answers[key])
    elif moment.writer:
        outcome = _ask(moment.writer, span, musts, evidence, moment)
        moment.answers[key] = outcome.model_dump_json()
    else:
        return Draft(failure="No model summary of this span is cached, and a replay calls no model.")
    items, rejected = evidence.judge(outcome.claims)
    failure = outcome.failure or ("" if items or not rejected else "Nothing in the model's summary had a source.")
    return Draft(items, tuple(fact for fact in musts if not holds(items, fact)), rejected, outcome.tokens, failure)


def holds(items: Sequence[Fact], fact: Fact) -> bool:
    """Whether an item from the same message has the statement's words, or all of its values."""
    needles = fact.values or (fact.text.rstrip(".!。！"),)
    return any(fact.sources[0] in item.sources and all(n in item.text for n in needles) for item in items)


@functools.cache
def _prompts() -> dict[str, str]:
    return tomllib.loads(resources.files(__package__).joinpath("prompts.toml").read_text("utf-8"))


def _ask(
    writer: Writer, span: list[tuple[int, str, str]], musts: Sequence[Fact], evidence: Evidence, moment: Moment
) -> _Outcome:
    outcome = _Outcome()
    for chunk in _chunks(span, int(writer.window * _CHUNK_SHARE), moment):
        text = "\n".join(json.dumps(line, ensure_ascii=False) for line in chunk)
        if failure := _call(writer, text, outcome, moment):
            return _Outcome(tokens=outcome.tokens, failure=failure)
        items = evidence.judge(outcome.claims)[0]
        due = [f for f in musts if any(line["id"] == f.sources[0] and f.text in line["text"] for line in chunk)]
        if missing := [fact.text for fact in due if not holds(items, fact)]:
            listed = moment.meter.tokenizer.clip("\n".join(missing), writer.window // 10)
            _call(writer, f"{text}\n\n{_prompts()['retry']}\n{listed}", outcome, moment)
    if not outcome.claims:
        outcome.failure = "The model's summary was empty."
    return outcome


def _call(writer: Writer, text: str, outcome: _Outcome, moment: Moment) -> str:
    """Add one answer's claims to the outcome, or return why there are none. An error's own text is never kept."""
    prompt, count = _prompts()["summarise"], moment.meter.tokenizer.count
    outcome.tokens += count(prompt) + count(text)
    try:
        answer = writer.write(
            [{"role": "system", "content": prompt}, {"role": "user", "content": text}],
            max_tokens=min(_LONGEST_ANSWER, int(writer.window * _ANSWER_SHARE)),
            temperature=moment.settings.summary_temperature,
        )
    except ModelError:
        return "The summariser failed or was cut off."
    answer = well_formed(answer)
    outcome.tokens += count(answer)
    try:
        fields = TypeAdapter(Json).validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
        for name in SUMMARY_FIELDS:
            given = fields.get(name) or []
            listed = [{"text": c} if isinstance(c, str) else c for c in (given if isinstance(given, list) else [given])]
            outcome.claims += [(name, claim) for claim in _CLAIMS.validate_python(listed)]
    except ValidationError:
        return "The model's answer was not the summary's JSON." if answer.strip() else "The model's summary was empty."
    return ""


def _chunks(span: list[tuple[int, str, str]], room: int, moment: Moment) -> Iterator[list[Json]]:
    chunk: list[Json] = []
    used = 0
    for id, speaker, whole in span:
        for text in _pieces(whole, max(16, room - 24), moment):
            line = {"id": id, "speaker": speaker, "text": text}
            size = moment.meter.tokenizer.count(json.dumps(line, ensure_ascii=False))
            if chunk and used + size > room:
                yield chunk
                chunk, used = [], 0
            chunk.append(line)
            used += size
    if chunk:
        yield chunk


def _pieces(text: str, room: int, moment: Moment) -> list[str]:
    """Halve a text, at a sentence's end or a space where there is one near, until each piece fits."""
    if len(text) < 2 or moment.meter.tokenizer.count(json.dumps(text, ensure_ascii=False)) <= room:
        return [text]
    half = len(text) // 2
    cut = next((at + 1 for gap in ("\n", ". ", "。", " ") if (at := text.rfind(gap, half // 2, half)) > 0), half)
    return _pieces(text[:cut], room, moment) + _pieces(text[cut:], room, moment)
