"""Sessions, documents and presets in SQLite or PostgreSQL. Importing this package imports SQLAlchemy."""

from turnkeep.errors import MissingSessionError
from turnkeep.store.location import data_folder
from turnkeep.store.store import SessionInfo, Store

__all__ = ["MissingSessionError", "SessionInfo", "Store", "data_folder"]
