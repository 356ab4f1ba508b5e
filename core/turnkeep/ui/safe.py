"""Users' text stays text. Streamlit's labels are Markdown, which fetches images; Plotly's render tags and links."""

import html
import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def shorten(text: str, limit: int = 80) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def markdown(text: str) -> str:
    """For anything that Streamlit reads as Markdown: labels, captions, help, alerts and toasts."""
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(text.split()))


def plotly(text: str, limit: int = 80) -> str:
    """For a chart's labels and hover text."""
    return html.escape(shorten(text, limit), quote=False).replace("%{", "%&#123;")
