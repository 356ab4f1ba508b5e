"""Compare: settings side by side on one session, tuning, and forks."""

from turnkeep.ui import compare, shell

compare.show(shell.page())
