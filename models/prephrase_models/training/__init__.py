"""Training. Each trainer is handed its examples; only connectors read users' files."""
