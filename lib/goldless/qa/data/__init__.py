"""Notebook 01: the question answering data sets, their splits, and how an answer is marked."""
