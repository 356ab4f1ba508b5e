"""Failures that a person can act on. Each message names the cause, and front ends show it without a traceback."""


class TurnkeepError(Exception):
    """The base of every expected failure."""


class InputError(TurnkeepError, ValueError):
    """A log, setting, document or argument cannot be used."""


class BudgetError(InputError):
    """The parts of a request that cannot be cut do not fit the window."""


class ModelError(TurnkeepError):
    """A chat model, embedder or tokenizer could not be loaded, or gave no usable answer."""


class StoreError(TurnkeepError):
    """The store could not be opened, read or written."""


class ConflictError(StoreError):
    """Someone else wrote to the session since it was read."""


class MissingSessionError(StoreError):
    """The store has no session with that id."""
