"""Rendering a report. Every value in the template passes through one function, so no part can miss the mask."""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from turnkeep.analysis.cost import money
from turnkeep.analysis.matching import message_text, tools_text
from turnkeep.analysis.palette import SECTION_COLOURS
from turnkeep.analysis.report.content import details, side
from turnkeep.analysis.report.masking import KINDS, Kind, Mask, Secret, find_secrets
from turnkeep.analysis.run import Run
from turnkeep.errors import InputError
from turnkeep.messages import well_formed

_EXCERPT_CHARS = 110
_FILE_NAME_CHARS = 60


class Report:
    """One run makes a report of a session, and several runs of one log make a comparison."""

    def __init__(self, runs: Mapping[str, Run], title: str = "", turn: int = -1) -> None:
        """`runs` is by label, and `turn` is the one at which the file opens."""
        if not runs or not all(map(len, runs.values())):
            raise InputError("There is nothing to export: the session has no turns yet.")
        first = next(iter(runs.values()))
        turn = first.trace(turn).turn
        self.title = title or "Untitled session"
        self._values: dict[str, Any] = {
            "title": self.title,
            "opening": turn,
            "messages": first.transcript.messages[: first.transcript.settled],
            "turn_of": {mark.cause: number for number, mark in enumerate(first.transcript.turns, 1)},
            "sides": [side(label, run, turn, first) for label, run in runs.items()],
            "details": details(list(runs.values()), turn),
        }

    @functools.cached_property
    def secrets(self) -> list[Secret]:
        """The keys, e-mail addresses and phone numbers in the file, found by rendering it once."""
        texts = dict.fromkeys(message.full_text for message in self._values["messages"])
        self._render(lambda text: texts.setdefault(text) or text, excerpts=False)
        return find_secrets(texts)

    def html(self, mask: Collection[Kind] = KINDS, also: Iterable[str] = ()) -> str:
        """`mask` names the kinds to mask, and `also` any other phrases, such as people's names."""
        return well_formed(self._render(functools.cache(self.mask(mask, also))))

    def file_name(self, mask: Collection[Kind] = KINDS, also: Iterable[str] = ()) -> str:
        words = re.findall(r"\w+", self.mask(mask, also)(self.title).lower())
        return "-".join(["turnkeep", *words])[:_FILE_NAME_CHARS] + ".html"

    def mask(self, kinds: Collection[Kind] = KINDS, also: Iterable[str] = ()) -> Mask:
        return Mask([secret for secret in self.secrets if secret.kind in kinds], also)

    def _render(self, masked: Callable[[str], str], *, excerpts: bool = True) -> str:
        def finish(value: object) -> object:
            return value if isinstance(value, Markup | int) else masked(str(value))

        def excerpt(text: str) -> Markup:
            """Masked before it is cut, since half a key is not recognised."""
            line = " ".join(masked(text)[: _EXCERPT_CHARS * 4].split()) if excerpts else ""
            return Markup.escape(line if len(line) <= _EXCERPT_CHARS else line[:_EXCERPT_CHARS] + "…")

        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            finalize=finish,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        templates.globals.update(colours={name: Markup(colour) for name, colour in SECTION_COLOURS.items()})
        templates.filters.update(
            n=lambda number: Markup(f"{number:,.0f}"),
            percent=lambda share: Markup(f"{share:.0%}"),
            money=lambda dollars: Markup(money(dollars)),
            excerpt=excerpt,
            message_text=message_text,
            tools_text=lambda request: tools_text(request).replace("\0", "·"),
        )
        return templates.get_template("report.html").render(self._values)
