"""Reads conversation logs. Each format has one small reader, and all of them yield the same entries."""

from turnkeep.logs.file import LogFile, open_log
from turnkeep.logs.found import Listing
from turnkeep.logs.openai_chat import to_openai

__all__ = ["Listing", "LogFile", "open_log", "to_openai"]
