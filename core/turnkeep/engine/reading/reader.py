"""Reading one user's or assistant's message into the book."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from turnkeep.engine.reading import intents, statements, values
from turnkeep.engine.reading.book import Book
from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.pending import Pending, defers
from turnkeep.engine.reading.revocation import remainder
from turnkeep.engine.reading.sentences import Sentence, clauses, is_request
from turnkeep.engine.reading.standing import Standing
from turnkeep.engine.reading.statements import BINDING, FIRM, KINDS, LIKE, PLAIN, Statement
from turnkeep.engine.reading.things import Context
from turnkeep.engine.reading.versions import Versions
from turnkeep.engine.reading.words import listed, naming, phrase, terms, width
from turnkeep.facts import Grade

_HEDGE, _SUPPOSED, _AGREEMENT, _TODO = (Cue("statements", name) for name in ("hedge", "supposed", "agreement", "todo"))
_MISTAKE, _CHANGE = Cue("values", "mistake"), Cue("values", "change")
_ANOTHER, _CHALLENGE = Cue("values", "another"), Cue("values", "challenge")
_ENDS_IN_NUMBER = re.compile(r"\d(?:[了啦吧]|才对| now| instead| then)?\W{0,2}$")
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
        verdicts += [("B", f'takes back a rule ("{cue}")') for cue in revoking.values()]
        stating = [rest for s in sentences if (rest := remainder(s) if s in revoking else s)]
        earlier = (fact for facts in self._book.stated[-3:-1] for fact in facts)
        listing = any(
            fact.field == "constraints" and fact.priority == BINDING and not fact.persistent for fact in earlier
        )
        for statement in statements.read(stating, listing=listing):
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
            for position, sentence in enumerate(_conclusion(sentences)):
                first = not position
                subject = _subject(concludes) if first and len(naming(terms(sentence.folded))) < 3 else ""
                priority = FIRM if first or any(map(str.isdigit, sentence.text)) else LIKE
                book.state(book.draft("current_status", sentence.text, subject=subject, priority=priority))
                verdicts.append(("B", "a conclusion drawn from tool results"))
        return verdicts

    def _state(self, statement: Statement) -> None:
        book, kind = self._book, KINDS[statement.kind]
        if kind.persistent or kind.field == "constraints":
            self._standing.add(statement)
            return
        doubtful = statement.kind in ("undecided", "circumstance") or bool(_HEDGE.search(statement.sentence.folded))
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
        book = self._book
        proposed = [f for f in book.stated[before.id] if f.field == "key_data" and f.id not in book.endings]
        if not (intents.commits(asked) or (proposed and intents.proposes(asked))):
            return [("B", "answers the assistant's question")]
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
        prompt = None if prompt and intents.acknowledges(prompt.folded) else prompt
        if minor and self.versions.follows_a_price():
            self._note_remark(sentences)
        revises: Literal["", "change", "mistake"] = ""
        numeric = [bool(values.pattern("gate").search(sentence.folded)) for sentence in sentences]
        may_revise = any(numeric)
        for position, (sentence, has_number) in enumerate(zip(sentences, numeric, strict=True)):
            if minor:
                self._pending.close(sentence)
            if not has_number and not minor:
                continue
            said = sentence.own if book.by_user else sentence.folded
            revises = "mistake" if may_revise and _MISTAKE.search(said) else revises if minor else ""
            numbers = bool(revises) or bool(minor and _ENDS_IN_NUMBER.search(said) and _CHANGE.search(said))
            found = values.find(sentence, minor=minor, numbers=numbers, asked=prompt.folded if prompt else "")
            if minor and not sentence.asks and self.versions.qualify(sentence, found):
                verdicts.append(("B", "qualifies an earlier value"))
            elif found:
                challenged = minor and _meets_challenge(sentence, found, prompt)
                how = revises or ("change" if challenged or _CHANGE.search(said) else "")
                how = "" if how == "change" and _ANOTHER.search(said) else how
                context = Context(how, opening=sentences[position - 1].folded if position else "")
                verdicts += self._values(sentence, found, context, None if challenged else prompt, before.id)
                revises = ""
            elif (
                not revises
                and len(said) < 60
                and (_CHANGE.match(said) or (_CHANGE.search(said) and len(terms(said)) < 3))
            ):
                revises = "change"
        if question and minor and not verdicts and any(defers(sentence.folded) for sentence in sentences[:2]):
            details = {"speaker": before.speaker, "sources": (before.id, book.id), "priority": PLAIN}
            self._pending.add(book.draft("open_questions", question.text, requires_confirmation=True, **details))
            verdicts.append(("B", "leaves a question open"))
        return verdicts

    def _note_remark(self, sentences: Sequence[Sentence]) -> None:
        if telling := [s.text for s in sentences[:3] if not (s.asks or intents.is_courtesy(s))]:
            self._book.put(self._book.remarks, self._book.id, (self._book.speaker, max(telling, key=len)))

    def _values(
        self, sentence: Sentence, found: list[values.Value], context: Context, prompt: Sentence | None, asked_in: int
    ) -> list[Verdict]:
        folded, verdicts = sentence.folded, list[Verdict]()
        quoted = self._book.by_user and not sentence.own.strip()
        asks = sentence.asks and not (self._book.by_user and is_request(sentence))
        doubtful = bool(asks or quoted or _HEDGE.search(folded) or _SUPPOSED.search(folded))
        if all(values.is_slight(value, sentence) for value in found) and not self._introduces(sentence, found):
            return []
        for mention in values.mentions(sentence, found):
            subject, question = "", None
            if sentence.listed:
                subject = ", ".join(
                    filter(None, (phrase(h.replace("*", ""), _SUBJECT_WIDTH) for h in sentence.headings))
                )
            elif prompt and self._needs_subject(mention, context, prompt):
                subject = _subject(prompt.text)
                subject = "" if terms(fold(subject)) <= mention.terms else subject
            if prompt and (subject or naming(mention.terms) & terms(prompt.folded)):
                question = asked_in
            answers, asked = bool(prompt) and not self._book.by_user, bool(prompt and prompt.asks)
            fact = self.versions.add(
                mention,
                Context(context.revises, doubtful, subject, question, sentence.listed, answers, asked, context.opening),
            )
            what = "corrects an earlier value" if fact.supersedes else "states a key value"
            verdicts.append(("B", f'{what} ("{fact.values[0]}")'))
        return verdicts

    def _needs_subject(self, mention: values.Mention, context: Context, prompt: Sentence) -> bool:
        """Whether only the message that it answers says what a value is, as with "about 35 km"."""
        named = naming(mention.terms)
        if context.revises:
            return not named and (prompt.asks or mention.values[0].kind != "amount")
        return not (mention.lead or named) or (
            len(named) == 1 and prompt.asks and not self._book.by_user and not mention.lead
        )

    def _introduces(self, sentence: Sentence, found: list[values.Value]) -> bool:
        """A user states a name, and memory does not hold the sentence anyway."""
        book = self._book
        held = any(fact.persistent and fact.text == sentence.text for fact in book.stated[-1])
        named = [value for value in found if value.kind == "name"]
        return (
            bool(named)
            and not (held or sentence.asks)
            and (book.by_user or any(values.is_titled(v, sentence) for v in named))
        )


def _meets_challenge(sentence: Sentence, found: list[values.Value], prompt: Sentence | None) -> bool:
    """A value with no name, in reply to "are you sure?" or "that's too much", takes the place of the one before."""
    if not (prompt and _CHALLENGE.search(prompt.folded)):
        return False
    return not any(naming(mention.terms) for mention in values.mentions(sentence, found))


def _subject(text: str) -> str:
    """What a heading, a question or the start of a sentence is about."""
    spans = [text[start:end] for start, end in reversed(clauses(text))]
    # An earlier clause counts only if it speaks of a value too, since a wrong subject is worse than none.
    fitting = (span for span in spans if span is spans[0] or terms(fold(span)) & listed("attributes"))
    subjects = (phrase(span, _SUBJECT_WIDTH).replace("*", "") for span in fitting)
    return next(filter(None, subjects), "")


def _conclusion(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The opening of an answer, without courtesies and the lines that only introduce a list."""
    found, room = list[Sentence](), _CONCLUSION_WIDTH
    for sentence in sentences[:12]:
        telling = not (sentence.asks or sentence.listed or sentence.text.endswith((":", "：")))
        if telling and not intents.is_courtesy(sentence) and (not found or width(sentence.text) <= room):
            found.append(sentence)
            room -= width(sentence.text)
    return found[:3]
