"""Settings for dividing the window and laying out the request."""

import re
from typing import Any, Literal, TypeAlias

from pydantic import field_validator

from turnkeep.settings.field import Group, count, setting, share, tokens

Cuttable: TypeAlias = Literal["scratch", "retrieved", "knowledge", "examples", "recent", "summary", "memory"]
CUT_ORDER: tuple[Cuttable, ...] = ("scratch", "retrieved", "knowledge", "examples", "recent", "summary", "memory")


def _weight(default: float, title: str) -> Any:
    return setting(default, title, "Its weight when the room is divided.", ge=0, le=1e6, slider=(0.0, 100.0, 1.0))


def _floor(title: str) -> Any:
    return tokens(0, f"{title} floor", "The fewest tokens that it is allowed, while the room lasts.")


def _cap(title: str) -> Any:
    return tokens(0, f"{title} cap", "The most tokens that it may hold; 0 for no cap.")


class BudgetSettings(Group):
    """Budget"""

    window: int = setting(
        8000, "Window", "Tokens for the request and the reply together.", ge=64, le=10**7, slider=(500, 32000, 100)
    )
    reserve: float = setting(
        0.05, "Reply reserve", "Share of the window kept for the reply.", ge=0, le=0.9, slider=(0.01, 0.5, 0.01)
    )
    usable: float = setting(
        1.0, "Usable share", "Share of the window that a request may fill.", ge=0.05, le=1, slider=(0.3, 1.0, 0.05)
    )
    recent_weight: float = _weight(55.0, "Recent")
    summary_weight: float = _weight(12.0, "Summary")
    retrieved_weight: float = _weight(20.0, "Retrieved")
    memory_weight: float = _weight(13.0, "Memory")
    knowledge_weight: float = _weight(35.0, "Knowledge")
    scratch_weight: float = _weight(25.0, "Scratch")
    examples_weight: float = _weight(10.0, "Examples")
    cut_order: tuple[Cuttable, ...] = setting(
        CUT_ORDER, "Order of cuts", "Which sections give way first. Those left out follow in the default order."
    )
    system_quota: float = share(0.25, "System quota", "Health warns when the system prompt takes more of the window.")
    task_quota: float = share(0.5, "Task quota", "Health warns when a user message takes more of the window.")
    image_tokens: int = tokens(500, "Image estimate", "The flat count for an image or other attachment.", 3000)
    tokenizer: str = setting("o200k_base", "Tokenizer", "o200k_base, cl100k_base, or a model's name or folder.")

    @field_validator("cut_order", mode="before")
    @classmethod
    def _complete_cut_order(cls, value: Any) -> Any:
        named = re.findall(r"\w+", value) if isinstance(value, str) else value
        return tuple(dict.fromkeys([*map(str, named), *CUT_ORDER])) if isinstance(named, list | tuple) else value


class BoundSettings(Group):
    """Floors and caps"""

    recent_floor: int = _floor("Recent")
    recent_cap: int = _cap("Recent")
    summary_floor: int = _floor("Summary")
    summary_cap: int = _cap("Summary")
    retrieved_floor: int = _floor("Retrieved")
    retrieved_cap: int = _cap("Retrieved")
    memory_floor: int = _floor("Memory")
    memory_cap: int = _cap("Memory")
    knowledge_floor: int = _floor("Knowledge")
    knowledge_cap: int = _cap("Knowledge")
    scratch_floor: int = _floor("Scratch")
    scratch_cap: int = _cap("Scratch")
    examples_floor: int = _floor("Examples")
    examples_cap: int = _cap("Examples")


class PromptSettings(Group):
    """Prompt"""

    reference_first: bool = setting(
        False, "Reference before history", "Put knowledge and retrieved text ahead of the history. It breaks caching."
    )
    closing_line: bool = setting(
        False, "Closing line", "Ask the model to say what is missing instead of guessing. On with knowledge."
    )
    remind_every: int = count(5, "Repeat rules", "Repeat standing rules near the task every N turns; 0 for never.", 20)
    remind_on_drift: bool = setting(
        True, "Repeat rules on drift", "Repeat them when the user corrects the assistant or a citation is bad."
    )


class CostSettings(Group):
    """Cost"""

    input_price: float = setting(
        2.5, "Input price", "Dollars per million tokens; an example value.", ge=0, slider=(0.0, 20.0, 0.05)
    )
    cached_price: float = setting(
        1.25, "Cached price", "Dollars per million cached tokens; an example value.", ge=0, slider=(0.0, 20.0, 0.05)
    )
    output_price: float = setting(
        10.0, "Output price", "Dollars per million reply tokens; an example value.", ge=0, slider=(0.0, 80.0, 0.5)
    )
    min_prefix: int = tokens(1024, "Minimum prefix", "The shortest prefix that the provider caches.", 4096, 128)
