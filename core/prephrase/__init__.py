"""Segments, roles, search methods and guards. No I/O and no model runtime."""

__version__ = "0.1.0"
