"""The tour's steps. Every caption is worked out from the engine's traces and the analysis, so any log can be toured."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from turnkeep.analysis.matching import fold, message_text
from turnkeep.analysis.tracing import Story, why
from turnkeep.engine import Engine, Replay
from turnkeep.settings import Settings
from turnkeep.trace import Evicted
from turnkeep.ui.safe import shorten

CHAPTERS = ("A sliding window forgets", "The trace says why", "One click fixes it")
_PASSING_SECONDS, _READING_SECONDS = 0.4, 5.0
_QUOTE_CHARS = 130


class Step(NamedTuple):
    chapter: int
    run: Replay
    story: Story
    """What became of the fact under that run."""
    turn: int
    headline: str
    caption: str
    seconds: float = _READING_SECONDS
    """How long it stays while playing. At 0, playing stops here."""
    selected: int | None = None
    offers_fix: bool = False


@dataclass(frozen=True, slots=True)
class Script:
    steps: tuple[Step, ...]
    turn: int
    """The one on which the fact is needed."""


def write(engine: Engine, settings: Settings, fact: str, turn: int) -> Script:
    """Tour a fact that `turn` needs, and that its request lacks under `settings`."""
    run = engine.replay(settings)
    story = why(engine, run, fact, turn)
    forgetting = (_forgetting(run, story, number) for number in range(1, turn + 1))
    explaining = Step(1, run, story, turn, story.headline, story.reason, 2 * _READING_SECONDS, _source(story))
    return Script((*forgetting, explaining, *_fixing(engine, run, story)), turn)


def _forgetting(run: Replay, story: Story, turn: int) -> Step:
    trace, messages, fact = run.trace(turn), run.transcript.messages, f"“{story.phrase}”"
    size = f"The request has {trace.budget.total:,} of {trace.budget.limit:,} tokens."
    step = Step(0, run, story, turn, "", "")
    if turn == story.turn:
        reply = "".join(f" The reply: {_quote(each.text)}" for each in messages[trace.message + 1 :][:1])
        caption = f"{_quote(messages[trace.message].text)}{reply}"
        return step._replace(
            headline=f"Now it is needed, and {fact} is {'still' if story.in_prompt else 'not'} in the request",
            caption=caption,
        )
    if turn == story.left_at:
        return step._replace(
            selected=_source(story),
            headline=f"{fact} leaves the window",
            caption=f"{size} Nothing tells the model or the user.",
        )
    if said := [mention.message for mention in story.mentions if mention.turn == turn]:
        caption = f"{_quote(messages[said[0]].full_text)} It will be needed at turn {story.turn}."
        return step._replace(headline=f"Keep an eye on {fact}", caption=caption, selected=said[0])
    if turn == 1:
        caption = f"Like most applications, this one sends the newest messages that fit {run.settings.window:,} tokens."
        return step._replace(headline="A conversation begins", caption=caption)
    gone = sum(len(event.messages) for event in trace.events if isinstance(event, Evicted))
    headline = "The window is full, so the oldest messages go" if run.departures(turn) else "The window fills"
    caption = f"{size} {gone} more left on this turn." if gone else size
    return step._replace(headline=headline, caption=caption, seconds=_PASSING_SECONDS)


def _fixing(engine: Engine, run: Replay, story: Story) -> Iterator[Step]:
    if not (fix := story.fix):
        yield Step(2, run, story, story.turn, "There is nothing to apply", story.advice, 0)
        return
    caption = "This is the smallest change that brings it back. It was found by replaying the conversation."
    yield Step(2, run, story, story.turn, fix.action.rstrip("."), caption, 0, _source(story), offers_fix=True)
    fixed = engine.replay(fix.settings)
    after = why(engine, fixed, story.phrase, story.turn, fix=False)
    sent = map(message_text, fixed.turn(story.turn).request["messages"])
    lines = (line for text in sent for line in text.splitlines() if fold(story.phrase) in fold(line))
    caption = f"{fix.effect} The model now reads: {_quote(next(lines, story.phrase).lstrip('- '))}"
    yield Step(2, fixed, after, story.turn, f"“{story.phrase}” is back in the request", caption, 0, _source(story))


def _source(story: Story) -> int | None:
    """The last message that had said the fact by the turn that needs it."""
    return max((mention.message for mention in story.mentions if mention.turn <= story.turn), default=None)


def _quote(text: str) -> str:
    return f"“{shorten(text, _QUOTE_CHARS)}”"
