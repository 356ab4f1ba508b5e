"""Open questions and to-dos, until a later sentence answers or finishes them."""

from typing import NamedTuple

from turnkeep.engine.reading.book import Book
from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.sentences import Sentence
from turnkeep.engine.reading.words import terms
from turnkeep.facts import Ending, Fact

_DONE, _DEFERRAL, _UNDECIDED, _TODO = (Cue("statements", name) for name in ("done", "deferral", "undecided", "todo"))
_NEGATIVE = Cue("rules", "negative")
_COMPARED = 12


class Item(NamedTuple):
    fact: Fact
    terms: frozenset[str]


class Pending:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._items: list[Item] = []

    def add(self, fact: Fact) -> None:
        words = terms(_UNDECIDED.remove(fold(fact.text)))
        self._book.push(self._items, Item(self._book.state(fact), words - {"remind", "提醒"}))

    def close(self, sentence: Sentence) -> None:
        book, folded = self._book, sentence.folded
        waiting = [item for item in self._items[-_COMPARED:] if item.fact.id not in book.endings]
        if not waiting or sentence.asks:
            return
        said = terms(folded)
        for fact, words in waiting:
            shared = len(said & words)
            if not shared or shared * 2 < len(words) or fact.id.startswith(f"{book.id}."):
                continue
            if defers(folded) or _UNDECIDED.search(folded) or _TODO.search(folded):
                return
            if fact.field == "open_questions" and said - words and (shared > 1 or len(words) == 1):
                book.end(fact, Ending("answered", book.id))
            elif fact.field == "todos" and _DONE.search(folded) and not _NEGATIVE.search(folded):
                book.end(fact, Ending("done", book.id))


def defers(folded: str) -> bool:
    return bool(_DEFERRAL.search(folded))
