"""Rendering a plan as an OpenAI chat request. What rarely changes comes first, so that providers can cache it."""

import copy
from dataclasses import replace

from turnkeep.engine.budget import system_message
from turnkeep.engine.build import Plan
from turnkeep.engine.draft import NO_TASK, date_line
from turnkeep.engine.meter import Meter
from turnkeep.engine.moment import Moment
from turnkeep.messages import Json
from turnkeep.settings import Settings


def injected(plan: Plan, settings: Settings) -> tuple[str, str]:
    """The text that opens the first user message, and the text that precedes the task."""
    trace = plan.trace
    knowledge, retrieved = "".join(trace.knowledge.lines), "".join(trace.retrieval.lines)
    static, reference = (knowledge, retrieved) if settings.static_documents else ("", knowledge + retrieved)
    head = static + trace.memory.text + trace.summary.text
    return (head + reference, plan.beside_task) if settings.reference_first else (head, reference + plan.beside_task)


def assemble(plan: Plan, moment: Moment) -> tuple[Json, int]:
    """The request, and its exact tokens."""
    trace, state = plan.trace, plan.state
    head, tail = injected(plan, moment.settings)
    messages = [system] if (system := system_message(state)) else []
    messages += [example.to_openai() for example in state.application.examples[: plan.examples]]
    tokens = trace.budget.total
    if state.task is None:
        messages.append(replace(NO_TASK, text=head + tail + NO_TASK.text).to_openai())
        tokens += _seam(head + tail, NO_TASK.text, moment.meter)
    for slot in trace.slots:
        message = moment.sent(slot.message, slot.limit)
        if message.role == "user" and (head or slot.dated or slot.section == "task"):
            date = date_line(moment.transcript.days[slot.message]) if slot.dated else ""
            opening, head = head + tail * (slot.section == "task") + date, ""
            tokens += _seam(opening, message.text, moment.meter)
            message = replace(message, text=opening + message.text)
        messages.append(message.to_openai())
    request: Json = {"messages": messages}
    if state.application.tools:
        request["tools"] = copy.deepcopy(list(state.application.tools))
    tokenizer = moment.meter.tokenizer
    return request, tokens if tokenizer.lines_add_up else tokenizer.count_request(request, moment.settings.image_tokens)


def _seam(opening: str, text: str, meter: Meter) -> int:
    """How the count changes when a user's text, which may start with anything, follows the engine's last line."""
    if not (opening and text) or text[0].isalnum():
        return 0
    line = opening[opening.rfind("\n", 0, -1) + 1 :]
    return meter.text(line + text) - meter.text(line) - meter.text(text)
