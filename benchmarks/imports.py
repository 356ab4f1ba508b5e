"""How long it takes to list the conversations of a large log.

Each log is generated at about 10 MB and 100 MB and written to disk. Listing is `open_log` on its path, which reads,
decodes and parses the file and gives every conversation a title and a count. The floor is the standard library on the
same file: `json.load`, `json.loads` on each line, or `csv.reader`. The two alternate, and the best CPU time of each
counts. Growth is the time per byte at 100 MB over that at 10 MB, so 1 is linear; the floor's own is given beside it.
"""

import csv
import gc
import io
import json
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import as_log, chat, table
from turnkeep.logs import open_log
from turnkeep.messages import Json

_MB = 1_000_000
_MESSAGES = 24
_CHATS = [chat(_MESSAGES, seed) for seed in range(50)]


def _tree(number: int) -> str:
    ids = [str(uuid.UUID(int=number * 100 + n)) for n in range(_MESSAGES + 1)]
    nodes: Json = {ids[0]: {"id": ids[0], "message": None, "parent": None, "children": ids[1:2]}}
    for n, message in enumerate(_CHATS[number % len(_CHATS)], 1):
        said: Json = {
            "id": ids[n],
            "author": {"role": message.role, "name": None, "metadata": {}},
            "create_time": message.time and message.time.timestamp(),
            "content": {"content_type": "text", "parts": [message.text + " 好的。" * (n % 3)]},
            "status": "finished_successfully",
            "metadata": {"model_slug": "gpt-4o", "finish_details": {"type": "stop"}},
            "recipient": "all",
        }
        nodes[ids[n]] = {"id": ids[n], "message": said, "parent": ids[n - 1], "children": ids[n + 1 : n + 2]}
    return json.dumps({"title": f"Chat {number}", "mapping": nodes, "current_node": ids[-1]}, ensure_ascii=False)


def _line(number: int) -> str:
    return json.dumps(as_log(_CHATS[number % len(_CHATS)]))


def _rows(number: int) -> str:
    csv.writer(text := io.StringIO()).writerows((number, one.role, one.text) for one in _CHATS[number % len(_CHATS)])
    return text.getvalue()


_Floor = Callable[[io.TextIOWrapper], object]
_LOGS: dict[str, tuple[Callable[[int], str], str, str, _Floor]] = {
    "ChatGPT export": (_tree, "[{}]", ",", json.load),
    "OpenAI chat, JSON Lines": (_line, "{}", "\n", lambda file: list(map(json.loads, file))),
    "CSV": (_rows, "conversation_id,role,text\r\n{}", "", lambda file: list(csv.reader(file))),
}


def _seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def _measure(path: Path, floor: _Floor, repeats: int) -> tuple[float, float]:
    def bare() -> object:
        with path.open(encoding="utf-8", newline="") as file:
            return floor(file)

    pairs = [(_seconds(lambda: open_log(path).listing), _seconds(bare)) for _ in range(repeats)]
    return min(ours for ours, _ in pairs), min(theirs for _, theirs in pairs)


def run(data: Path | None) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        for name, (one, frame, separator, floor) in _LOGS.items():
            small = 10 * _MB // len(one(1000).encode())
            measured = []
            for count in (small, 10 * small):
                path.write_bytes(frame.format(separator.join(map(one, range(count)))).encode())
                measured.append(_measure(path, floor, 3))
            (ours_small, floor_small), (ours, theirs) = measured
            size, growth = path.stat().st_size / _MB, f"{ours / ours_small / 10:.2f} ({theirs / floor_small / 10:.2f})"
            rows.append(
                [
                    name,
                    f"{size:.0f}",
                    f"{10 * small:,}",
                    f"{ours:.2f}",
                    f"{theirs:.2f}",
                    f"{ours / theirs:.2f}x",
                    growth,
                ]
            )
    return table(["Log", "MB", "Conversations", "Listing, s", "Floor, s", "Ratio", "Growth (the floor's)"], rows)
