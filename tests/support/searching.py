"""Small searches: a story, enough small talk to push it out of the window, and a question."""

import zlib

import numpy as np

from tests.support.small_talk import chat, small_talk
from turnkeep.engine import Engine
from turnkeep.engine.ports import NoModels
from turnkeep.settings import Settings


def settings(**changes):
    only_search = {"window": 1200, "embedder": "none", "summary": False, "memory": False, "by_class": False}
    return Settings(**only_search | changes)


def buried(*story, language="en"):
    return Engine(chat(*story, *small_talk(language, 80)))


def ask(engine, question, **changes):
    return engine.replay(settings(**changes)).ask(question).trace


def block(trace):
    return "".join(trace.retrieval.lines)


class CountingModels(NoModels):
    """An embedder that hashes words into a vector, keeps its calls, and can be not ready."""

    def __init__(self):
        self.calls, self.ready = [], True

    def embedder(self, name):
        return None if name == "none" else self

    def embed(self, texts):
        if not self.ready:
            return None
        self.calls.append(list(texts))
        rows = np.full((len(texts), 64), 0.01, np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in text.lower().split():
                row[zlib.crc32(word.strip(".,?!").encode()) % 64] += 1
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)
