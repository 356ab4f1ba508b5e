"""Reading one user's or assistant's message into the book."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from turnkeep.engine.reading import intents, statements, values
from turnkeep.engine.reading.book import Book
from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.pending import Pending, defers
from turnkeep.engine.reading.sentences import Sentence, clauses, is_request
from turnkeep.engine.reading.standing import Standing
from turnkeep.engine.reading.statements import FIRM, KINDS, PLAIN, Statement
from turnkeep.engine.reading.versions import Context, Versions
from turnkeep.engine.reading.words import naming, phrase, terms, width
from turnkeep.facts import Grade

_HEDGE, _SUPPOSED, _AGREEMENT, _TODO = (Cue("statements", name) for name in ("hedge", "supposed", "agreement", "todo"))
_MISTAKE, _CHANGE = Cue("values", "mistake"), Cue("values", "change")
_SHORT_REPLY = 400
_SUBJECT_WIDTH = 48
_CONCLUSION_WIDTH = 240

Verdict = tuple[Grade, str]


class Spoken(NamedTuple):
    """A user's or assistant's message, as the next one sees it."""

    id: int = -1
    speaker: str = ""
    by_user: bool = False
    sentences: Sequence[Sentence] = ()


class Reader:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._standing, self._pending = Standing(book), Pending(book)
        self.versions = Versions(book)

    def user(self, sentences: Sequence[Sentence], before: Spoken) -> list[Verdict]:
        """Write down what a user's message states and ends, and return the class that each finding gives it."""
        verdicts = self._answer(sentences, before)
        revoking = {sentence: cue for sentence in sentences if (cue := self._standing.revoke(sentence))}
        verdicts += [("A", f'takes back a rule ("{cue}")') for cue in revoking.values()]
        for statement in statements.read(sentences):
            if statement.sentence not in revoking or _also_orders(statement):
                self._state(statement)
                kind = KINDS[statement.kind]
                verdicts.append((kind.grade, f'{kind.about} ("{statement.cue}")' if statement.cue else kind.about))
        return verdicts + self._common([s for s in sentences if s not in revoking], before, minor=True)

    def assistant(self, sentences: Sequence[Sentence], before: Spoken, *, concludes: str | None) -> list[Verdict]:
        """`concludes` is what the user asked, if this reply is drawn from tool results."""
        book, short = self._book, sum(width(sentence.text) for sentence in sentences) <= _SHORT_REPLY
        verdicts: list[Verdict] = []
        for sentence in sentences if short else ():
            if sentence.asks:
                continue
            if cue := _AGREEMENT.search(sentence.folded):
                book.state(book.draft("constraints", sentence.text, priority=FIRM, requires_confirmation=True))
                verdicts.append(("A", f'agreed terms ("{cue[0]}")'))
            elif cue := _TODO.search(sentence.folded):
                self._pending.add(book.draft("todos", sentence.text, priority=PLAIN))
                verdicts.append(("B", f'a to-do ("{cue[0]}")'))
        verdicts += self._common(sentences, before, minor=short)
        if concludes is not None:
            for sentence in _conclusion(sentences):
                book.state(book.draft("current_status", sentence.text, subject=concludes, priority=FIRM))
                verdicts.append(("B", "a conclusion drawn from tool results"))
                concludes = ""
        return verdicts

    def _state(self, statement: Statement) -> None:
        book, kind = self._book, KINDS[statement.kind]
        if kind.persistent or kind.field == "constraints":
            self._standing.add(statement)
            return
        doubtful = kind.field == "open_questions" or bool(_HEDGE.search(statement.sentence.folded))
        fact = book.draft(
            kind.field, statement.text, priority=kind.priority, confirmed=not doubtful, requires_confirmation=doubtful
        )
        if kind.field in ("open_questions", "todos"):
            self._pending.add(fact)
        else:
            book.state(fact)

    def _answer(self, sentences: Sequence[Sentence], before: Spoken) -> list[Verdict]:
        """A yes to a proposal confirms it, with its values."""
        if before.by_user or not sentences or not intents.assents(sentences[0].own):
            return []
        if not (asked := intents.awaited(before.sentences)):
            return []
        if not intents.proposes(asked):
            return [("B", "answers the assistant's question")]
        book = self._book
        proposed = [f for f in book.stated[before.id] if f.field == "key_data" and f.id not in book.endings]
        for fact in proposed:
            self.versions.confirm(fact)
        if not proposed:
            text = max(before.sentences[-3:], key=lambda sentence: len(terms(sentence.folded))).text
            details = {"speaker": before.speaker, "sources": (before.id, book.id), "priority": FIRM}
            book.state(book.draft("facts", text, confirmed=True, **details))
        return [("A", "confirms what the assistant proposed")]

    def _common(self, sentences: Sequence[Sentence], before: Spoken, *, minor: bool) -> list[Verdict]:
        """Values, qualifiers, and the questions that are opened or closed."""
        book, verdicts = self._book, list[Verdict]()
        answering = before.by_user != book.by_user
        question = next((s for s in reversed(before.sentences) if s.asks), None) if answering else None
        prompt = question or (before.sentences[-1] if answering and before.by_user and before.sentences else None)
        revises: Literal["", "change", "mistake"] = ""
        for sentence in sentences:
            if minor:
                self._pending.close(sentence)
            if not values.pattern("gate").search(sentence.folded) and not minor:
                continue
            said = sentence.own if book.by_user else sentence.folded
            revises = "mistake" if _MISTAKE.search(said) else revises if minor else ""
            found = values.find(sentence, minor=minor, numbers=bool(revises), asked=prompt.folded if prompt else "")
            if found:
                how = revises or ("change" if _CHANGE.search(said) else "")
                verdicts += self._values(sentence, found, Context(how), prompt, before.id)
                revises = ""
            elif not revises and len(said) < 60 and _CHANGE.match(said):
                revises = "change"
            if minor and not sentence.asks and not any(value.kind == "amount" for value in found):
                verdicts += [("B", "qualifies an earlier value")] if self.versions.qualify(sentence) else []
        if question and minor and not verdicts and any(defers(sentence.folded) for sentence in sentences[:2]):
            details = {"speaker": before.speaker, "sources": (before.id, book.id), "priority": PLAIN}
            self._pending.add(book.draft("open_questions", question.text, requires_confirmation=True, **details))
            verdicts.append(("B", "leaves a question open"))
        return verdicts

    def _values(
        self, sentence: Sentence, found: list[values.Value], context: Context, prompt: Sentence | None, asked_in: int
    ) -> list[Verdict]:
        folded, verdicts = sentence.folded, list[Verdict]()
        quoted = self._book.by_user and not sentence.own.strip()
        asks = sentence.asks and not (self._book.by_user and is_request(sentence))
        doubtful = bool(asks or quoted or _HEDGE.search(folded) or _SUPPOSED.search(folded))
        for mention in values.mentions(sentence, found):
            subject, question = "", None
            if sentence.listed and sentence.heading:
                subject = "" if sentence.heading.endswith((":", "：")) else _subject(sentence.heading)
            elif not naming(mention.terms):
                subject = "" if context.revises else _subject(sentence.text[: sentence.text.find(mention.text)])
                subject = subject or (_subject(prompt.text) if prompt else "")
            if prompt and (subject or naming(mention.terms) & terms(prompt.folded)):
                question = asked_in
            fact = self.versions.add(mention, Context(context.revises, doubtful, subject, question, sentence.listed))
            what = "corrects an earlier value" if fact.supersedes else "states a key value"
            verdicts.append(("B", f'{what} ("{fact.values[0]}")'))
        return verdicts


def _subject(text: str) -> str:
    """What a heading, a question or the start of a sentence is about."""
    spans = [text[start:end] for start, end in clauses(text)]
    best = max(reversed(spans), key=lambda span: min(3, len(naming(terms(fold(span))))), default="")
    return phrase(best, _SUBJECT_WIDTH).replace("*", "") if naming(terms(fold(best))) else ""


def _also_orders(statement: Statement) -> bool:
    """Whether a revoking sentence gives a new rule too, as in "forget French, from now on answer in German"."""
    spans = clauses(statement.text)
    return False if len(spans) < 2 else statement.kind == "name"


def _conclusion(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The opening of an answer, without courtesies and the lines that only introduce a list."""
    found, room = [], _CONCLUSION_WIDTH
    for sentence in sentences[:12]:
        telling = not (sentence.asks or sentence.listed or sentence.text.endswith((":", "：")))
        if telling and not intents.is_courtesy(sentence) and (not found or width(sentence.text) <= room):
            found.append(sentence)
            room -= width(sentence.text)
    return found[:3]
