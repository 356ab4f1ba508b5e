"""Gathers one conversation. Every result that it keeps answers a call, and whatever it leaves out is counted."""

from collections import Counter

from turnkeep.entries import Entry


class Collector:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.left_out: Counter[str] = Counter()
