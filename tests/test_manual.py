"""The manual's commands and examples run, its links lead somewhere, and its generated page is current."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import turnkeep
from tests.support.servers import ScriptedServer
from turnkeep import Session, Store

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


COMMANDS = [
    line
    for page in (ROOT / "README.md", ROOT / "docs" / "commands.md")
    for block in blocks(page, "sh")
    for line in block.splitlines()
    if "sample_data" in line
]


@pytest.mark.parametrize("command", dict.fromkeys(COMMANDS))
def test_a_command_runs(command):
    done = turnkeep(*shlex.split(command)[1:], cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-").lower() for title in titles]


def test_the_settings_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "write_settings_page.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run scripts/write_settings_page.py."


def test_the_worked_example_applies_and_runs(tmp_path):
    page = ROOT / "docs" / "architecture.md"
    shutil.copytree(ROOT / "core", tmp_path / "core")
    subprocess.run(["git", "apply", "-"], input=blocks(page, "diff")[0], text=True, cwd=tmp_path, check=True)
    example = [sys.executable, "-c", blocks(page, "python")[0]]
    done = subprocess.run(
        example, env={**os.environ, "PYTHONPATH": str(tmp_path / "core")}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("page", "replies"), [("README.md", 1), ("docs/proxy.md", 1), ("docs/models.md", 0)])
def test_python_examples_run_and_their_session_is_stored(page, replies, monkeypatch):
    with ScriptedServer("The Miramar.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-the-test")
        for example in blocks(ROOT / page, "python"):
            exec(example, {})
    (stored,) = Store().sessions()
    assert [message.text for message in Session.open(stored.id).messages[1:]] == ["The Miramar."] * replies


@pytest.mark.parametrize("page", ["fixing.md", "formats.md", "memory.md", "retrieval.md"])
def test_an_example_meets_its_own_assertions(page):
    (example,) = blocks(ROOT / "docs" / page, "python")
    assert "assert" in example
    exec(example, {})
