"""The address of an OpenAI-compatible server, and which key may be sent to it."""

import ipaddress
import os
from urllib.parse import SplitResult, urlsplit

from turnkeep.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"


def read_base_url(text: str) -> SplitResult:
    """Errors do not repeat the text, which may be a key in the wrong box."""
    example = "Write it like http://localhost:11434/v1."
    try:
        url = urlsplit(text.strip())
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0 and len(text.split()) == 1
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"The base URL is not an http or https address. {example}")
    if "@" in url.netloc or url.query or url.fragment:
        raise InputError(f"The base URL cannot hold a password, a key or a query. {example}")
    return url._replace(path=url.path.rstrip("/").removesuffix("/chat/completions"))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_openai_default(url: SplitResult) -> bool:
    """Whether this is the server that the OPENAI_* variables of the environment are meant for."""
    meant = urlsplit(os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
    return (url.scheme, url.netloc.lower()) == (meant.scheme, meant.netloc.lower())


def key_variable(base_url: str) -> str | None:
    """The name of the environment variable that supplies this server's key when none is typed."""
    names = ["OPENAI_API_KEY"] if is_openai_default(read_base_url(base_url)) else []
    return next((name for name in [*names, "TURNKEEP_API_KEY"] if os.environ.get(name, "").strip()), None)
