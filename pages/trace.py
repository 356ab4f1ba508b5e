"""Trace a fact: where a phrase was on each turn, why it left, and which setting brings it back."""

from turnkeep.ui import shell, tracing

tracing.show(shell.page())
