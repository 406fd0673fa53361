"""Notebook 11: do generated queries rank systems as real ones do?"""
