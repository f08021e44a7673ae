"""Editors: each proposes rewrites of a source text."""
