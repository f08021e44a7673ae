"""Keep tags and placeholders away from the engine, and put them back into its translation."""

from prephrase.codes.layout import Layout, take_apart
from prephrase.codes.piece import REPAIR_NOTES, Piece

__all__ = ["REPAIR_NOTES", "Layout", "Piece", "take_apart"]
