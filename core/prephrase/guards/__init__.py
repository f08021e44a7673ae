"""Checks that need no model: on edited sources, and on their translations."""
