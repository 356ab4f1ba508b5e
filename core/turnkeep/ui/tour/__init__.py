"""The tour: a sliding window forgets, the trace says why, and one click fixes it."""
