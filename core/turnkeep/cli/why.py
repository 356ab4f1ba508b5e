"""`turnkeep why`: where a phrase went, and what brings it back."""

from typing import Annotated

import typer

from turnkeep.cli.options import (
    AsJson,
    ConversationNumber,
    EngineOptions,
    Log,
    Recorded,
    TurnNumber,
    with_engine_options,
)
from turnkeep.cli.terminal import one_line, say, say_json


@with_engine_options
def why(
    log: Log,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Words from the fact, as they were said.")],
    options: EngineOptions,
    turn: TurnNumber = None,
    conversation: ConversationNumber = None,
    recorded: Recorded = None,
    as_json: AsJson = False,
) -> None:
    """Say why a fact is or is not in a request, and which setting brings it back."""
    from turnkeep.analysis import tracing
    from turnkeep.analysis.tracing.copies import PLACES
    from turnkeep.cli.subject import Subject

    subject = Subject(log, conversation, options)
    story = tracing.why(subject.engine, subject.run(recorded), text, turn or -1, settings=subject.settings)
    if as_json:
        say_json(story.to_json())
        return
    say(f"Turn {story.turn}: {story.headline} [{story.verdict}]\n{story.reason}")
    if len(story.findings) > 1:
        say("\nOn the way:\n" + "\n".join(f"  {finding.sentence}" for finding in story.findings))
    if story.mentions:
        say(f"\nSaid at turn {', '.join(dict.fromkeys(str(mention.turn) for mention in story.mentions))}.")
        for first, last, sections in story.timeline:
            turns = f"{first}" if first == last else f"{first}-{last}"
            say(f"  {turns:>11}  {', '.join(PLACES[section] for section in sections) or 'absent'}")
    if story.closest:
        say("\nThe closest messages:")
        for id in story.closest:
            say(f"  {f'#{id}':>6}  {one_line(subject.engine.transcript.messages[id].full_text, 100)}")
    if story.advice:
        say(f"\n{story.advice}")
    if story.fix:
        say(f"  {story.fix.flags or '--replayed'}")
