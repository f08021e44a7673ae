"""The service: batching, budgets and the network edges."""
