"""What a server's refusal means, in words that name the cause and hold no key."""

import json
import re
from collections.abc import Iterable

from turnkeep.errors import ModelError
from turnkeep.models.chat_model import ContextLengthError

_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|maximum context|(prompt|input|request) is too (long|large)"
    r"|too many (input )?tokens|exceeds the max\w* (number of tokens|model length)|max_model_len|上下文长度|输入过长",
    re.IGNORECASE,
)
_KEY_LIKE = re.compile(r"\b(sk|pk|rk|gsk|xai|hf)[-_][\w*.-]{8,}|(?<=Bearer )\S+")
_QUOTED_CHARS = 300
_ADVICE = {
    401: "refused the key (401). Check that it is set, and is a key for this server.",
    403: "refused access (403). Check that the key may use this model.",
    404: "has no such model or path (404). Check the model's name, and that the base URL ends in /v1.",
    429: "is limiting requests, or the quota is used up (429). Wait, then try again.",
}


def is_too_long(status: int, body: str) -> bool:
    return status == 413 or (status not in _ADVICE and bool(_TOO_LONG.search(body)))


def refusal(host: str, status: int, body: str, keys: Iterable[str] = ()) -> ModelError:
    """An answer about the key is never quoted, since servers repeat parts of the key in it."""
    said = "" if status in (401, 403) else _quote(body, keys)
    if is_too_long(status, body):
        return ContextLengthError(f"{host} found the request too long for the model. Lower the window.{said}")
    if status in _ADVICE:
        return ModelError(f"{host} {_ADVICE[status]}{said}")
    if 300 <= status < 400:
        return ModelError(f"{host} redirects elsewhere ({status}), which is not followed. Use the final address.")
    if status < 300:
        return ModelError(f"{host} reported an error during the reply.{said}")
    what = "failed" if status >= 500 else "refused the request"
    return ModelError(f"{host} {what} ({status}).{said}")


def _quote(body: str, keys: Iterable[str]) -> str:
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        said = "" if body.lstrip().startswith("<") else body
    for field in ("error", "detail", "message"):
        said = said.get(field, said) if isinstance(said, dict) else said
    text = " ".join(str(said or "").split())
    for key in filter(None, keys):
        text = text.replace(key, "[key]")
    return text and f" It said: {_KEY_LIKE.sub('[key]', text)[:_QUOTED_CHARS]}"
