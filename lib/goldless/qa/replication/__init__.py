"""Notebooks 03 to 05: the question answering paper's figures, tests and classifiers."""
