"""Checking the chunk numbers that a reply cites against those that were sent."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_WORD = r"(?:(?:chunks?|passages?|sources?|片段|段落|来源|资料)\s?:?\s?|[#^])?"
_RANGE = r"(\d{1,6})(?:\s?[-–]\s?(\d{1,6}))?"
_CITATION = re.compile(rf"[\[【]\s?{_WORD}{_RANGE}(?:\s?(?:[,;、]|and)\s?{_WORD}{_RANGE})*\s?[\]】]", re.IGNORECASE)
_LONGEST_RANGE = 50


class Citations(NamedTuple):
    cited: tuple[int, ...]
    """Every number that the reply cites, once each and in order."""
    unknown: tuple[int, ...]
    """Those of them that were not sent."""
    missing: bool
    """Chunks were sent, and the reply cites none."""

    @property
    def ok(self) -> bool:
        return not self.unknown and not self.missing

    @property
    def reason(self) -> str:
        """What is wrong, or empty."""
        if self.unknown:
            return f"The reply cites {', '.join(f'[{number}]' for number in self.unknown)}, which the request lacked."
        return "The reply cites none of the chunks that were sent." if self.missing else ""


def check_citations(reply: str, sources: Sequence[int]) -> Citations:
    """Reads [3], [1, 2], [2-4], [chunk 3] and 【3】. Brackets in code are not citations."""
    numbers: list[int] = []
    for citation in _CITATION.finditer(_CODE.sub(" ", unicodedata.normalize("NFKC", reply))):
        for start, stop in re.findall(_RANGE, citation[0]):
            first, last = int(start), int(stop or start)
            numbers += range(first, last + 1) if 0 <= last - first <= _LONGEST_RANGE else (first, last)
    cited, sent = tuple(dict.fromkeys(numbers)), set(sources)
    return Citations(cited, tuple(number for number in cited if number not in sent), bool(sent) and not cited)
