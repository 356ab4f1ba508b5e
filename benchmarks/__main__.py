"""Run benchmarks by name, each in a process of its own, and print their tables as Markdown."""

import argparse
import multiprocessing
import os
import platform
from pathlib import Path

from benchmarks.common import report

NAMES = [
    "recall",
    "presets",
    "counts",
    "documents",
    "turns",
    "commands",
    "analysis",
    "imports",
    "proxy",
    "dashboard",
    "kills",
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}; all by default")
    parser.add_argument("--data", type=Path, help="a folder of labelled sets, or locomo10.json as published")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)!r}")
    if arguments.data and not arguments.data.exists():
        parser.error(f"{arguments.data} does not exist")
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n",
        flush=True,
    )
    failed = 0
    for name in arguments.names or NAMES:
        process = multiprocessing.get_context("spawn").Process(target=report, args=(name, arguments.data))
        process.start()
        process.join()
        failed += process.exitcode != 0
    return int(failed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
