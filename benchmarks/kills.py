"""Kill Turnkeep 200 times, at random moments, and count what is lost.

Each process is started here and gets SIGKILL while it works on a SQLite store. Afterwards the store must open and hold,
in order, everything that was acknowledged: a call that returned, a response that a proxy's client saw end, or a message
that the browser showed. For the API and the dashboard, the file must also pass SQLite's integrity check, and an import
must be whole or absent. A kill is not a power cut: what the system had yet to write out survives it.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import table
from tests.support import kills, proxies
from tests.support.dashboard_kills import dashboard_kill_rounds

WORK = [
    ("API: making a new store", 20, partial(kills.kill_rounds, kills.create)),
    ("API: chat", 54, partial(kills.kill_rounds, kills.chat)),
    ("API: compression by a model", 50, partial(kills.kill_rounds, kills.compress)),
    ("API: import, fork and delete", 48, partial(kills.kill_rounds, kills.import_logs)),
    ("Proxy: recording", 10, lambda folder, rounds: proxies.kill_rounds(folder / "store.db", rounds)),
    ("Proxy: managing", 10, lambda folder, rounds: proxies.kill_rounds(folder / "store.db", rounds, manage=True)),
    ("Dashboard: chat and import", 8, dashboard_kill_rounds),
]


def run(data: Path | None) -> str:
    rows, faults = [], []
    for name, rounds, kill in WORK:
        with tempfile.TemporaryDirectory() as folder:
            (home := Path(folder) / "home").mkdir()
            acknowledged, found = kill(home, rounds)
        rows.append([name, rounds, f"{acknowledged:,}", len(found)])
        print(*rows[-1], sep=", ", file=sys.stderr, flush=True)
        faults += [f"\n- {name}: {str(fault)[:200]}" for fault in found[:5]]
    return table(["Killed during", "Kills", "Writes acknowledged", "Lost or damaged"], rows) + "".join(faults)
