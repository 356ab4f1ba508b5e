"""Labelled conversations: a folder of sets, or LoCoMo's file as its authors publish it."""

import json
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from turnkeep.logs.openai_chat import read_messages
from turnkeep.messages import Json, Message

_ADVERSARIAL = 5
"""LoCoMo's category of questions that have no answer."""


class Question(NamedTuple):
    text: str
    evidence: Sequence[int]


class Labelled(NamedTuple):
    messages: Sequence[Message]
    questions: Sequence[Question]

    def is_answered(self, question: Question, prompt: str) -> bool:
        """Every sentence of every evidence message is in the prompt, apart from spacing and punctuation."""
        held = _letters(prompt)
        sentences = (
            s for id in question.evidence for s in re.split(r"(?<=[.!?])\s+|[。！？\n]", self.messages[id].text)
        )
        return all(_letters(sentence) in held for sentence in sentences)


def load_sets(data: Path) -> dict[str, list[Labelled]]:
    """Each folder in `data` is a set, and so is `data` itself if it has no folders."""
    if data.is_file():
        return {data.stem: _read(data)}
    folders = sorted(path for path in data.iterdir() if path.is_dir()) or [data]
    sets = {folder.name: [one for path in sorted(folder.glob("*.json")) for one in _read(path)] for folder in folders}
    return {name: logs for name, logs in sets.items() if logs}


def _read(path: Path) -> list[Labelled]:
    content = json.loads(path.read_bytes())
    if isinstance(content, list):
        return [_locomo(sample) for sample in content]
    questions = [Question(entry["question"], entry["evidence"]) for entry in content["questions"]]
    return [Labelled(list(read_messages(content["messages"])), questions)]


def _locomo(sample: Json) -> Labelled:
    """Questions with no answer, or whose evidence names no message, are left out."""
    talk, messages, ids = sample["conversation"], list[Message](), {}
    for number in sorted(int(key[8:]) for key in talk if re.fullmatch(r"session_\d+", key)):
        start = datetime.strptime(talk[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for position, said in enumerate(talk[f"session_{number}"]):
            ids[said["dia_id"]] = len(messages)
            text = said["text"].strip() + (f" [image: {said['blip_caption']}]" if said.get("blip_caption") else "")
            role = "assistant" if messages and said["speaker"] != messages[0].name else "user"
            messages.append(Message(role, text, said["speaker"], start + timedelta(seconds=20 * position)))
    questions = []
    for entry in sample["qa"]:
        named = re.findall(r"D\d+:\d+", " ".join(entry["evidence"]))
        if entry["category"] != _ADVERSARIAL and named and all(name in ids for name in named):
            questions.append(Question(entry["question"], [ids[name] for name in named]))
    return Labelled(messages, questions)


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", unicodedata.normalize("NFKC", text.replace("&lt;", ""))).casefold()
