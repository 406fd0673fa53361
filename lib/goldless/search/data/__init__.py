"""Notebook 08: corpora, and TREC's files of queries, judgments and rankings."""
