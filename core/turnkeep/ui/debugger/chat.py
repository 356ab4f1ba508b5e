"""The conversation, with each message marked by its fate at the turn on screen. A long one is shown in part."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from turnkeep.analysis.run import Run
from turnkeep.engine.replay import Replay
from turnkeep.engine.search.citations import check_citations
from turnkeep.facts import Grade
from turnkeep.messages import Message
from turnkeep.ui import view
from turnkeep.ui.debugger.scene import Fate, Scene, turn_of

_PAGE = 14
"""Messages are shown three such pages at a time, so stepping through turns seldom changes which."""
_MOST_MATCHES = 60
_EXCERPT_CHARS, _SELECTED_CHARS = 600, 20_000
_BRACKETS = r"([\[【][^\[\]【】\n]{1,60}[\]】])"
_CITED = Markup('<button class="tk-chip s-knowledge" data-act="chunk" data-chunk="{0}" data-turn="{1}">[{0}]</button>')
_UNKNOWN = Markup('<span class="tk-chip bad">[{0}]</span>')


class Row(NamedTuple):
    id: int
    message: Message
    text: Markup
    fate: Fate
    grade: Grade
    cue: str
    turn: int
    """The turn that it answers, or 0 if it is not a reply."""
    pinned: bool
    near: bool
    """It belongs to the turn on screen, so the Tab key reaches it."""
    flag: str


class Chat(NamedTuple):
    """What is shown of the conversation, apart from the fates."""

    replay: Replay
    """It knows classes and pins."""
    cited: Run
    """The run whose chunks the replies were written from."""
    search: str = ""
    around: int | None = None
    """A message that the reader has scrolled to."""


def transcript(scene: Scene | None, chat: Chat, *, controls: bool = False) -> Markup:
    """The messages, for a parent with the class `tk-scroll`. Without a scene they have no fates."""
    messages = chat.replay.transcript.messages[: chat.replay.transcript.settled]
    cause, selected = (scene.trace.message, scene.selected) if scene else (len(messages) - 1, None)
    focus = next(id for id in (chat.around, selected, min(cause + 1, len(messages) - 1)) if id is not None)
    start = max(0, min(focus // _PAGE - 1, (len(messages) - 1) // _PAGE - 2)) * _PAGE
    found = _matches(messages, chat.search) if chat.search else None
    ids = range(start, min(start + 3 * _PAGE, len(messages))) if found is None else found[-_MOST_MATCHES:]
    return view.render(
        "debugger/templates/chat.html",
        rows=_rows(ids, scene, chat, {cause, cause + 1, focus}),
        matches=None if found is None else len(found),
        earlier=start if found is None else 0,
        later=len(messages) - start - len(ids) if found is None else 0,
        focus=focus,
        cause=cause,
        selected=selected,
        controls=controls,
    )


def _matches(messages: Sequence[Message], search: str) -> list[int]:
    wanted = search.casefold()
    return [id for id, message in enumerate(messages) if wanted in message.full_text.casefold()]


def _rows(ids: Iterable[int], scene: Scene | None, chat: Chat, near: Collection[int]) -> list[Row]:
    log, state = chat.replay.transcript, chat.replay.upcoming()
    rows = []
    for id in ids:
        message = log.messages[id]
        answers = message.role == "assistant" and id > 0 and log.messages[id - 1].role in ("user", "tool")
        turn = turn_of(log, id) if answers else 0
        sent = (
            chat.cited.trace(turn).knowledge.sources if turn and message.text and state.application.documents else None
        )
        limit = _SELECTED_CHARS if scene and id == scene.selected else _EXCERPT_CHARS
        text = _marked(_excerpt(message.text, limit, chat.search), chat.search, turn, sent)
        fate = scene.fate(id) if scene else Fate("later")
        reachable = id in near or bool(chat.search)
        flag = check_citations(message.text, sent).reason if sent is not None else ""
        rows.append(Row(id, message, text, fate, *chat.replay.classify(id), turn, id in state.pinned, reachable, flag))
    return rows


def _excerpt(text: str, limit: int, search: str) -> str:
    if len(text) <= limit:
        return text
    start = max(0, text.lower().find(search.lower()) - 60)
    rest = len(text) - start - limit
    return "…" * bool(start) + text[start : start + limit] + (f"… [{rest:,} more characters]" if rest > 0 else "")


def _marked(text: str, search: str, turn: int, sent: Sequence[int] | None) -> Markup:
    """The text with the search highlighted, or else with its citations as buttons."""
    if not search and sent is None:
        return escape(text)
    pieces: list[str] = re.split(f"({re.escape(search)})" if search else _BRACKETS, text, flags=re.IGNORECASE)
    for at in range(1, len(pieces), 2):
        if search:
            pieces[at] = Markup("<mark>{}</mark>").format(pieces[at])
        elif (found := check_citations(pieces[at], sent or ())).cited:
            links = ((_UNKNOWN if number in found.unknown else _CITED).format(number, turn) for number in found.cited)
            pieces[at] = Markup(" ").join(links)
    return Markup().join(pieces)
