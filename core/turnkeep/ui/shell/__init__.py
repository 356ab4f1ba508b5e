"""What surrounds every page: the navigation, the sidebar, and the workspace of one browser tab."""

from turnkeep.ui.shell.dialogs import dialog
from turnkeep.ui.shell.failures import callback, guarded
from turnkeep.ui.shell.navigation import page, run, warm_up
from turnkeep.ui.shell.workspace import Workspace, workspace

__all__ = ["Workspace", "callback", "dialog", "guarded", "page", "run", "warm_up", "workspace"]
