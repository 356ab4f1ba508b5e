"""Turnkeep: a context engine that gives a reason for every decision, and the debugger built on it.

The public names are imported on first use, so that `turnkeep --help` loads none of them.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from turnkeep.entries import Document as Document
    from turnkeep.recording import record as record
    from turnkeep.session import Session as Session
    from turnkeep.session import Sessions as Sessions
    from turnkeep.settings import Settings as Settings
    from turnkeep.store import Store as Store
    from turnkeep.streams import StreamedReply as StreamedReply
else:
    _MODULES = {
        "Document": "entries",
        "Session": "session",
        "Sessions": "session",
        "Settings": "settings",
        "Store": "store",
        "StreamedReply": "streams",
        "record": "recording",
    }
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
