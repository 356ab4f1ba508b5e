"""Dividing the window: the fixed parts come off first, and the sections share the rest by weight."""

import functools
from collections.abc import Mapping

from turnkeep.engine.moment import Moment
from turnkeep.engine.state import Frame, State
from turnkeep.errors import BudgetError
from turnkeep.messages import Json
from turnkeep.settings import Settings
from turnkeep.trace import Loan, Section

_FROM_KNOWLEDGE = "Answer only from the numbered chunks in <knowledge>, and cite each one that you use, like [1]."
_NO_CAP = 10**9


def system_message(state: State) -> Json | None:
    """The application's prompt, whole, and the engine's fixed instructions."""
    application = state.application
    texts = [application.system, state.stage_instructions, _FROM_KNOWLEDGE if application.documents else ""]
    return {"role": "system", "content": "\n\n".join(filter(None, texts))} if any(texts) else None


def measure(state: State, moment: Moment) -> Frame:
    settings, meter, application = moment.settings, moment.meter, state.application
    limit = min(int(settings.window * settings.usable), settings.window - settings.reserve_tokens)
    system = meter.tokenizer.per_request
    if message := system_message(state):
        system += meter.tokenizer.count_message(message, count=meter.text)
    tools = meter.tokenizer.count_tools(application.tools)
    wanted: dict[Section, object] = {
        "examples": application.examples,
        "memory": settings.memory or application.shared,
        "summary": settings.summary,
        "recent": True,
        "knowledge": application.documents,
        "retrieved": settings.retrieval,
        "scratch": settings.scratch and state.uses_tools,
    }
    sections = tuple(section for section, on in wanted.items() if on)
    examples = tuple(meter.message(example, settings.image_tokens) for example in application.examples)
    return Frame(limit, system, tools, examples, divide(max(0, limit - system - tools), sections, settings))


def cap(section: Section, settings: Settings) -> int:
    return getattr(settings, f"{section}_cap") or _NO_CAP


@functools.lru_cache(256)
def divide(room: int, sections: tuple[Section, ...], settings: Settings) -> Mapping[Section, int]:
    """Share the room by weight within floors and caps. Floors that do not fit together shrink in proportion."""
    floors = {section: min(getattr(settings, f"{section}_floor"), cap(section, settings)) for section in sections}
    if (needed := sum(floors.values())) > room:
        return {section: floor * room // needed for section, floor in floors.items()}

    def shares(per_weight: float) -> dict[Section, int]:
        weighted = {section: int(per_weight * getattr(settings, f"{section}_weight")) for section in sections}
        return {section: min(max(weighted[section], floors[section]), cap(section, settings)) for section in sections}

    low, high = 0.0, room * 1e3
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if sum(shares(middle).values()) <= room else (low, middle)
    return shares(low)


def loans(used: Mapping[Section, int], allowed: Mapping[Section, int]) -> tuple[Loan, ...]:
    """Match what sections hold beyond their share to the sections with most to spare."""
    owed = [(section, used[section] - share) for section, share in allowed.items() if used[section] > share]
    spare = {section: share - used[section] for section, share in allowed.items() if used[section] < share}
    found = []
    for borrower, debt in owed:
        while debt and spare:
            lender = max(spare, key=spare.__getitem__)
            found.append(Loan(lender, borrower, min(debt, spare[lender])))
            debt -= found[-1].tokens
            spare[lender] -= found[-1].tokens
            if not spare[lender]:
                del spare[lender]
    return tuple(found)


def overflow(frame: Frame, essential: int, settings: Settings) -> BudgetError:
    """`essential` is the least that the turn's own messages take."""
    parts = {
        "system prompt and framing": frame.system,
        "tools": frame.tools,
        "the turn's own messages at their shortest": essential,
        "reply reserve": settings.reserve_tokens,
        "unusable share": settings.window - settings.reserve_tokens - frame.limit,
    }
    listed = ", ".join(f"{name} {tokens:,}" for name, tokens in parts.items() if tokens)
    return BudgetError(
        f"The fixed parts are {essential - frame.room:,} tokens too large for the window of {settings.window:,} "
        f"({listed}). Raise the window, or shorten the system prompt or the tools."
    )
