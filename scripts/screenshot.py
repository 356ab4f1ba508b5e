"""Make docs/images/debugger.png: what a first visit shows. Run it as `python -m scripts.screenshot`."""

import tempfile
from pathlib import Path

from tests.support.browser import ROOT, Dashboard, Tab, chromium


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Dashboard(Path(folder, "home")) as dashboard, chromium() as browser:
        tab = Tab(browser, dashboard.url, device_scale_factor=1.5)
        tab.page.wait_for_selector(".tk-ruler", state="attached")
        tab.screenshot(ROOT / "docs/images/debugger.png")


if __name__ == "__main__":
    main()
