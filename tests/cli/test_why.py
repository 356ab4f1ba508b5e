import json

import pytest

from tests.support.cli import json_lines, turnkeep
from tests.support.forgetting import forgetful, write_log

OLD = ["--preset", "sliding-window", "--window", 500, "--embedder", "none"]


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.json", forgetful())


def test_the_fix_in_the_json_works_when_passed_to_set(log):
    [before] = json_lines(turnkeep("why", log, "zx-48213", "--json", *OLD))
    assert list(before) == ["in_prompt", "verdict", "said_at", "left_at", "fix"]
    assert (before["in_prompt"], before["verdict"], before["said_at"]) == (False, "evicted", [2])
    flags = [f"--set={key}={json.dumps(value)}" for key, value in before["fix"].items()]
    [after] = json_lines(turnkeep("why", log, "zx-48213", "--json", *OLD, *flags))
    assert after == {"in_prompt": True, "verdict": "present", "said_at": [2], "left_at": None, "fix": None}


def test_people_get_the_rule_the_timeline_and_the_flags(log):
    shown = turnkeep("why", log, "ZX-48213", *OLD).stdout
    assert all(part in shown for part in ("Evicted from the window", "recent turns needed", "absent", "--set "))


def test_a_turn_that_the_log_lacks_is_bad_input(log):
    done = turnkeep("why", log, "x", "--turn", 99, *OLD)
    assert (done.returncode, done.stdout) == (2, "")
    assert "no turn 99" in done.stderr
