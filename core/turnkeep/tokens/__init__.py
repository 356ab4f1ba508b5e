"""Counting tokens, with no network. Text is exact for OpenAI's vocabularies; tools and images are estimates."""

from turnkeep.tokens.tokenizer import Tokenizer
from turnkeep.tokens.vocabulary import BUNDLED, load_tokenizer

__all__ = ["BUNDLED", "Tokenizer", "load_tokenizer"]
