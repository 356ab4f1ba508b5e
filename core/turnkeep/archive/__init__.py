"""Format version 1: how entries are written in the store and in exports. It needs no database.

What users have stored must open in every later release. So the keys in this package never change their meaning,
whatever the classes that they are read into are called.
"""

from turnkeep.archive.export import Export, is_export, read_export, write_export
from turnkeep.archive.settings import logged_settings, restore_settings

__all__ = ["Export", "is_export", "logged_settings", "read_export", "restore_settings", "write_export"]
