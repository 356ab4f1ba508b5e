"""Record docs/images/tour.gif from the Tour page of a running dashboard.

It needs what the tests need:

    python scripts/make_animation.py
"""

import io
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.browser import Dashboard, Tab, chromium  # noqa: E402

TARGET = ROOT / "docs" / "images" / "tour.gif"
_SIZE = (1080, 660)
_COLOURS = 96
_PASSING_MS, _READING_MS = 260, 3200
_PASSING_STRIDE = 4
"""Of the turns on which nothing happens to the fact, one in so many is shown."""


def frames(page: Page) -> Iterator[tuple[Image.Image, int]]:
    """Step through the tour, and give each picture with its milliseconds."""
    tour = page.locator(".tk-tour")
    for position in range(int(tour.get_attribute("data-steps") or 0)):
        if position:
            page.keyboard.press("ArrowRight")
        expect(tour).to_have_attribute("data-position", str(position))
        passing = tour.get_attribute("data-passing") is not None
        if position and (not passing or position % _PASSING_STRIDE == 0):
            page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
            yield Image.open(io.BytesIO(page.screenshot())).convert("RGB"), _PASSING_MS if passing else _READING_MS


def save(pictures: list[Image.Image], durations: list[int]) -> None:
    """One palette for all frames, so that what does not change costs nothing."""
    sheet = Image.new("RGB", (pictures[0].width, sum(picture.height for picture in pictures)))
    for at, picture in enumerate(pictures):
        sheet.paste(picture, (0, at * picture.height))
    palette = sheet.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    TARGET.parent.mkdir(exist_ok=True)
    first.save(TARGET, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Dashboard(Path(folder) / "home") as dashboard, chromium() as browser:
        pictures, durations = zip(*frames(Tab(browser, f"{dashboard.url}/tour", _SIZE).page), strict=True)
    save(list(pictures), list(durations))
    print(f"{TARGET.name}: {len(pictures)} frames, {sum(durations) / 1000:.0f} s, {TARGET.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
