"""The HTTP edge: the dialects that CAT tools already speak, over the same jobs as gRPC."""
