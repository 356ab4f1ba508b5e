"""The two tiktoken vocabularies that ship in the package (OpenAI, MIT licence), checked against tiktoken's hashes."""

import binascii
import functools
import gzip
import hashlib
from importlib import resources

import tiktoken

from turnkeep.errors import InputError, ModelError
from turnkeep.tokens.tokenizer import Tokenizer

_LEAD, _SUFFIX = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"

BUNDLED = {
    "o200k_base": (
        "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
        rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}|"
        r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    ),
    "cl100k_base": (
        "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|"
        r"\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    ),
}
"""Each vocabulary's SHA-256 and the pattern that splits text for it."""

_SLICE_CHARS = 100_000
"""tiktoken's pattern overflows its stack on a very long run of one kind of character, so long text goes in slices."""


@functools.cache
def load_tokenizer(name: str) -> Tokenizer:
    if name not in BUNDLED:
        raise InputError(f"There is no bundled tokenizer {name!r}. They are: {', '.join(BUNDLED)}.")
    digest, pattern = BUNDLED[name]
    table = gzip.decompress(
        resources.files("turnkeep.tokens").joinpath(f"vocabularies/{name}.tiktoken.gz").read_bytes()
    )
    if hashlib.sha256(table).hexdigest() != digest:
        raise ModelError(f"The bundled vocabulary {name} is damaged. Install Turnkeep again.")
    words = table.split()
    ranks = dict(zip(map(binascii.a2b_base64, words[::2]), map(int, words[1::2]), strict=True))
    encode = tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={}).encode

    def count(text: str) -> int:
        if len(text) <= _SLICE_CHARS:
            return len(encode(text, disallowed_special=()))
        slices = (text[start : start + _SLICE_CHARS] for start in range(0, len(text), _SLICE_CHARS))
        return sum(map(count, slices))

    return Tokenizer(name, count, lines_add_up=True)
