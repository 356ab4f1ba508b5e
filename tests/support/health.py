"""Small conversations for the tests of Health and of the HTML export."""

import itertools

from turnkeep.analysis.recorded import recorded_run
from turnkeep.engine import Engine
from turnkeep.entries import Recorded
from turnkeep.messages import Message
from turnkeep.settings import Settings

_THINGS = "herons lanterns glaciers violins orchards comets ferries kilns meadows beetles tapestries geysers".split()
_MOODS = "strange lovely restless gloomy ancient fragile noisy".split()


def said(*texts, **reply):
    """User and assistant in turn. Keywords go to each reply."""
    return [Message("assistant", text, **reply) if at % 2 else Message("user", text) for at, text in enumerate(texts)]


def small_talk(rounds, **reply):
    """About 50 tokens a round, with no facts and no repeats."""
    pairs = itertools.islice(zip(itertools.cycle(_THINGS), itertools.cycle(_MOODS)), rounds)
    rounds = (
        (
            f"Have you ever wondered why {things} seem so {mood} when the light fades?",
            f"Poets have often called {things} {mood}, though a painter might well see them quite differently.",
        )
        for things, mood in pairs
    )
    return said(*itertools.chain.from_iterable(rounds), **reply)


def replayed(entries, preset="balanced", **changes):
    return Engine(entries).replay(Settings.preset(preset, embedder="none", **changes))


def recording(messages, build):
    """The entries of an application that sends `build(history)`, a list of messages, on each turn."""
    entries = []
    for at, message in enumerate(messages):
        entries.append(message)
        if message.role == "user":
            entries.append(Recorded({"messages": [each.to_openai() for each in build(messages[: at + 1])]}, "proxy"))
    return entries


def recorded(messages, build=list):
    return recorded_run(Engine(recording(messages, build)))
