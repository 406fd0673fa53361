"""Notebooks 08 to 11c: can search systems be compared without relevance judgments?"""
