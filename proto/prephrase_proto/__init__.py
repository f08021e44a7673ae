"""The gRPC protocol and its Python client."""
