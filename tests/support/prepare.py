"""Fetches what the tests need beyond Python packages: the two small models, and a browser if there is none."""

import shutil
import subprocess
import sys

from tests.support.servers import SMALL_MODEL
from turnkeep.models.files import model_folder
from turnkeep.settings import Settings

if __name__ == "__main__":
    for name in (Settings().embedder, SMALL_MODEL):
        model_folder(name, lambda _: None)
    if not (shutil.which("chromium") or shutil.which("chromium-browser")):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
