"""Comparing methods against reference translations."""
