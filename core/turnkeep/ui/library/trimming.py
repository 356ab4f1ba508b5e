"""Settings that trim as an application does, for a transcript that does not show what was really sent."""

from turnkeep.settings import Settings

_ROOM_FOR_ALL = 10**7


def not_at_all() -> Settings:
    return Settings.preset("sliding-window", window=_ROOM_FOR_ALL, reserve=0)


def last_messages(count: int) -> Settings:
    """`count` includes the new message, and not the system prompt."""
    return not_at_all().change({"max_messages": count - 1, "keep_last": 0})


def last_tokens(count: int) -> Settings:
    return not_at_all().change({"window": count, "keep_last": 0})
