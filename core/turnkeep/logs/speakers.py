"""Roles for a transcript that labels its turns with names."""

from collections.abc import Iterable

from turnkeep.logs.words import role_of
from turnkeep.messages import Role


def cast(labels: Iterable[str]) -> dict[str, Role | None]:
    """Names take the side that no label claims. Where none is claimed, the second to speak is the assistant.

    Beside both a user and an assistant, a name could be either, and gets None.
    """
    roles = {label: role_of(label) for label in dict.fromkeys(labels)}
    claimed = set(roles.values())
    for order, name in enumerate([label for label, role in roles.items() if role is None]):
        if "user" not in claimed:
            roles[name] = "assistant" if order == 1 and "assistant" not in claimed else "user"
        elif "assistant" not in claimed:
            roles[name] = "assistant"
    return roles
