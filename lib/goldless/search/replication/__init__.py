"""Notebook 10: the search paper's measure, and the systems that it compares."""
