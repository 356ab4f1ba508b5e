"""Whatever a file holds, it gives a conversation that can be stored, or an InputError."""

import contextlib
import copy
import json
import os
import random

import pytest

from tests.support import logs
from turnkeep.archive import Export, write_export
from turnkeep.errors import InputError
from turnkeep.logs import json_text, open_log, to_openai

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
TEXTS = {
    name: log if isinstance(log, str) else json.dumps(log)
    for name, log in (logs.TRANSCRIPTS | logs.RECORDINGS | {"Claude Code": logs.CLAUDE_CODE}).items()
}
TEXTS["export"] = write_export(Export(logs.read(logs.RECORDINGS["Langfuse/trace"]).entries)).decode()
TYPED = {"CSV": logs.TABLE, "Text": logs.TEXT}
ODD = [
    None,
    True,
    0,
    -1,
    1e308,
    float("nan"),
    10**30,
    "",
    "\ud83d",
    "\0",
    "²",
    "[",
    "01/02/03",
    [],
    {},
    [[]],
    [None],
    [{}],
]


def survives(data):
    with contextlib.suppress(InputError):
        log = open_log(data)
        for index in range(len(log.listing)):
            conversation = log.conversation(index)
            json.dumps([to_openai(conversation), conversation.title], ensure_ascii=False, allow_nan=False).encode()
            write_export(Export(conversation.entries))


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


VALUES = {name: json_text.read_values(text) for name, text in TEXTS.items() if "fenced" not in name}
PIECES = [(key, holder[key]) for values in VALUES.values() for holder, key in places(values)]
KEYS = [key for key, _ in PIECES if isinstance(key, str)]


@pytest.mark.parametrize("name", VALUES)
def test_any_value_in_any_place(name):
    draw = random.Random(name)
    for _ in range(ROUNDS):
        values = copy.deepcopy(VALUES[name])
        for _ in range(draw.randint(1, 3)):
            holder, key = draw.choice(list(places(values)))
            value = copy.deepcopy(draw.choice(ODD) if draw.random() < 0.6 else draw.choice(PIECES)[1])
            if isinstance(holder, dict) and draw.random() < 0.4:
                holder.pop(key) if draw.random() < 0.5 else holder.update({draw.choice(KEYS): value})
            else:
                holder[key] = value
        survives("\n".join(map(json.dumps, values)).encode())


@pytest.mark.parametrize("name", [*TYPED, "OpenAI chat/printed", "OpenAI chat/fenced", "Langfuse/trace"])
def test_any_damage_to_the_bytes(name):
    draw, whole = random.Random(name), (TEXTS | TYPED)[name].encode()
    marks = [b"", b"\0", b"\xff", b"\r", b"\n", b'"', b",", b":", b"[", b"```", b"99", b"/", "：²".encode(), whole[:30]]
    for _ in range(ROUNDS * 3):
        data = bytearray(whole)
        for _ in range(draw.randint(1, 4)):
            at = draw.randrange(len(whole))
            data[at : at + draw.choice([0, 1, 9])] = draw.choice(marks)
        survives(bytes(data))
