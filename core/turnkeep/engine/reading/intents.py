"""What a message does in the conversation: a command, an acknowledgement, a yes, or the end of a tool task."""

import re
from collections.abc import Sequence

from turnkeep.engine.reading.cues import Cue, table
from turnkeep.engine.reading.sentences import Sentence
from turnkeep.engine.reading.words import naming, terms, width
from turnkeep.entries import Command

_COMMANDS = {
    Cue("turns", "change_topic"): Command("change_topic"),
    Cue("turns", "go_back"): Command("go_back"),
    Cue("turns", "start_over"): Command("start_over"),
    Cue("turns", "undo"): Command("undo"),
    Cue("turns", "context_on"): Command("set_mode", "context"),
    Cue("turns", "context_off"): Command("set_mode", "plain"),
}
_COURTESY, _MODE, _ACKNOWLEDGEMENT, _ASSENT, _PROPOSAL, _PLEASANTRY, _AWAITING = (
    Cue("turns", name)
    for name in ("courtesy", "mode", "acknowledgement", "assent", "proposal", "pleasantry", "awaiting")
)
_THANKS, _MOVING_ON, _FOLLOWING_UP = (Cue("turns", name) for name in ("thanks", "moving_on", "following_up"))
_COMMITMENT = Cue("turns", "commitment")
_MARKS = re.compile(r"[\s,.!?，。！？、~～…/]+")
_WORD = re.compile(r"\w")
_SHORT = 80


def command(folded: str) -> Command | None:
    """The command that a user's whole message is. Quotation marks make it a quotation."""
    if len(folded) > _SHORT:
        return None
    core = _MARKS.sub(" ", _COURTESY.remove(folded)).strip()
    core = core if core.isascii() else core.replace(" ", "")
    if _MODE.fullmatch(core):
        modes = table("turns")["modes"].items()
        return Command("set_mode", next(mode for mode, names in modes if any(name in core for name in names)))
    return next((command for cue, command in _COMMANDS.items() if cue.fullmatch(core)), None)


def acknowledges(folded: str) -> bool:
    return len(folded) <= _SHORT and not _WORD.search(_ACKNOWLEDGEMENT.remove(folded))


def assents(own: str) -> bool:
    return bool(_ASSENT.match(own))


def awaited(reply: Sequence[Sentence]) -> Sentence | None:
    """The sentence near the end of a reply that asks the user for something."""
    for sentence in reversed([s for s in reply if not s.listed or s.asks][-3:]):
        if (sentence.asks or _AWAITING.search(sentence.folded)) and not _PLEASANTRY.search(sentence.folded):
            return sentence
    return None


def proposes(sentence: Sentence) -> bool:
    return bool(_PROPOSAL.search(sentence.folded))


def commits(sentence: Sentence) -> bool:
    return bool(_COMMITMENT.search(sentence.folded))


def closes_task(message: Sequence[Sentence], reply: Sequence[Sentence], task: frozenset[str]) -> str:
    """Why a user's message closes the tool task whose words are `task`; empty if it goes on with it."""
    folded = " ".join(sentence.folded for sentence in message)[:600]
    if _MOVING_ON.search(folded) and not _FOLLOWING_UP.search(folded):
        return "the user changed the subject"
    waiting = awaited(reply)
    if waiting and assents(folded):
        return ""
    rest = [s for s in message[:8] if s.asks or not (_THANKS.search(s.folded) or acknowledges(s.folded))]
    said = naming(terms(" ".join(sentence.folded for sentence in rest)))
    shared = len(said & task)
    follows = shared >= 2 or (shared and len(said) <= 5) or any(_FOLLOWING_UP.search(s.folded) for s in rest)
    if _THANKS.search(folded) and not follows:
        return "the user thanked the assistant"
    if follows or (waiting and (shared or not any(s.asks for s in message) or width(folded) < 20)):
        return ""
    return "the user moved on" if said else "" if rest else "the user accepted the answer"


def is_courtesy(sentence: Sentence) -> bool:
    folded = sentence.folded
    return bool(acknowledges(folded) or _PLEASANTRY.search(folded) or _AWAITING.search(folded) or _THANKS.match(folded))
