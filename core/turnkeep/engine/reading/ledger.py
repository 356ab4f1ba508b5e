"""Every message's reading, and the facts that the log has stated and ended."""

import functools
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from turnkeep.engine.reading import intents
from turnkeep.engine.reading.book import Book
from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.reader import Reader, Spoken, Verdict
from turnkeep.engine.reading.sentences import Sentence, both_ends, split
from turnkeep.engine.reading.statements import LIKE, STANDING
from turnkeep.engine.reading.values import pattern
from turnkeep.engine.reading.versions import Chain
from turnkeep.engine.reading.words import terms, width
from turnkeep.entries import Command
from turnkeep.facts import Ending, Fact, Grade
from turnkeep.messages import Message

_BACK, _CORRECTING = Cue("turns", "back"), Cue("turns", "correcting")
_BARE = "a bare acknowledgement"
_REPEAT_SPAN = 40
"""In messages. Later than this, the same words are said afresh."""
_ROUTINE_WIDTH = 160
_TASK_CHARACTERS = 1500
_MOST_TASK_TERMS = 600


@dataclass(frozen=True, slots=True)
class Reading:
    grade: Grade = "C"
    cue: str = ""
    """What decided the class."""
    bare: bool = False
    """A repeat, a bare acknowledgement, or a short routine reply to one."""
    topics: frozenset[str] = frozenset()
    """Which values of the `promote` setting would make it class A."""
    command: Command | None = None
    """The command that a user's whole message is."""
    closes_task: str = ""
    """Why a user's message closes the open tool task, such as "the user moved on"; empty if it does not."""
    refers_back: str = ""
    """The words with which a user's message points at earlier conversation."""
    corrects: bool = False
    """A user's message corrects the assistant."""
    failed: bool = False
    """A tool result that reports an error."""
    gist: str = ""
    """Its most telling sentence, for a line of topic and conclusion."""


class _Thread(NamedTuple):
    """What the next message follows."""

    last: Spoken = Spoken()
    asked: str = ""
    """The gist of the latest user message."""
    results: bool = False
    """Tool results have come since the last reply."""
    task: frozenset[str] | None = None
    """The words of the open tool task."""


class Ledger:
    """Append-only. A reading depends on earlier messages alone, and every look-up is limited to ids below `upto`."""

    def __init__(self) -> None:
        self.readings: list[Reading] = []
        self._book = Book()
        self._reader = Reader(self._book)
        self._thread = self._thread_before = _Thread()
        self._seen: dict[tuple[str, str], int] = {}
        self._rules: dict[int, list[Fact]] = {}
        """For a message that does little but give or accept rules, those rules."""
        self._settled_chain = functools.lru_cache(100_000)(self._chain)

    def add(self, message: Message, time: datetime) -> None:
        self._book.open(message, time)
        self._thread_before = self._thread
        if message.role == "system":
            reading = Reading("A", "the application's instructions")
        elif message.role == "tool":
            reading = self._read_result(message)
        else:
            text = both_ends(message.text)
            sentences = split(text, user=message.role == "user")
            read = self._read_user if message.role == "user" else self._read_reply
            reading = read(message, text, sentences)
            if sentences or message.role == "user":
                spoken = Spoken(self._book.id, message.speaker, message.role == "user", sentences)
                self._thread = self._thread._replace(last=spoken)
        self.readings.append(reading)

    def pop(self) -> None:
        """Take back the last message, which was a user's."""
        self.readings.pop()
        self._book.take_back()
        self._thread = self._thread_before

    def stated(self, message: int) -> tuple[Fact, ...]:
        return tuple(self._book.stated[message])

    def ended_by(self, message: int) -> tuple[Fact, ...]:
        return tuple(self._book.ended.get(message, ()))

    def ending(self, fact: Fact, upto: int) -> Ending | None:
        ending = self._book.endings.get(fact.id)
        return ending if ending and ending.message < upto else None

    def origin(self, fact: Fact) -> str:
        """The id of the first fact that said the same."""
        return self._book.origins.get(fact.id, fact.id)

    def live(self, upto: int) -> list[Fact]:
        """The rules and key values stated so far that have not ended or expired, without repeats."""
        now = self._book.times[min(upto, len(self.readings)) - 1] if upto and self.readings else None
        found = {
            self.origin(fact): fact
            for facts in self._book.stated[:upto]
            for fact in facts
            if (fact.field in ("constraints", "key_data") or (fact.persistent and fact.priority > LIKE))
            and not self.ending(fact, upto)
            and not (fact.expires and now and fact.expires <= now)
        }
        return list(found.values())

    def chain(self, message: int, upto: int) -> Chain:
        """The last message may yet be taken back, so only what leaves it out is kept for the next replay."""
        return (self._settled_chain if upto < len(self.readings) else self._chain)(message, upto)

    def _chain(self, message: int, upto: int) -> Chain:
        chain = self._reader.versions.chain(message, upto)
        endings = [self.ending(fact, upto) for fact in self._book.stated[message] if fact.field != "key_data"]
        later = [self._last(ending, upto) for ending in endings if ending and ending.how in ("superseded", "revoked")]
        if not later:
            return chain
        return Chain(tuple(sorted({*chain.related, *later}, reverse=True)), tuple({*chain.successors, *later}))

    def withdrawn(self, message: int, upto: int) -> bool:
        """The message gives a rule that no longer stands, or is the short reply that accepted it."""
        if not (rules := self._rules.get(message)):
            return False
        now = self._book.times[upto - 1]
        return any(self.ending(rule, upto) or (rule.expires and rule.expires <= now) for rule in rules)

    def _last(self, ending: Ending, upto: int) -> int:
        while ending.successor and (later := self.ending(ending.successor, upto)):
            ending = later
        return ending.message

    def _read_result(self, message: Message) -> Reading:
        failed = message.failed or bool(pattern("failure").match(fold(message.text[:400]).lstrip()))
        self._thread = self._thread._replace(results=True)
        self._extend_task(message.text)
        return Reading("C", "a failed tool call" if failed else "a raw tool result", failed=failed)

    def _read_user(self, message: Message, text: str, sentences: list[Sentence]) -> Reading:
        thread, folded = self._thread, fold(text).strip()
        command = intents.command(folded)
        verdicts = [] if command else self._reader.user(sentences, thread.last)
        self._note_rules(text)
        own = " ".join(sentence.own for sentence in sentences)
        back, corrects = _BACK.search(own), _CORRECTING.search(own)
        if corrects:
            verdicts.append(("B", f'corrects the assistant ("{corrects[0]}")'))
        reply = () if thread.last.by_user else thread.last.sentences
        # A yes to a reply that was itself routine confirms nothing.
        idle = bool(reply) and self.readings[thread.last.id].bare and all(grade != "A" for grade, _ in verdicts)
        routine = "" if command or message.parts else self._routine(message, folded, [] if idle else verdicts)
        asked = intents.awaited(reply) if routine and not idle else None
        if asked and (routine != _BARE or intents.proposes(asked)):
            routine = ""
        closes = intents.closes_task(sentences, reply, thread.task) if thread.task is not None and reply else ""
        gist = "" if routine or command else _gist(sentences)
        self._thread = _Thread(thread.last, gist, False, None if closes else thread.task)
        grade, cue = _decide(verdicts, "a command" if command else routine)
        topics = frozenset(["code"] if pattern("code").search(text) else ())
        return Reading(
            grade, cue, bool(routine), topics, command, closes, back[0] if back else "", bool(corrects), gist=gist
        )

    def _read_reply(self, message: Message, text: str, sentences: list[Sentence]) -> Reading:
        thread, book = self._thread, self._book
        concludes = thread.results and not message.calls
        subject = thread.asked if concludes else None
        echoes = thread.last.by_user and width(text) <= _ROUTINE_WIDTH and not concludes
        if echoes and thread.last.id in self._rules:
            book.put(self._rules, book.id, self._rules[thread.last.id])
        verdicts = self._reader.assistant(sentences, thread.last, concludes=subject)
        if message.calls or thread.task is not None:
            self._extend_task(" ".join([thread.asked, text, *(call.arguments[:200] for call in message.calls)]))
        if not message.calls:
            self._thread = self._thread._replace(results=False)
        routine = "" if message.calls or message.parts else self._routine(message, fold(text).strip(), verdicts)
        if echoes and not (routine or verdicts or message.calls) and self.readings[thread.last.id].cue == _BARE:
            asked = intents.awaited(sentences)
            routine = "" if asked and intents.commits(asked) else "a routine reply"
        grade, cue = _decide(verdicts, "a tool call" if message.calls and not verdicts else routine)
        topics = [topic for topic, on in (("code", pattern("code").search(text)), ("conclusions", concludes)) if on]
        return Reading(
            grade,
            cue,
            bool(routine),
            frozenset(topics),
            gist="" if routine or book.id in self._rules else _gist(sentences),
        )

    def _note_rules(self, text: str) -> None:
        facts = self._book.stated[-1]
        rules = [
            f for f in facts if f.priority == STANDING and f.field == "constraints" and f.sources == (self._book.id,)
        ]
        other_values = any(f.values and not any(f.text in rule.text for rule in rules) for f in facts)
        if rules and not other_values and width(text) - sum(width(rule.text) for rule in rules) <= _ROUTINE_WIDTH:
            self._book.put(self._rules, self._book.id, rules)

    def _routine(self, message: Message, folded: str, verdicts: list[Verdict]) -> str:
        """Why the message adds nothing; empty if it does."""
        book = self._book
        if not verdicts and intents.acknowledges(folded):
            return _BARE
        if len(message.text) > len(folded) + 100:
            return ""
        earlier = self._seen.get(key := (message.speaker, folded), -_REPEAT_SPAN - 1)
        book.put(self._seen, key, book.id)
        news = book.id in book.ended or any(
            fact.id not in book.origins for fact in book.stated[-1] if fact.priority > LIKE
        )
        return "a repeat" if book.id - earlier <= _REPEAT_SPAN and not news else ""

    def _extend_task(self, text: str) -> None:
        task = self._thread.task or frozenset()
        words = terms(fold(text[:_TASK_CHARACTERS]))
        self._thread = self._thread._replace(task=words | task if len(task) < _MOST_TASK_TERMS else words)


def _decide(verdicts: list[Verdict], routine: str) -> Verdict:
    if routine or not verdicts:
        return "C", routine or "small talk or a routine exchange"
    return min(verdicts, key=lambda verdict: verdict[0])


def _gist(sentences: list[Sentence]) -> str:
    """The longest of the opening sentences, among those that are short enough to quote."""
    opening = [
        sentence.text
        for sentence in sentences[:4]
        if 20 <= width(sentence.text) <= 200 and sentence.text[-1] not in ":："
    ]
    return max(opening, key=lambda text: min(width(text), 80), default="")
