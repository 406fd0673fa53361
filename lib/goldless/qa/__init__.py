"""Notebooks 01 to 07: do a reader's hidden states show whether its answer is right?"""
