"""What `prephrase setup` and `prephrase doctor` are made of."""

TOOLS = ("omegat", "trados", "memoq", "wordfast", "weblate", "okapi", "none")
