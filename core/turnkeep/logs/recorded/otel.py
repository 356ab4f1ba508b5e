"""OpenTelemetry spans: OTLP JSON, the SDK's own JSON and Jaeger's, with the attributes of the common conventions."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from turnkeep.logs.found import Found
from turnkeep.logs.recorded import transcript
from turnkeep.logs.recorded.attributes import flat, span_of
from turnkeep.logs.times import read_time
from turnkeep.logs.values import as_dict, as_list, as_text, as_word, dicts, first
from turnkeep.messages import Json

NAME = "OpenTelemetry"
_LEVELS = ("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_LOG_LEVELS = ("resourceLogs", "scopeLogs", "logRecords")


def find(records: list[Any]) -> list[Found]:
    raw = [span for span in _leaves(records, (*_LEVELS, "spans")) if _is_span(span)]
    events: dict[str, list[Json]] = {}
    for record in _leaves([record for record in dicts(records) if "resourceLogs" in record], _LOG_LEVELS):
        events.setdefault(_id(record, "span"), []).append(record)
    known = {_id(span, "span") for span in raw}
    raw += [logged[0] | {"events": []} for id, logged in events.items() if id not in known]
    if not raw:
        return []
    spans = []
    for span in raw:
        status = as_dict(span.get("status"))
        code = as_word(first(status, "code", "status_code"))
        failed = code == "2" or "error" in code.lower()
        logged = dicts(span.get("events")) + events.get(_id(span, "span"), [])
        if read := span_of(flat(first(span, "attributes", "tags")), logged):
            spans.append(
                read._replace(
                    start=read_time(
                        first(
                            span,
                            "startTimeUnixNano",
                            "start_time_unix_nano",
                            "start_time",
                            "startTime",
                            "timeUnixNano",
                            "timestamp",
                        )
                    ),
                    end=read_time(first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
                    error=(as_text(first(status, "message", "description")) or "The call failed.") if failed else "",
                    trace=_id(span, "trace"),
                    id=_id(span, "span"),
                    parent=as_word(first(span, "parentSpanId", "parent_span_id", "parent_id", "parentId"))
                    or _id(as_dict(span.get("parent")), "span"),
                )
            )
    return transcript.find(NAME, spans, Counter({"spans that are not model calls": len(raw) - len(spans)}))


def _leaves(records: list[Any], levels: tuple[str, ...]) -> Iterator[Json]:
    waiting = dicts(records)[::-1]
    while waiting:
        record = waiting.pop()
        if inner := as_list(first(record, *levels)):
            waiting += dicts(inner)[::-1]
        else:
            yield record


def _is_span(record: Json) -> bool:
    if not record.keys() & {"attributes", "tags"} or record.keys() & {"messages", "input", "observations"}:
        return False
    return bool(_id(record, "span")) or any(
        key.startswith(("gen_ai.", "llm.")) for key in flat(record.get("attributes"))
    )


def _id(span: Json, kind: str) -> str:
    return as_word(first(as_dict(span.get("context")) | span, f"{kind}Id", f"{kind}_id", f"{kind}ID"))
