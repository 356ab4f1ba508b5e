"""Playing, pausing and stepping through a script."""

from dataclasses import dataclass

from turnkeep.ui.tour.script import Script, Step


@dataclass
class Player:
    """Times are seconds on any steady clock."""

    script: Script
    position: int = 0
    due: float | None = None
    """When the next step comes, or None while paused."""
    picked: int | None = None
    """A message that the viewer selected on this step."""

    @property
    def step(self) -> Step:
        return self.script.steps[self.position]

    @property
    def playing(self) -> bool:
        return self.due is not None

    @property
    def at_end(self) -> bool:
        return self.position == len(self.script.steps) - 1

    def play(self, now: float) -> None:
        """Move on at once, since the step on screen has been read. At the end, start again."""
        self._show(0 if self.at_end else self.position + 1, now)

    def go(self, position: int) -> None:
        """Pause at a step."""
        self.position, self.due = min(max(position, 0), len(self.script.steps) - 1), None
        self.picked = None

    def tick(self, now: float) -> None:
        if self.due is not None and now >= self.due:
            self._show(self.position + 1, now)

    def _show(self, position: int, now: float) -> None:
        self.go(position)
        self.due = now + self.step.seconds if self.step.seconds else None
