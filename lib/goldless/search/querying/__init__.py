"""Notebooks 08 and 11: making queries from a corpus, in each style."""
