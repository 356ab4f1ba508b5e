"""The Library: sessions, importing, documents, saved presets, and connecting an application."""
