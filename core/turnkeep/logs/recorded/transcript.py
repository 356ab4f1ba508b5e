"""From recorded calls to transcripts, in which each message appears once and each request follows its cause."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

from turnkeep.entries import Entry, Failure, Recorded
from turnkeep.errors import InputError
from turnkeep.logs.align import History, fingerprint
from turnkeep.logs.collector import Collector
from turnkeep.logs.found import Found
from turnkeep.logs.recorded.calls import Call, Span, read_span
from turnkeep.logs.recorded.threads import Turn, threads
from turnkeep.logs.values import as_dict, as_text, as_word, decoded
from turnkeep.messages import Message, well_formed

_KEY = re.compile(r"\bsk-[\w*-]{8,}|\bAIza[\w-]{20,}|Bearer \S+")
"""A provider may quote the key in its error."""
_LABEL = 10
"""Characters that open an injected message, by which the next of its kind is known."""


def find(format: str, spans: list[Span], left_out: Counter[str]) -> list[Found]:
    if all(span.start for span in spans):
        spans = sorted(spans, key=lambda span: span.start.timestamp() if span.start else 0)
    runs: dict[str, list[Span]] = {}
    for span in spans:
        if span.tool:
            runs.setdefault(span.trace, []).append(span)
    calls = _calls([span for span in spans if not span.tool], left_out)
    paths = threads(calls)
    left_out["calls logged without their input"] += sum(len(path) for path in paths if not path[0].call.sent)
    paths = [path for path in paths if path[0].call.sent]
    if not paths:
        raise InputError(f"This {format} file holds no model call with its input. Turn on the capture of content.")
    return [Found(format, _title(path), _size(path), partial(_read, format, path, runs, left_out)) for path in paths]


def _calls(spans: list[Span], left_out: Counter[str]) -> list[Call]:
    wrappers = {(span.trace, span.parent) for span in spans if span.parent and span.input}
    calls: list[Call] = []
    by_response: dict[str, Call] = {}
    for number, span in enumerate(spans, 1):
        if (span.trace, span.id) in wrappers:
            left_out["spans around other calls"] += 1
            continue
        try:
            call = read_span(span, left_out)
        except InputError as error:
            raise InputError(f"Call {number:,}: {error}") from None
        request, response = as_dict(decoded(span.input)), as_dict(decoded(span.output))
        if previous := by_response.get(as_word((response | request).get("previous_response_id"))):
            call.sent = _with_stored_history(call, previous)
        if id := as_word(response.get("id")):
            by_response[id] = call
        calls.append(call)
    return calls


def _with_stored_history(call: Call, previous: Call) -> list[Message]:
    """With `previous_response_id`, the provider puts the earlier messages between the instructions and the input."""
    lead = 1 if call.sent and call.sent[0].role == "system" else 0
    stored = [message for message in [*previous.sent, previous.reply] if message and message.role != "system"]
    return [*call.sent[:lead], *stored, *call.sent[lead:]]


def _title(path: list[Turn]) -> str:
    return next((message.text for message in path[0].call.sent if message.role == "user" and message.text), "")


def _size(path: list[Turn]) -> int:
    return max(len(path[-1].call.sent) + bool(path[-1].call.reply), len(path[0].call.sent) + 2 * len(path) - 1)


def _read(format: str, path: list[Turn], runs: dict[str, list[Span]], left_out: Counter[str], out: Collector) -> None:
    out.left_out.update(left_out)
    history = History()
    labels: set[str] = set()
    for turn, following in zip(path, [*path[1:], None], strict=True):
        call = turn.call
        entries: list[Entry] = []
        if call.sent:
            *entries, recorded = history.entries_for(call.request(), format, call.sent)
            entries = _as_spoken(entries, following.call if following else None, labels)
            entries = [_timed(entry, turn) for entry in entries]
            for attempt in turn.attempts:
                entries += [Recorded(attempt.request(), format), _failure(attempt)] if attempt.span.error else []
                out.left_out["replies that were asked for again"] += not attempt.span.error
            entries.append(recorded)
        elif turn.parent:
            entries += _results(turn.parent.call, call, runs.get(call.span.trace, []))
        entries += [call.reply] if call.reply else [_failure(call)] if call.span.error else []
        history.extend(entries)
        out.add(*entries)


def _failure(call: Call) -> Failure:
    return Failure(well_formed(_KEY.sub("[key]", call.span.error)))


def _timed(entry: Entry, turn: Turn) -> Entry:
    start = (turn.attempts[0] if turn.attempts else turn.call).span.start
    return replace(entry, time=start) if isinstance(entry, Message) and not entry.time else entry


def _as_spoken(entries: list[Entry], following: Call | None, labels: set[str]) -> list[Entry]:
    """The next request shows what was said: context sent beside or around the user's words is not sent again."""
    resent = following.sent if following else []
    prints = {fingerprint(message) for message in resent}
    start = max(
        (at + 1 for at, entry in enumerate(entries) if isinstance(entry, Message) and entry.role == "assistant"),
        default=0,
    )
    new = [(at, entry) for at, entry in enumerate(entries) if at >= start and isinstance(entry, Message)]
    users = [message for _, message in new if message.role == "user"]
    confirmed = any(fingerprint(message) in prints for message in users)
    spoken: dict[int, Entry | None] = dict(enumerate(entries))
    for at, message in new:
        if message.role not in ("user", "system") or fingerprint(message) in prints:
            continue
        if message.role == "system" and message is new[0][1] and not start:
            continue
        if confirmed or (len(users) > 1 and message.text[:_LABEL] in labels):
            labels.add(message.text[:_LABEL])
            spoken[at] = None
        elif message.role == "user" and (words := _last_answered(resent)) and words in message.text:
            spoken[at] = replace(message, text=words)
    return [entry for entry in spoken.values() if entry]


def _last_answered(sent: list[Message]) -> str:
    reply = max((at for at, message in enumerate(sent) if message.role == "assistant"), default=0)
    return sent[reply - 1].text if reply and sent[reply - 1].role == "user" else ""


def _results(before: Call, call: Call, runs: list[Span]) -> list[Message]:
    """Where a call's input is not logged, the tools that ran since the last call give their results."""
    since, until = before.span.start, call.span.start
    between = [run for run in runs if since and until and run.start and since <= run.start <= until]
    return [Message("tool", as_text(run.output), run.tool, run.end, failed=bool(run.error)) for run in between]
