"""Notebooks 06 and 07: confidence in one answer, and the accuracy of many."""
