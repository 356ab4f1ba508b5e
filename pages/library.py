from turnkeep.ui import shell
from turnkeep.ui.library.page import show

show(shell.page())
