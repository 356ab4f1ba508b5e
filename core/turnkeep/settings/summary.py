"""Settings for the summary and persistent memory."""

from typing import Literal

from turnkeep.settings.field import Group, setting


class SummarySettings(Group):
    """Summary and memory"""

    summary: bool = setting(True, "Summary", "Fold what leaves the window into a summary.")
    memory: bool = setting(True, "Memory", "Lift identity, rules and preferences into persistent memory.")
    summariser: Literal["extractive", "model"] = setting(
        "extractive", "Summariser", "Who writes the summary on live turns: local rules, or a chat model."
    )
    summary_model: str = setting(
        "", "Summary model", "A cheaper model for summaries and classes; empty for the chat's."
    )
    summary_temperature: float = setting(
        0.1, "Summary temperature", "For a model's summary.", ge=0, le=2, slider=(0.0, 1.0, 0.05)
    )
