"""Small fictional chats in which something is said, buried under small talk, and then needed."""

import json
import random

from turnkeep.engine import Engine
from turnkeep.messages import Message
from turnkeep.settings import Settings

_TOPICS = "gardens rivers violins comets pottery chess glaciers bridges herons lanterns meadows tides".split()
_MOODS = "calm curious lively strange pleasant tricky gentle grand".split()
ORDER = "My order number is ZX-48213."
ASKING = "What was my order number?"


def small_talk(rounds, seed=0):
    draw, messages = random.Random(seed), []
    for _ in range(rounds):
        (a, b, c), (x, y) = draw.sample(_TOPICS, 3), draw.sample(_MOODS, 2)
        messages.append(Message("user", f"Tell me something {x} about {a} and {b}."))
        messages.append(Message("assistant", f"Some people find {a} {y}, and talk of {b} or {c} for hours on end."))
    return messages


def said(text, reply="Noted, thank you for telling me."):
    return [Message("user", text), Message("assistant", reply)]


def forgetful(fact=ORDER, question=ASKING, rounds=30):
    """The fact is in turn 2, and the question causes the last turn."""
    return [*small_talk(1, seed=99), *said(fact), *small_talk(rounds), Message("user", question)]


def sliding(window=500, **changes):
    return Settings.preset("sliding-window", window=window, embedder="none", **changes)


def balanced(window=500, **changes):
    return Settings.preset("balanced", window=window, embedder="none", **changes)


def replayed(entries, settings):
    engine = Engine(entries)
    return engine, engine.replay(settings)


def write_log(path, messages, **more):
    document = {"messages": [message.to_openai() for message in messages], **more}
    path.write_text(json.dumps(document, ensure_ascii=False), "utf-8")
    return path
