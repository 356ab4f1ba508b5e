from tests.support.cli import turnkeep
from tests.support.forgetting import ASKING, forgetful, write_log

OLD = ["--preset", "sliding-window", "--window", 500, "--embedder", "none"]


def test_the_toml_that_it_writes_passes_the_labelled_question(tmp_path):
    log = write_log(tmp_path / "log.json", forgetful(), questions=[{"question": ASKING, "evidence": [2]}])
    done = turnkeep("tune", log, "--trials", 8, "--held-out", log, "--out", tmp_path / "best.toml", *OLD)
    assert (done.returncode, done.stdout) == (0, "")
    assert "Held out from the search, it passes 1 of 1" in done.stderr
    checked = turnkeep("check", log, "--ask", ASKING, "--expect", "ZX-48213", "--config", tmp_path / "best.toml")
    assert checked.returncode == 0


def test_without_checks_it_uses_the_suggested_ones(tmp_path):
    done = turnkeep("tune", write_log(tmp_path / "log.json", forgetful()), "--sweep", "retrieval", *OLD)
    assert [line.split(" checks")[0] for line in done.stdout.splitlines()] == [
        "retrieval=false: 0 of 1",
        "retrieval=true: 1 of 1",
    ]
    assert "suggested" in done.stderr
