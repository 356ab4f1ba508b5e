"""The dashboard's pages and their shared parts. They show what traces say, and work nothing out themselves."""

# With this here, a page that comes while the launcher is warming up waits for that import instead of racing it.
from turnkeep.ui import shell as shell
