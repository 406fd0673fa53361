"""Notebook 10: the search paper's measure, its printed tables and its claims."""
