"""The Trace a fact page."""

from turnkeep.ui.tracing.page import show

__all__ = ["show"]
