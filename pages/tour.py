from turnkeep.ui import shell
from turnkeep.ui.tour.page import show

show(shell.page())
