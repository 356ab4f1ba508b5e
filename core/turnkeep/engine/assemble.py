"""Rendering a plan as an OpenAI chat request. What rarely changes comes first, so that providers can cache it."""

import copy
from dataclasses import replace

from turnkeep.engine.budget import system_message
from turnkeep.engine.build import Plan
from turnkeep.engine.draft import NO_TASK, date_line
from turnkeep.engine.moment import Moment
from turnkeep.messages import Json, Message
from turnkeep.settings import Settings


def injected(plan: Plan, settings: Settings) -> tuple[str, str]:
    """The text that opens the first user message, and the text that precedes the task."""
    trace = plan.trace
    knowledge, retrieved = "".join(trace.knowledge.lines), "".join(trace.retrieval.lines)
    static, reference = (knowledge, retrieved) if settings.static_documents else ("", knowledge + retrieved)
    head = static + trace.memory.text + trace.summary.text
    return (head + reference, plan.beside_task) if settings.reference_first else (head, reference + plan.beside_task)


def assemble(plan: Plan, moment: Moment) -> tuple[Json, int]:
    """The request, and its tokens. Counts of pieces need not add up, so messages with injected text are recounted."""
    trace, state = plan.trace, plan.state
    head, tail = injected(plan, moment.settings)
    history: list[tuple[Message, str, bool]] = [(NO_TASK, "", True)] if state.task is None else []
    for slot in trace.slots:
        date = date_line(moment.transcript.days[slot.message]) if slot.dated else ""
        history.append((moment.sent(slot.message, slot.limit), date, slot.section == "task"))

    messages = [system] if (system := system_message(state)) else []
    messages += [example.to_openai() for example in state.application.examples[: plan.examples]]
    tokens = trace.budget.total - trace.memory.tokens - trace.summary.tokens - trace.knowledge.tokens
    tokens -= trace.retrieval.tokens + plan.beside_task_tokens
    count = moment.meter.text
    for message, date, is_task in history:
        if message.role == "user" and (opening := head + tail * is_task + date):
            text = opening + message.text
            tokens += (moment.meter.tokenizer.count if is_task else count)(text) - count(message.text) - count(date)
            message, head = replace(message, text=text), ""
        messages.append(message.to_openai())
    request: Json = {"messages": messages}
    if state.application.tools:
        request["tools"] = copy.deepcopy(list(state.application.tools))
    return request, tokens
