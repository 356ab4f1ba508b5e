"""Each command from launch to exit, on generated logs, beside the launch of a bare Python. Quick ones are medians."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import as_log, chat, median_ms, table

SIZES = (100, 1000, 10_000)


def run(data: Path | None) -> str:
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            messages, log = chat(size, seed=size + 2), Path(folder, "log.json")
            log.write_text(json.dumps(as_log(messages)), "utf-8")
            plain, phrase = [str(log), "--embedder", "none"], messages[3].text
            commands = {
                "convert": ["convert", str(log)],
                "replay --embedder none": ["replay", *plain],
                "replay --embedder none --json": ["replay", *plain, "--json"],
                "why --embedder none": ["why", *plain, phrase, "--preset", "sliding-window", "--window", "2000"],
                "check --embedder none": ["check", *plain, "--expect", messages[-2].text],
                "replay": ["replay", str(log)],
            }
            for name, arguments in commands.items():
                repeats = 1 if name == "replay" or size == SIZES[-1] else 3
                rows.setdefault(f"`{name}`", []).append(_seconds(["-m", "turnkeep", *arguments], repeats))
    launches = (
        f"Bare Python takes {_seconds(['-c', ''], 5)} s, and `--help` {_seconds(['-m', 'turnkeep', '--help'], 5)} s."
    )
    heading = ["Seconds", *(f"{size:,} messages" for size in SIZES)]
    return f"{table(heading, ([name, *row] for name, row in rows.items()))}\n\n{launches}"


def _seconds(arguments: list[str], repeats: int) -> str:
    launch = partial(subprocess.run, [sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return f"{median_ms(launch, repeats) / 1000:.2f}"
