"""Notebooks 08 to 11b: can search systems be compared without relevance judgments?"""
