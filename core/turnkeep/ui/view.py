"""HTML that Python renders with auto-escaping, shown through one small component that reports clicks and keys.

In a template, `data-act="name"` makes a button or input report its `data-*` attributes, `data-key="ArrowLeft"` gives
a button a key, and `data-reveal="token"` scrolls an element into view whenever the token changes, as `data-top`
scrolls a pane back to its top.
"""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import jinja2
import streamlit as st
from markupsafe import Markup

from turnkeep.ui import safe, theme

Action: TypeAlias = Mapping[str, str]
"""The `data-*` attributes of what was used, and the `value` of an input."""


class Previews(NamedTuple):
    """Where the browser fetches what some actions lead to, and shows it before it reports them.

    The `data-*` attributes of the HTML's root say what it shows. They go with each fetch, and with the next report,
    which is the action `previewed` if the user does nothing else. Buttons with `data-ahead` are fetched unasked.
    """

    address: str
    acts: tuple[str, ...]


FOLDER = Path(__file__).parent
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters.update(
    n="{:,.0f}".format,
    percent="{:.0%}".format,
    signed=lambda number: f"{number:+,.0f}".replace("-", "−"),
    dollars=lambda amount: f"${amount:,.2f}" if amount >= 1 else f"${amount:.3f}",
    counted=lambda number, noun: f"{number:,} {noun}{'s' * (number != 1)}",
    shorten=safe.shorten,
)


def render(template: str, /, **values: Any) -> Markup:
    """Render a template, named by its path under `turnkeep/ui`."""
    return Markup(_TEMPLATES.get_template(template).render(values))


def preload() -> None:
    """Have the browser fetch the component's code while the page is being worked out."""
    with st.container(key="preload"):
        _component()(key="preload-view", data=["", None])


def show(
    html: Markup, *, key: str, on_action: Callable[[Action], None] | None = None, previews: Previews | None = None
) -> None:
    """Show rendered HTML. `on_action` is a Streamlit callback, so it runs before the rerun that a click causes."""

    def report() -> None:
        # An action that arrives together with a change of page finds its state gone.
        if on_action and (action := st.session_state.get(key, {}).get("action")):
            on_action(action)

    _component()(key=key, data=[html, previews], on_action_change=report)


def text(words: str) -> None:
    """Show users' text as it is, with its line breaks."""
    st.html(Markup('<div class="tk-text">{}</div>').format(words))


def style(*sheets: str) -> None:
    """Add style sheets, named by their paths under `turnkeep/ui`, to the page."""
    st.html(_style(sheets))


@functools.cache
def _style(sheets: tuple[str, ...]) -> str:
    colours = "".join(f".s-{section}{{--section:{colour}}}" for section, colour in theme.SECTION_COLOURS.items())
    rules = "".join((FOLDER / sheet).read_text("utf-8") for sheet in sheets)
    # Streamlit keeps a style with nothing beside it where it keeps toasts, and a toast would take its place.
    return f'<span class="tk-style"></span><style>{colours}{rules}</style>'


@st.cache_resource(show_spinner=False)
def _component() -> Callable[..., Any]:
    script = (FOLDER / "assets/view.js").read_text("utf-8")
    return st.components.v2.component("turnkeep_view", js=script, isolate_styles=False)
