"""Opens a log."""

import json
from pathlib import Path
from turnkeep.entries import Conversation, Setup
from turnkeep.errors import InputError
from turnkeep.logs.found import Listing
from turnkeep.logs.openai_chat import read_messages, read_tools


class LogFile:
    def __init__(self, records):
        self.format = "OpenAI chat"
        self._records = records
        self.listing = [Listing(r.get("title", "Conversation"), len(r["messages"])) for r in records]

    def conversation(self, index: int) -> Conversation:
        r = self._records[index]
        tools = read_tools(r.get("tools"))
        return Conversation(
            (*([Setup(tools=tools)] if tools else []), *read_messages(r["messages"])),
            self.listing[index].title,
            self.format,
        )


def open_log(source: Path | bytes, name: str = "") -> LogFile:
    data = source if isinstance(source, bytes) else source.read_bytes()
    try:
        value = json.loads(data)
    except ValueError:
        try:
            value = [json.loads(line) for line in data.splitlines() if line.strip()]
        except ValueError as error:
            raise InputError(str(error)) from None
    records = value if isinstance(value, list) else [value]
    if "role" in records[0]:
        records = [{"messages": records}]
    return LogFile([{"messages": r.get("traj"), **r} for r in records])
