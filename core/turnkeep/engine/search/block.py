"""The block of retrieved history while it is filled. Its lines' counts add up, so its size is known as it grows."""

import functools

from turnkeep.engine import tags
from turnkeep.engine.moment import Moment
from turnkeep.engine.search.excerpts import excerpt
from turnkeep.engine.search.lines import Pick, PlainLines
from turnkeep.engine.search.ranking import Ranking

_OPENING = tags.opening("retrieved", "For reference, from earlier in this conversation:")
_CLOSING = tags.closing("retrieved")
_CHAIN_HEADING = "Records of one thing, newest first; the newest value holds:\n"
_LABEL_TOKENS = 8
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@functools.lru_cache(4096)
def _heading(day: str, *, in_full: bool) -> str:
    """Only the first day of a year is written in full. Recall spans many days, and "8 May" takes half the tokens."""
    return f"{day}\n" if in_full else f"{int(day[8:])} {_MONTHS[int(day[5:7]) - 1]}\n"


class Block:
    """Messages in the order they were said, under their dates, and then each version chain, newest first."""

    def __init__(self, ranking: Ranking, moment: Moment, plain: PlainLines, held: frozenset[int], room: int) -> None:
        self._ranking, self._moment, self._plain, self._held = ranking, moment, plain, held
        self.picks: dict[int, Pick] = {}
        self._chains: list[list[int]] = []
        self._days: set[str] = set()
        self._first_days: dict[str, str] = {}
        self._room = room
        self.left = room - moment.meter.text(_OPENING) - moment.meter.text(_CLOSING)

    @property
    def tokens(self) -> int:
        return self._room - self.left if self.picks else 0

    def add(self, id: int, *, with_reply: bool) -> bool:
        """Take a message, if it fits. `with_reply` makes a question bring its answer, if that fits too."""
        if not self._add(id):
            return False
        if (
            with_reply
            and self._is_new(id + 1)
            and self._ranking.history.answers(id + 1)
            and not self._is_barred(id + 1)
        ):
            before = set(self.picks)
            self._add(id + 1)
            self.picks |= {new: pick._replace(brought_by=id) for new, pick in self.picks.items() if new not in before}
        return True

    def is_chained(self, id: int) -> bool:
        return any(id in chain for chain in self._chains)

    def _add(self, id: int) -> bool:
        """Take a message with its chain. Other records can be done without; a successor cannot."""
        if pick := self._plain.get(id):
            return self._add_alone(id, pick)
        moment, task = self._moment, self._ranking.query.task
        chain = moment.transcript.ledger.chain(id, task)
        if not chain.related and chain.superseded_by is None:
            return self._add_alone(id)
        others = [other for other in chain.related if self._is_new(other) and not self._is_barred(other)]
        for count in range(min(len(others), moment.settings.chain_records), -1, -1):
            if not count and chain.superseded_by is None:
                return self._add_alone(id)
            if self._add_chain(id, others[:count]):
                return True
        return False

    def pick(self, id: int, room: int) -> Pick:
        return self._plain.get(id) or self._plain.pick(id, excerpt(id, self._ranking, self._moment, room))

    def close(self) -> None:
        """Let go of what only filling needs, since the trace keeps the block."""
        self._held, self._days = frozenset(), set()

    def lines(self) -> list[str]:
        chained = {id for chain in self._chains for id in chain}
        days, by_day = self._moment.transcript.days, dict[str, list[str]]()
        for id in sorted(self.picks.keys() - chained):
            by_day.setdefault(days[id], []).append(self.picks[id].line)
        lines = []
        for day in sorted(by_day):
            lines += [_heading(day, in_full=self._first_days[day[:4]] == day)] * bool(day) + by_day[day]
        for chain in self._chains:
            lines += [_CHAIN_HEADING, *(self.picks[id].line for id in chain)]
        return [_OPENING, *lines, _CLOSING] if lines else []

    def _is_new(self, id: int) -> bool:
        return id not in self._held and id not in self.picks and id < self._ranking.query.task

    def _is_barred(self, id: int) -> bool:
        return self._ranking.too_old(id) or self._ranking.is_withdrawn(id)

    def _add_alone(self, id: int, pick: Pick | None = None) -> bool:
        day = self._moment.transcript.days[id]
        left = self.left - (self._heading_tokens(day) if day and day not in self._days else 0)
        pick = pick or self.pick(id, left - _LABEL_TOKENS)
        if pick.tokens > left:
            return False
        self.picks[id], self.left = pick, left - pick.tokens
        if day not in self._days:
            self._days.add(day)
            self._first_days[day[:4]] = min(day, self._first_days.get(day[:4], day))
        return True

    def _heading_tokens(self, day: str) -> int:
        count, first = self._moment.meter.text, self._first_days.get(day[:4])
        if first is None:
            return count(_heading(day, in_full=True))
        earlier, later = sorted((day, first))
        both = count(_heading(earlier, in_full=True)) + count(_heading(later, in_full=False))
        return both - count(_heading(first, in_full=True))

    def _add_chain(self, hit: int, others: list[int]) -> bool:
        """A successor comes even if the window holds it, since only here is it marked as current."""
        ledger, task = self._moment.transcript.ledger, self._ranking.query.task
        successors: dict[int, int | None] = {}
        waiting, current = [hit, *others], set[int]()
        while waiting:
            id = waiting.pop()
            chain = ledger.chain(id, task)
            successors[id] = chain.superseded_by
            current.update(chain.successors)
            waiting += [later for later in chain.successors if later not in successors and later not in self.picks]
        picks = [self._record(id, hit, successors[id], id in current) for id in sorted(successors, reverse=True)]
        cost = self._moment.meter.text(_CHAIN_HEADING) + sum(pick.tokens for pick in picks)
        if cost > self.left:
            return False
        self.left -= cost
        self.picks |= {pick.id: pick for pick in picks}
        self._chains.append([pick.id for pick in picks])
        return True

    def _record(self, id: int, hit: int, successor: int | None, current: bool) -> Pick:
        moment = self._moment
        text = excerpt(id, self._ranking, moment, self.left // 3, with_values=True)
        mark = " (superseded)" if successor is not None else " (current)" * current
        line = tags.line(f"{moment.transcript.days[id]} {self._ranking.history.labels[id]}{mark}: {text}")
        return Pick(id, text, line, moment.meter.text(line), successor, None if id == hit else hit)
