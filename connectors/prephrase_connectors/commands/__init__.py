"""One module a command, each with `register`. They import what is slow only when they run."""
