"""A conversation that a file holds, before it is read."""

from collections.abc import Callable
from typing import NamedTuple

from turnkeep.logs.collector import Collector


class Listing(NamedTuple):
    title: str
    count: int  # type: ignore[assignment]
    """Messages as the file holds them. Reading may merge some, or leave some out."""


class Found(NamedTuple):
    format: str
    listing: Listing
    read: Callable[[Collector], None]
