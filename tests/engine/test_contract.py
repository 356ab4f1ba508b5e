"""Public agent runs, judged by the independent checker that comes with them."""

import json
import runpy

import pytest

from turnkeep.engine import Engine
from turnkeep.logs import open_log
from turnkeep.settings import Settings


@pytest.mark.parametrize("window", [2500, 8000])
@pytest.mark.parametrize("preset", ["balanced", "layered", "sliding-window", "full-history"])
def test_agent_runs_replay_without_faults(shared, preset, window):
    def replay(messages, window):
        entries = open_log(json.dumps(messages).encode()).conversation(0).entries
        settings = Settings.preset(preset, window=window, tokenizer="cl100k_base")
        return [{"request": turn.request} for turn in Engine(entries).replay(settings)]

    replay_faults = runpy.run_path(str(shared / "tools" / "contract.py"))["replay_faults"]
    replay_faults.__globals__["replay"] = replay  # In this process, to spare 160 launches.
    runs = json.loads((shared / "data/formats/trajectories/tau_bench_airline_first20.json").read_text("utf-8"))
    assert [replay_faults(run["traj"], window) for run in runs] == [[]] * 20
