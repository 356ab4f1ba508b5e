"""Where a store is, and how to name it without giving away its password."""

import os
import re
from pathlib import Path

import platformdirs
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from turnkeep.errors import InputError

_FORMS = (
    "Give a file path, sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE, with any @ in the password as %40."
)
_NOT_A_PATH = re.compile(r"://|^(postgres|postgresql|sqlite):|^[^/\\]*:[^/\\]*@|\bpassword=")
"""A mistyped URL must not become a file with a password in its name."""


def data_folder() -> Path:
    """`TURNKEEP_HOME`, or the user's data folder. It may not exist yet."""
    home = os.environ.get("TURNKEEP_HOME")
    return Path(home).expanduser().absolute() if home else platformdirs.user_data_path("turnkeep", appauthor=False)


def resolve(location: str | os.PathLike[str] | None) -> URL:
    """No error repeats the location, since a URL that cannot be parsed still holds its password."""
    text = os.fspath(location or os.environ.get("TURNKEEP_STORE") or data_folder() / "turnkeep.db")
    if not _NOT_A_PATH.search(text):
        return _file(text)
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise InputError(f"The store's URL cannot be read. {_FORMS}") from None
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return _file(str(url.database))
    misread = text.count("@") > 1 or "password=" in str(url.password)  # Part of the password would pass for the host.
    if url.get_backend_name() in ("postgres", "postgresql") and not misread:
        return url.set(drivername="postgresql+psycopg")
    raise InputError(f"The store's URL is not one that Turnkeep can use. {_FORMS}")


def _file(path: str) -> URL:
    return URL.create("sqlite", database=str(Path(path).expanduser().absolute()))


def describe(url: URL) -> str:
    if url.drivername == "sqlite":
        return str(url.database)
    return URL.create("postgresql", url.username, None, url.host, url.port, url.database).render_as_string()


def without_passwords(text: str, url: URL) -> str:
    for password in (url.password, *url.normalized_query.get("password", ())):
        text = text.replace(password, "***") if password else text
    return text
