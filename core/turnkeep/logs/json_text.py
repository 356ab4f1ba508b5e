"""JSON, JSON Lines, and JSON values that simply follow one another. A comma after the last item is forgiven."""

import ast
import json
import re
from typing import Any

from turnkeep.errors import InputError
from turnkeep.logs import limits

_GAP = re.compile(r"(?:[\s,\ufeff]+|//[^\r\n]*)*+")
_START = re.compile(r"""\{|\[\s*+(?:[\[{\]"(]|//|$)""")
_LAST_COMMA = re.compile(r",(?=\s*+[\]}])")
_STRING_OR_LAST_COMMA = re.compile(rf'("(?:[^"\\]++|\\.)*+"?)|{_LAST_COMMA.pattern}')
_PYTHON = re.compile(r"[\[\s(]*+\{?\s*+'")


def is_json(text: str) -> bool:
    return bool(_START.match(text, _skip(text, 0)))


def read_values(text: str, mended: bool = False) -> list[Any]:
    decoder = json.JSONDecoder()
    values = []
    at = _skip(text, 0)
    while at < len(text):
        try:
            value, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            if _PYTHON.match(text) and len(text) < limits.MB:
                return [_printed(text, error)]
            if not mended and _LAST_COMMA.search(text, max(0, error.pos - 200), error.pos + 200):
                return read_values(_STRING_OR_LAST_COMMA.sub(lambda match: match[1] or " ", text), mended=True)
            raise InputError(_explained(error)) from None
        except RecursionError:
            raise InputError(
                f"The JSON is nested more than {limits.NESTING} levels deep, which is the limit."
            ) from None
        except ValueError:
            raise InputError(
                f"The JSON from line {text.count(chr(10), 0, at) + 1:,} has a number with thousands of digits."
            ) from None
        values.append(value)
        at = _skip(text, end)
    return values


def _skip(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at


def _printed(text: str, error: json.JSONDecodeError) -> Any:
    """What Python's `print(messages)` shows."""
    try:
        return json.loads(json.dumps(ast.literal_eval(text.strip())))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError(_explained(error)) from None


def _explained(error: json.JSONDecodeError) -> str:
    text, at = error.doc, error.pos
    if at >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
        cause = "it ends in the middle of a value, so the file is probably cut off"
    elif text[at] in "\r\n":
        cause = "a string is not closed before the end of its line"
    elif text[at] in "'“”":
        cause = 'strings must be in straight double quotes (")'
    else:
        cause = f"{error.msg.removesuffix(' at').lower()}, near {text[at : at + 20]!a}"
    return f"The JSON is broken at line {error.lineno:,}, column {error.colno:,}: {cause}."
