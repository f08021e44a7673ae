"""Keep tags and placeholders away from the engine, and put them back into its translation."""

from prephrase.codes.layout import Layout, take_apart
from prephrase.codes.piece import Piece

__all__ = ["Layout", "Piece", "take_apart"]
