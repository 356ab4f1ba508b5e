"""How far a model's download, its loading, or a batch of vectors has come."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Status:
    state: Literal["idle", "downloading", "loading", "embedding", "ready", "failed"] = "idle"
    name: str = ""
    done: int = 0
    """Bytes while downloading, and texts while embedding."""
    total: int = 0
    error: str = ""

    @property
    def busy(self) -> bool:
        return self.state in ("downloading", "loading", "embedding")

    @property
    def fraction(self) -> float:
        return min(1.0, self.done / self.total) if self.total else float(self.state == "ready")

    def __str__(self) -> str:
        name = self.name.rpartition("/")[2] or self.name
        size = f": {self.done / 1e6:,.0f} of {self.total / 1e6:,.0f} MB" if self.total >= 1e6 else ""
        return {
            "idle": f"{name} is not loaded",
            "downloading": f"Downloading {name}{size}",
            "loading": f"Loading {name}",
            "embedding": f"Embedding {self.done:,} of {self.total:,} passages",
            "ready": f"{name} is ready",
            "failed": self.error,
        }[self.state]
