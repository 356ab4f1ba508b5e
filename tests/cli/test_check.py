import pytest

from tests.support.cli import turnkeep
from tests.support.forgetting import forgetful, sliding, write_log
from turnkeep.analysis.checks import Check, checks_toml

OLD = ["--preset", "sliding-window", "--window", 500, "--embedder", "none"]


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.json", forgetful())


def test_it_says_which_copy_matched_or_exits_with_the_verdict(log):
    held, lost = (turnkeep("check", log, "--expect", "ZX-48213", *turn, *OLD) for turn in (["--turn", 3], []))
    assert (held.returncode, lost.returncode) == (0, 1)
    assert "the window (message #2)" in held.stdout
    assert "[evicted] It left the window" in lost.stdout


def test_a_file_runs_under_its_own_settings_unless_flags_say_otherwise(log, tmp_path):
    file = tmp_path / "checks.toml"
    file.write_text(checks_toml([Check(holds="ZX-48213")], sliding(summary=True)), "utf-8")
    new, old = (turnkeep("check", log, file, *flags) for flags in ([], ["--set", "summary=false"]))
    assert (new.returncode, old.returncode) == (0, 1)
    assert "settings of" in new.stderr


def test_a_broken_file_is_bad_input(log, tmp_path):
    (file := tmp_path / "checks.toml").write_text('[[check]]\nhold = "x"', "utf-8")
    done = turnkeep("check", log, file)
    assert done.returncode == 2 and "Did you mean 'holds'" in done.stderr and "Traceback" not in done.stderr
