"""The summary and persistent memory. Each function changes a draft state and appends its events to it."""

from turnkeep.engine.summary.blocks import shrink, unlendable
from turnkeep.engine.summary.folding import fold
from turnkeep.engine.summary.memory import edit_memory, lift, standing_rules
from turnkeep.engine.summary.upkeep import refresh

__all__ = ["edit_memory", "fold", "lift", "refresh", "shrink", "standing_rules", "unlendable"]
