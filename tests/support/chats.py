"""Small fictional chats for tests of the engine."""

import json

from turnkeep.engine import Engine
from turnkeep.messages import Message, ToolCall, content_text
from turnkeep.settings import Settings

_SUBJECTS = "clouds rivers owls bridges mosses tides drums comets ferns kites glaciers lanterns".split()


def said(user, assistant="Noted.", time=None):
    return [Message("user", user, time=time), Message("assistant", assistant, time=time)]


def small_talk(rounds, start=0, time=None):
    """Class C exchanges of about 45 tokens, no two alike."""
    messages = []
    for n in range(start, start + rounds):
        a, b, c = (_SUBJECTS[n // 12**place % 12] for place in range(3))
        reply = f"People often find {a} calming, while {b} and {c} tend to surprise them in all sorts of ways."
        messages += said(f"Funny how {a} resemble {b} and {c} sometimes", reply, time)
    return messages


def look_up(id, result, **arguments):
    call = ToolCall(id, "look_up", json.dumps(arguments))
    return [Message("assistant", calls=(call,), reasoning=f"I need {id}."), Message("tool", result, call_id=id)]


def replay(entries, preset="balanced", **changes):
    return Engine(entries).replay(Settings.preset(preset, **{"window": 1000, "embedder": "none", **changes}))


def prompt(turn):
    return "\n".join(map(content_text, turn.request["messages"]))


def events(run, kind):
    return [event for trace in run.traces() for event in trace.events if event.kind == kind]


def shown(trace):
    return [slot.message for slot in trace.slots]
