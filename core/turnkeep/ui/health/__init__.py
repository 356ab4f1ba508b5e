"""The Health page: one session's metrics and findings, and the trend across sessions."""
