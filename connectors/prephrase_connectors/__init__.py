"""File formats and the command line."""
