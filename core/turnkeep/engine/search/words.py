"""Turning text into the terms that keyword search matches: stems for English, words and character pairs for Chinese."""

import itertools
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from importlib import resources

import Stemmer

WORDS = tomllib.loads(resources.files(__package__).joinpath("words.toml").read_text("utf-8"))
CUES = {name: re.compile(pattern) for name, pattern in WORDS["cues"].items()}

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_STOP = frozenset(WORDS["terms"]["stop"].split())
_NOT_ASKED = _STOP | frozenset(WORDS["terms"]["framing"].split())
_BASE = {form: base for base, *forms in map(str.split, WORDS["terms"]["irregular"].split(",")) for form in forms}
_IMPLIED = {term: re.compile(pattern) for term, pattern in WORDS["terms"]["implied"].items()}
_STEMMER = Stemmer.Stemmer("english", 0)  # With no cache, it keeps no session's words.


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def terms(folded: str) -> list[str]:
    """A passage's terms. Every character and pair is one, so a match never depends on where words were split."""
    found = _stems(folded) + [term for term, pattern in _IMPLIED.items() if pattern.search(folded)]
    for run in () if folded.isascii() else _RUN.findall(folded):
        found += [character for character in run if character not in _STOP]
        found += _pairs(run) + [word for word in _split(run) if len(word) > 2]
    return found


def query_terms(folded: str) -> list[str]:
    """A question's terms, once each. Words that only frame it are left out, unless it has no others."""
    for unwanted in (_NOT_ASKED, _STOP):
        found = [stem for stem in _stems(folded) if stem not in unwanted or stem in _STOP]
        for run in _RUN.findall(folded):
            for dropped, group in itertools.groupby(_split(run), unwanted.__contains__):
                words = [] if dropped else list(group)
                found += _pairs("".join(words)) + [word for word in words if len(word) != 2]
        if found:
            break
    return list(dict.fromkeys(found))


def shared_words(folded: str, query: Sequence[str]) -> list[str]:
    """The words of a text that match a query's terms, as a reader would name them."""
    words = [word for word in dict.fromkeys(_WORD.findall(folded)) if word not in _STOP]
    stems = _STEMMER.stemWords([_BASE.get(word, word) for word in words])
    chinese = dict.fromkeys(word for run in _RUN.findall(folded) for word in _split(run))
    shared = [word for word, stem in zip(words, stems, strict=True) if stem in query]
    return shared + [word for word in chinese if any(term in query for term in terms(word))]


def _stems(folded: str) -> list[str]:
    words = _WORD.findall(_THOUSANDS.sub("", folded))
    stems: list[str] = _STEMMER.stemWords([_BASE.get(word, word) for word in words if word not in _STOP])
    return stems


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _split(run: str) -> list[str]:
    import rjieba  # It reads its dictionary when imported.

    words: list[str] = rjieba.cut(run)
    return words
