"""Notebook 08: languages, terms, sentences, and the centrality of a sentence."""
