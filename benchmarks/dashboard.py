"""The dashboard in Chromium, against bare Streamlit with the same server settings.

A time runs, inside the page, from the click or the release of a slider to the frame after the last thing that must
change has changed: for a slider, the panels and the chart. Ours and the bare one take turns, and each figure is a
median. Every slider move goes to settings that no kept replay has. Sessions are generated chats with their vectors
stored.
"""

import contextlib
import itertools
import os
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, expect

from benchmarks.common import chat, elapsed_ms, table
from tests.support.browser import ROOT, Dashboard, Tab, chromium
from turnkeep import Session, Settings
from turnkeep.entries import Conversation

_ROUNDS, _LAUNCHES, _MOVES = 11, 5, 500
_LONG = 10_000
_PAGES = {"Debugger": "", "Trace a fact": "trace", "Compare": "compare", "Health": "health", "Library": "library"}
_BUDGET, _HEADING, _TEXT = ".tk-budget header", ".tk-overview h2", "[data-testid=stText]"
_CHART, _BARE_CHART = ".tk-ruler svg", ".js-plotly-plot .cartesianlayer"
_WATCH = """([event, selectors]) => {
    const look = () => selectors.map(selector => document.querySelector(selector)?.innerHTML)
    const before = look()
    window.timed = new Promise(resolve => addEventListener(event, ({ timeStamp }) => {
        const check = () => look().every((now, at) => now && now !== before[at])
            ? setTimeout(() => resolve(performance.now() - timeStamp)) : requestAnimationFrame(check)
        requestAnimationFrame(check)
    }, { once: true, capture: true }))
}"""


def run(data: Path | None) -> str:
    home = Path(os.environ["TURNKEEP_HOME"])
    for messages in (100, 400, 1000, _LONG):
        _store_chat(messages)
    bare = _bare_app(home / "bare")
    with chromium() as browser:
        launch = _launches(browser, home)
        with Dashboard(home, launcher=True) as ours, Dashboard(home / "bare", script=bare) as theirs:
            rows = [*_turns(browser, ours, theirs), *_sliders(browser, ours, theirs), launch]
            pages = _pages(browser, ours)
        with Dashboard(home, launcher=True) as ours:
            memory = _memory(browser, ours)
    ratios = [(name, f"{mine:,.0f}", f"{its:,.0f}", f"{mine / its:.2f}x") for name, mine, its in rows]
    return "\n\n".join([table(["Work", "Turnkeep, ms", "Bare Streamlit, ms", "Ratio"], ratios), pages, memory])


def _store_chat(messages: int) -> None:
    settings = Settings(window=2000)
    session = Session.from_conversation(Conversation(tuple(chat(messages, messages))), settings, id=f"chat-{messages}")
    session.engine.searcher.warm(settings)


def _bare_app(folder: Path) -> Path:
    shutil.copytree(ROOT / ".streamlit", folder / ".streamlit")
    return Path(shutil.copy(Path(__file__).with_name("bare_app.py"), folder))


def _open(browser: Browser, url: str, ready: str) -> Tab:
    tab = Tab(browser, url)
    tab.page.unroute_all()  # The tests' watch for outside requests delays every request.
    tab.page.wait_for_selector(ready, state="attached")
    tab.idle()
    return tab


def _click(tab: Tab, changes: str, name: str = "Next turn") -> float:
    tab.page.evaluate(_WATCH, ["click", [changes]])
    tab.page.get_by_role("button", name=name).click()
    return _timed(tab)


def _pick(tab: Tab, share: float) -> float:
    ruler = tab.page.locator(".tk-ruler").bounding_box()
    assert ruler
    tab.page.evaluate(_WATCH, ["click", [_HEADING]])
    tab.page.mouse.click(ruler["x"] + ruler["width"] * share, ruler["y"] + ruler["height"] / 2)
    return _timed(tab)


def _slide(tab: Tab, share: float, changes: list[str]) -> float:
    """Drag the Window slider to a share of its track."""
    page = tab.page
    slider = page.get_by_test_id("stSlider").first
    track, thumb = slider.bounding_box(), slider.get_by_role("slider").bounding_box()
    assert track and thumb
    height = thumb["y"]  # The box is that of a hidden input, whose corner is at the thumb's centre.
    page.mouse.move(thumb["x"], height)
    page.mouse.down()
    page.mouse.move(track["x"] + 6 + (track["width"] - 12) * share, height)
    page.evaluate(_WATCH, ["pointerup", changes])
    page.mouse.up()
    return _timed(tab)


def _timed(tab: Tab) -> float:
    taken = tab.page.wait_for_function("window.timed").json_value()
    tab.idle()
    return float(taken)


def _medians(name: str, pairs: list[tuple[float, float]]) -> tuple[str, float, float]:
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return name, ours, theirs


def _turns(browser: Browser, ours: Dashboard, theirs: Dashboard) -> Iterator[tuple[str, float, float]]:
    """The turns that buttons lead to have been sent ahead of time, and any other waits for the server."""
    mine, bare = _open(browser, f"{ours.url}/?session=chat-400&turn=150", _CHART), _open(browser, theirs.url, _TEXT)
    with contextlib.closing(mine), contextlib.closing(bare):
        for name, button in {"Step to the next turn": "Next turn", "Jump to a compression": "Next compression"}.items():
            yield _medians(name, [(_click(mine, _HEADING, button), _click(bare, _TEXT)) for _ in range(_ROUNDS)])
        pairs = [(_pick(mine, 0.15 + 0.07 * step), _click(bare, _TEXT)) for step in range(_ROUNDS)]
        yield _medians("Pick a turn on the timeline", pairs)


def _sliders(browser: Browser, ours: Dashboard, theirs: Dashboard) -> Iterator[tuple[str, float, float]]:
    shares = [0.1 + 0.045 * (step * 3 % _ROUNDS) for step in range(_ROUNDS)]
    for messages in (100, 400, 1000):
        mine = _open(browser, f"{ours.url}/?session=chat-{messages}", _CHART)
        bare = _open(browser, f"{theirs.url}/?chart", _BARE_CHART)
        with contextlib.closing(mine), contextlib.closing(bare):
            pairs = [(_slide(mine, at, [_BUDGET, _CHART]), _slide(bare, at, [_TEXT, _BARE_CHART])) for at in shares]
        yield _medians(f"A slider on {messages // 2} turns ({messages:,} messages)", pairs)


def _launches(browser: Browser, home: Path) -> tuple[str, float, float]:
    """Each launch is a first one: an empty data folder, and a browser profile with nothing cached."""

    def launch(dashboard: Dashboard, ready: str) -> float:
        with contextlib.closing(browser.new_context(viewport={"width": 1440, "height": 900})) as profile:
            page, start = profile.new_page(), time.perf_counter()
            with dashboard:
                page.goto(dashboard.url, wait_until="commit")
                page.wait_for_function("selector => document.querySelector(selector)", arg=ready)
                return (time.perf_counter() - start) * 1000

    pairs = [
        (
            launch(Dashboard(home / f"first-{number}", launcher=True), "[aria-label='Mode switches'] .tk-note"),
            launch(Dashboard(home / "bare", script=home / "bare/bare_app.py"), _TEXT),
        )
        for number in range(_LAUNCHES)
    ]
    return _medians("Launch to five filled panels", pairs)


def _pages(browser: Browser, ours: Dashboard) -> str:
    def visit(path: str, messages: int) -> str:
        tabs: list[Tab] = []
        taken = elapsed_ms(lambda: tabs.append(Tab(browser, f"{ours.url}/{path}?session=chat-{messages}")))
        tabs[0].close()
        return f"{taken:,.0f}"

    first = visit("", _LONG)
    _open(browser, f"{ours.url}/?session=chat-{_LONG}", _CHART).close()
    rows = [("Open the session for the first time", "", first)]
    rows += [(f"Open {name} in a new tab", visit(path, 100), visit(path, _LONG)) for name, path in _PAGES.items()]
    times = []
    for messages in (100, _LONG):
        with contextlib.closing(_open(browser, f"{ours.url}/?session=chat-{messages}", _CHART)) as tab:
            turn = statistics.median(_click(tab, _HEADING, "Previous turn") for _ in range(5))
            times.append((turn, _slide(tab, 0.75, [_BUDGET]), _slide(tab, 0.2, [_BUDGET, _CHART])))
    names = ("Select another turn", "A slider, until the panels", "A slider, until the timeline too")
    rows += [(name, f"{small:,.0f}", f"{long:,.0f}") for name, small, long in zip(names, *times, strict=True)]
    return table(["Work", "100 messages, ms", "10,000 messages, ms"], rows)


def _memory(browser: Browser, ours: Dashboard) -> str:
    def resident() -> str:
        return f"{psutil.Process(ours.process.pid).memory_info().rss / 2**20:,.0f}"

    with contextlib.closing(_open(browser, f"{ours.url}/?session=chat-{_LONG}", _CHART)) as tab:
        tab.choose("Model", "Context only")
        tab.send("These words are new, so the embedder has to load.")
        expect(tab.page.get_by_text("Turn 5,001 of 5,001")).to_be_visible()
        tab.idle()
        expect(tab.page.get_by_text("the embedder is not ready")).to_have_count(0)
        tab.page.wait_for_selector(_CHART)
        rows = [("With 10,000 messages open and the embedder loaded", resident())]
        for step in range(10):
            _slide(tab, 0.75 - 0.06 * step, [_BUDGET, _CHART])
        rows.append(("After 10 slider moves on it", resident()))
    with contextlib.closing(_open(browser, f"{ours.url}/?session=chat-100", _CHART)) as tab:
        for move, key in zip(range(1, _MOVES + 41), itertools.cycle(["ArrowUp"] * 20 + ["ArrowDown"] * 20)):
            _nudge(tab.page, key)
            if move % (_MOVES // 2) == 40:
                rows.append((f"After {move} more on 100 messages", resident()))
    return table(["The server's memory", "MiB"], rows)


def _nudge(page: Page, key: str) -> None:
    page.evaluate(_WATCH, ["keydown", [_BUDGET]])
    page.get_by_role("slider", name="Window").press(key)
    page.wait_for_function("window.timed")
