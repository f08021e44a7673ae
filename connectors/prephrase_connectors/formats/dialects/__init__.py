"""What each vendor adds to XLIFF."""
