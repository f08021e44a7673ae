"""One module a kind of `train`, each with `register`. They read files and hand on examples."""
