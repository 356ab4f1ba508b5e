from turnkeep.ui import shell
from turnkeep.ui.health.page import show

show(shell.page())
