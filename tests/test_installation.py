"""Installed outside the checkout, Turnkeep opens with its samples and chats, with no model hub to reach.

Only Turnkeep itself is installed anew. Its dependencies are the test environment's, so their list is checked too.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import Dashboard, Tab, chromium
from tests.support.servers import SMALL_MODEL, free_port, wait_for
from turnkeep import Session, Store

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = ["pyproject.toml", "README.md", ".gitignore", "app.py", "core", "pages", "sample_data", ".streamlit"]


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folders that a wheel and a git URL were installed into, from a copy of the source that is then deleted."""
    folder = tmp_path_factory.mktemp("installation")
    (source := folder / "source").mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    for git in ("init", "add .", "-c user.name=Test -c user.email=test@example.com commit -m Source"):
        run("git", *git.split(), cwd=source)
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
    for name, package in {"wheel": next((source / "dist").glob("*.whl")), "git": f"git+{source.as_uri()}"}.items():
        flags = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", folder / name]
        run(sys.executable, "-m", "pip", "install", *flags, package)
    shutil.rmtree(source, ignore_errors=True)
    return folder


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_it_opens_on_a_sample_and_chats_offline_after_download(installed, how, home):
    env = {"PYTHONPATH": str(installed / how), "TURNKEEP_LOCAL_MODEL": SMALL_MODEL}
    where = run(sys.executable, "-c", "from turnkeep import samples; print(samples.folder())", env=os.environ | env)
    assert Path(where.strip()).is_relative_to(installed / how)
    assert SMALL_MODEL in run(
        sys.executable, next((installed / how).glob("*/turnkeep*")), "download", env=os.environ | env
    )

    offline = {**env, "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    with Dashboard(home, offline, launcher=True) as dashboard, chromium() as browser:
        tab = Tab(browser, dashboard.url)
        expect(tab.panel("Retrieved")).to_contain_text("$3,940")
        session = Session.open(Store().sessions()[0].id)
        before = len(session.messages)
        tab.send("Say hello in three words.")
        wait_for(lambda: session.refresh() and len(session.messages) == before + 2, 300)
    assert session.messages[-1].text
    assert not tab.outside


def test_every_library_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {_canonical(re.match(r"[\w-]+", line)[0]) for line in project["dependencies"]}
    nodes = [node for path in (ROOT / "core").rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    imported = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"turnkeep"}
    imported -= {"langchain_core"}  # Only for messages that the caller made with it.
    providers = metadata.packages_distributions()
    assert {module for module in imported if declared.isdisjoint(map(_canonical, providers[module]))} == set()


def _canonical(name):
    return name.lower().replace("_", "-")
