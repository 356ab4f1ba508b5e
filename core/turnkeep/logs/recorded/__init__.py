"""Logs that hold real requests. A reader finds the calls, and `threads` makes transcripts of them."""
