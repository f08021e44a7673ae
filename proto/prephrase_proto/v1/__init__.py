"""Version 1 of the protocol. The stubs are made by proto/generate.py."""
