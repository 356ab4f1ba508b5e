"""Request and response bodies as an application logs them: a pair on each line, or each on a line of its own."""

from collections import Counter
from itertools import pairwise
from typing import Any

from turnkeep.logs import chat
from turnkeep.logs.found import Found
from turnkeep.logs.recorded import transcript
from turnkeep.logs.recorded.calls import Span
from turnkeep.logs.recorded.streams import assembled
from turnkeep.logs.times import read_time
from turnkeep.logs.values import as_count, as_dict, as_text, as_word, decoded, dicts, first
from turnkeep.messages import Json

NAME = "Requests and responses"
_REQUEST_KEYS = ("request", "request_body", "requestBody", "req")
_RESPONSE_KEYS = ("response", "response_body", "responseBody", "res", "resp", "completion")
_BODY_KEYS = ("body", "json", "data", "payload", "kwargs")


def find(records: list[Any]) -> list[Found]:
    lines = dicts(records)
    if not _holds_calls(lines[:200]):
        return []
    spans: list[Span] = []
    waiting: dict[str, int] = {}
    left_out: Counter[str] = Counter()
    for line in lines:
        request, response = _request(line), _response(line)
        id = as_word(first(line, "custom_id", "request_id", "requestId"))
        start = read_time(first(line, "start_time", "startTime", "timestamp", "time", "ts", "created_at"))
        if request:
            waiting[id] = len(spans)
            spans.append(Span(request, None, start, session=_session(line, request)))
        error = _error(line, as_dict(response))
        if (response or error) and id in waiting:
            at = waiting.pop(id)
            end = read_time(first(line, "end_time", "endTime")) or (None if request else start)
            spans[at] = spans[at]._replace(output=None if error else response, error=error, end=end)
        elif not request:
            left_out["lines without a request"] += 1
    return transcript.find(NAME, spans, left_out)


def _holds_calls(lines: list[Json]) -> bool:
    """Bare requests are a dataset of conversations, unless they have responses or one goes on from another."""
    requests = [(line, request) for line in lines if (request := _request(line))]
    if any(request is not line for line, request in requests):
        return True
    if requests and any(_response(line) and (len(requests) > 1 or not _request(line)) for line in lines):
        return True
    sent = [chat.items_of(request) or [] for _, request in requests if "model" in request]
    return any(len(one) < len(other) and other[: len(one)] == one for one, other in pairwise(sent))


def _unwrapped(value: Any) -> Any:
    value = decoded(value)
    return value if chat.items_of(as_dict(value)) else decoded(first(as_dict(value), *_BODY_KEYS)) or value


def _request(line: Json) -> Json | None:
    if chat.is_message(line):
        return None
    bodies = (as_dict(_unwrapped(line.get(key))) for key in (*_REQUEST_KEYS, *_BODY_KEYS) if key in line)
    sure = bool(line.keys() & {*_REQUEST_KEYS, *_RESPONSE_KEYS})  # a mere transcript may lie in `data` too
    found = (body for body in bodies if chat.items_of(body) and (sure or "model" in body))
    return line if chat.items_of(line) else next(found, None)


def _response(line: Json) -> Any:
    if (value := first(line, *_RESPONSE_KEYS)) is not None:
        body = assembled(_unwrapped(value))
        return body if isinstance(body, dict) or not chat.items_of(line) or "model" in line else None
    return next((body for body in (line, as_dict(_unwrapped(line))) if chat.is_response(body)), None)


def _error(line: Json, response: Json) -> str:
    error = response.get("error") or line.get("error")
    status = as_count(first(as_dict(first(line, *_RESPONSE_KEYS)) | line, "status_code", "status"))
    return as_text(as_dict(error).get("message", error)) if error else f"HTTP {status}" if status >= 400 else ""


def _session(line: Json, request: Json) -> str:
    fields = as_dict(request.get("metadata")) | as_dict(line.get("metadata")) | line
    return as_word(first(fields, "session_id", "sessionId", "conversation_id", "thread_id", "session"))
