"""The rules of a live turn: what counts as a retry, what a model classes, and what is logged."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import fields

from turnkeep.engine import Engine
from turnkeep.engine.ports import Writer
from turnkeep.entries import Command, Entry, Recorded, Setup
from turnkeep.errors import InputError, TurnkeepError
from turnkeep.messages import Message
from turnkeep.settings import Settings
from turnkeep.trace import Trace

_logger = logging.getLogger("turnkeep.turns")
_MOST_CLASSED = 4
"""Messages per turn. Only the first live turn of an imported log has more that are new."""


def latest_first(entries: Sequence[Entry]) -> Iterator[Message]:
    return (entry for entry in reversed(entries) if isinstance(entry, Message))


def awaits_reply(entries: Sequence[Entry]) -> bool:
    return next((message.role for message in latest_first(entries)), None) in ("user", "tool")


def unseen(messages: list[Message], entries: Sequence[Entry]) -> list[Message]:
    """None of them when they repeat the unanswered end of the log, which makes the call a retry."""
    tail = itertools.islice(latest_first(entries), len(messages))
    retry = awaits_reply(entries) and [*map(_content, tail)] == [*map(_content, reversed(messages))]
    return [] if retry else messages


def _content(message: Message) -> tuple[object, ...]:
    return message.role, message.name, message.text, message.call_id, message.calls, message.parts


def check_results(messages: Sequence[Message], entries: Sequence[Entry]) -> None:
    """Refuse a tool result that answers no open call, since no request could ever carry it."""
    if all(message.role != "tool" for message in messages):
        return
    earlier = list(itertools.takewhile(lambda message: message.role != "user", latest_first(entries)))
    waiting: list[str] = []
    for number, message in enumerate([*reversed(earlier), *messages]):
        waiting = [] if message.role == "user" else [*waiting, *(call.id for call in message.calls)]
        if message.role != "tool":
            continue
        if answered := [id for id in waiting if message.call_id in (id, None, "")]:
            waiting.remove(answered[0])
        elif number >= len(earlier):
            raise InputError(f"No tool call {message.call_id!r} is waiting for a result. Record the reply first.")


def setup_changes(setup: Setup, entries: Sequence[Entry]) -> list[Setup]:
    """The setup without the fields that already have these values, or nothing if all do."""
    changed = {field.name: value for field in fields(setup) if (value := getattr(setup, field.name)) is not None}
    unsettled = set(changed)
    for entry in reversed(entries):
        if not unsettled:
            break
        if isinstance(entry, Message) and entry.role == "system":
            unsettled.discard("system")
        elif isinstance(entry, Setup):
            for name in [name for name in unsettled if getattr(entry, name) is not None]:
                unsettled.remove(name)
                if getattr(entry, name) == changed[name]:
                    del changed[name]
    return [Setup(**changed)] if changed else []


def model_classes(engine: Engine, writer: Writer, settings: Settings) -> list[Command]:
    """Ask a chat model for the class of each message since the last request, unless someone has set it."""
    from turnkeep.engine.reading.model import classify_with

    since = list(itertools.takewhile(lambda entry: not isinstance(entry, Recorded), reversed(engine.entries)))
    classed = {entry.message for entry in since if isinstance(entry, Command) and entry.kind == "set_class"}
    messages = engine.transcript.messages
    new = min(_MOST_CLASSED, sum(isinstance(entry, Message) for entry in since))
    commands = []
    for id in range(len(messages) - new, len(messages)):
        wanted = id not in classed and messages[id].role in ("user", "assistant") and messages[id].text
        if wanted and (grade := classify_with(writer, messages[id], settings)):
            commands.append(Command("set_class", grade, "model", id))
    return commands


def drift(reply: Message, trace: Trace) -> list[Command]:
    """An answer that cites no chunk, or one that was not sent, makes the next turn repeat the rules."""
    sources = trace.knowledge.sources
    if not sources or reply.calls or reply.finish_reason == "stopped" or not reply.text.strip():
        return []
    from turnkeep.engine.search.citations import check_citations

    return [] if check_citations(reply.text, sources).ok else [Command("drift")]


def cause_of(failure: str | BaseException) -> str:
    """Another library's error may quote a key, so only its kind is kept."""
    if isinstance(failure, str | TurnkeepError):
        return str(failure)
    status = getattr(failure, "status_code", None)
    return type(failure).__name__ + (f" (HTTP {status})" if isinstance(status, int) else "")


def log_turn(session: str, trace: Trace) -> None:
    """One record for each turn, with its numbers in the attribute `turnkeep`. It never holds message text."""
    if not _logger.isEnabledFor(logging.INFO):
        return
    kinds = {event.kind for event in trace.events}
    numbers = {
        "session": session,
        "turn": trace.turn,
        "mode": trace.mode,
        "tokens": dict(trace.budget.used),
        "total": trace.budget.total,
        "compressed": "compressed" in kinds,
        "switched": "switched" in kinds,
    }
    _logger.info(" ".join(f"{name}=%({name})r" for name in numbers), numbers, extra={"turnkeep": numbers})
