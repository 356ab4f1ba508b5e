"""Langfuse: a downloaded trace, a session's traces, or a list of observations from the API or an export."""

from collections import Counter
from typing import Any

from turnkeep.logs.found import Found
from turnkeep.logs.recorded import transcript
from turnkeep.logs.recorded.attributes import around, flat, span_of
from turnkeep.logs.recorded.calls import Span, holds_messages
from turnkeep.logs.times import read_time
from turnkeep.logs.values import as_count, as_dict, as_text, as_word, decoded, dicts, first
from turnkeep.messages import Json, Usage

NAME = "Langfuse"


def find(records: list[Any]) -> list[Found]:
    observations: list[tuple[Json, Json]] = []
    for record in dicts(records):
        trace = record | as_dict(record.get("trace"))
        listed = dicts(record.get("observations")) or dicts(trace.get("observations"))
        if "observations" in trace and not listed and trace.get("input"):  # a listing of traces has only their ids
            listed = [trace | {"type": "GENERATION", "startTime": trace.get("timestamp")}]
        observations += [(one, trace) for one in listed or [record] if _is_observation(one)]
    if not observations:
        return []
    calls = [(one, trace) for one, trace in observations if one["type"] == "GENERATION"]
    calls = calls or [(one, trace) for one, trace in observations if holds_messages(one.get("input"))]
    spans = [_span(*pair) for pair in calls + [(one, trace) for one, trace in observations if one["type"] == "TOOL"]]
    return transcript.find(
        NAME, spans, Counter({"observations that are not model calls": len(observations) - len(spans)})
    )


def _is_observation(record: Json) -> bool:
    placed = record.keys() & {"startTime", "start_time", "traceId", "trace_id"}
    return record.get("type") == "GENERATION" or bool(placed and as_word(record.get("type")).isupper())


def _span(observation: Json, trace: Json) -> Span:
    attributes = flat(decoded(as_dict(decoded(observation.get("metadata"))).get("attributes")))
    span = Span(observation.get("input"), observation.get("output"), around=around(attributes))
    if not holds_messages(span.input) and (described := span_of(attributes, [])) and described.input:
        span = described._replace(output=described.output or span.output)
    failed = observation.get("level") == "ERROR"
    return span._replace(
        start=read_time(first(observation, "startTime", "start_time")),
        end=read_time(first(observation, "endTime", "end_time")),
        usage=_usage(observation),
        error=(as_text(first(observation, "statusMessage", "status_message")) or "The call failed.") if failed else "",
        around=(span.around or {}) | {"model": observation.get("model")},
        session=as_word(first(observation, "sessionId", "session_id") or first(trace, "sessionId", "session_id")),
        trace=as_word(first(observation, "traceId", "trace_id") or trace.get("id")),
        id=as_word(observation.get("id")),
        parent=as_word(first(observation, "parentObservationId", "parent_observation_id")),
        tool=(as_word(observation.get("name")) or "tool") if observation.get("type") == "TOOL" else "",
    )


def _usage(observation: Json) -> Usage | None:
    """Langfuse's kinds of usage do not overlap, so the input is the sum of all that are named for it."""
    details = as_dict(decoded(first(observation, "usageDetails", "usage_details"))) or as_dict(observation.get("usage"))
    counts = {key: as_count(value) for key, value in details.items() if "cost" not in key.lower()}
    prompt = sum(count for key, count in counts.items() if "input" in key) or as_count(observation.get("promptTokens"))
    completion = sum(count for key, count in counts.items() if "output" in key)
    cached = sum(count for key, count in counts.items() if "cache_read" in key or "cached" in key)
    return Usage(prompt, completion or as_count(observation.get("completionTokens")), cached) if prompt else None
