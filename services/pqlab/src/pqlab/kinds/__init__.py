"""The kinds of experiment: a folder each, named as `kind:` writes it, and a line in `registry`."""
