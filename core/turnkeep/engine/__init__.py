"""The context engine. A turn is `advance` (update the state), `build` (choose the contents) and `assemble` (render)."""

from turnkeep.engine.engine import Engine
from turnkeep.engine.replay import Departure, Replay

__all__ = ["Departure", "Engine", "Replay"]
