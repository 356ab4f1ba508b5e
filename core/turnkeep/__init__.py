"""Turnkeep: a context engine that gives a reason for every decision, and the debugger built on it."""
