"""The dashboard's pages and their shared parts. They show what traces say, and work nothing out themselves."""
