"""What is sent of a message: all of a short one, and the best passages of a long one with those that they need."""

from collections.abc import Iterable

from turnkeep.engine.moment import Moment
from turnkeep.engine.search.ranking import Ranking
from turnkeep.engine.search.words import CUES, fold

_GAP = " […] "
_MOST_CHARS_PER_TOKEN = 12
_VALUE_PASSAGES = 3


def excerpt(id: int, ranking: Ranking, moment: Moment, room: int, *, with_values: bool = False) -> str:
    """Further passages are added while `room` lasts. `with_values` puts first those that state the message's values."""
    settings, meter, corpus = moment.settings, moment.meter, ranking.history.corpus
    span = corpus.span(id)
    text = corpus.passages[span.start] if len(span) == 1 else moment.transcript.messages[id].full_text
    whole = min(settings.whole_tokens, room)
    if len(span) > 1 and (len(text) > whole * _MOST_CHARS_PER_TOKEN or meter.text(text) > whole):
        stating = _stating(id, ranking, moment) if with_values else []
        best = ranking.best_passages(id)
        chosen = set(stating or best[:1])
        left = min(room, settings.chunk_tokens or room) - sum(meter.text(corpus.passages[n]) for n in chosen)
        for number in (n for passage in best for n in (passage, *_needed(passage, id, ranking))):
            if number not in chosen and (cost := meter.text(corpus.passages[number]) + 3) <= left:
                chosen.add(number)
                left -= cost
        text = _joined(sorted(chosen), span, corpus.passages)
    limit = settings.chunk_tokens
    return meter.clip_text(text, limit) if 0 < limit < 4 * len(text) and meter.text(text) > limit else text


def _stating(id: int, ranking: Ranking, moment: Moment) -> list[int]:
    corpus = ranking.history.corpus
    values = [value for fact in moment.transcript.ledger.stated(id) for value in fact.values or (fact.text[:40],)]
    return [n for n in corpus.span(id) if any(value in corpus.passages[n] for value in values)][:_VALUE_PASSAGES]


def _needed(passage: int, id: int, ranking: Ranking) -> Iterable[int]:
    """A row needs its table's heading. Prose needs what it points back to, and what points back to it."""
    corpus = ranking.history.corpus
    span = corpus.span(id)
    if ranking.history.transcript.messages[id].role == "tool":
        if "{" not in corpus.passages[span.start]:
            yield span.start
        return
    for later, needed in ((passage, passage - 1), (passage + 1, passage + 1)):
        if needed in span and CUES["leans_back"].match(fold(corpus.passages[later][:24])):
            yield needed


def _joined(chosen: list[int], span: range, passages: list[str]) -> str:
    pieces, expected = [], span.start
    for number in chosen:
        pieces += [_GAP * (number != expected), passages[number]]
        expected = number + 1
    return ("".join(pieces) + _GAP * (expected != span.stop)).strip()
