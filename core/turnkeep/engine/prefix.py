"""How much of a request repeats the start of the one before, which is what a provider's cache can reuse."""

from collections.abc import Iterator

from turnkeep.engine.build import Plan
from turnkeep.settings import Settings
from turnkeep.trace import Prefix, Retrieval


def reused(before: Plan, after: Plan, settings: Settings) -> Prefix:
    same = 0
    for cause, unchanged, tokens in _pieces(before, after, settings):
        if not unchanged:
            held = {slot.message for slot in before.trace.slots}
            new = sum([slot.tokens for slot in after.trace.slots if slot.message not in held])
            fresh = after.trace.retrieval.tokens * (not _same(before.trace.retrieval, after.trace.retrieval))
            return Prefix(same, cause, max(0, after.trace.budget.total - same - new - fresh))
        same += tokens
    return Prefix(same)


def _pieces(before: Plan, after: Plan, settings: Settings) -> Iterator[tuple[str, bool, int]]:
    """The earlier request's pieces in order, each with whether the later one has it in the same place."""
    old, new, used = before.trace, after.trace, before.trace.budget.used
    old_app, new_app = before.state.application, after.state.application
    yield "tools", old_app.tools == new_app.tools, used["tools"]
    same_stage = before.state.stage_instructions == after.state.stage_instructions
    yield "system prompt", old_app.system == new_app.system and same_stage, used["system"]
    yield "examples", old_app.examples[: before.examples] == new_app.examples[: after.examples], used["examples"]
    knowledge = ("knowledge", _same(old.knowledge, new.knowledge), used["knowledge"])
    retrieved = ("retrieved text", _same(old.retrieval, new.retrieval), used["retrieved"])
    reference = [retrieved] if settings.static_documents else [knowledge, retrieved]
    if settings.static_documents:
        yield knowledge
    yield "memory", old.memory.text == new.memory.text, used["memory"]
    yield "summary", old.summary.text == new.summary.text, used["summary"]
    if settings.reference_first:
        yield from reference
    for was, now in zip(old.slots, new.slots, strict=False):
        if was.section == "task" and was.message == now.message:
            still_task = now.section == "task"
            for cause, unchanged, tokens in () if settings.reference_first else reference:
                yield cause, unchanged if still_task else not tokens, tokens
            yield "reminder", before.beside_task == (after.beside_task if still_task else ""), before.beside_task_tokens
        yield "eviction", was.message == now.message and was.tokens == now.tokens, was.tokens


def _same(old: Retrieval, new: Retrieval) -> bool:
    return old.tokens == new.tokens and old.sources == new.sources
