"""An OpenAI-compatible proxy that records an application's calls, and can build their requests."""

from turnkeep.proxy.guard import TOKEN_HEADER
from turnkeep.proxy.server import DEFAULT_PORT, serve

__all__ = ["DEFAULT_PORT", "TOKEN_HEADER", "serve"]
