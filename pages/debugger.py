"""The chat and the five panels, side by side."""

from turnkeep.ui import shell
from turnkeep.ui.debugger import page

page.show(shell.page())
