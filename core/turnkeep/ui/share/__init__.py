"""The dialog that exports a session or a comparison as one HTML file."""

from turnkeep.ui.share.dialog import share_dialog

__all__ = ["share_dialog"]
