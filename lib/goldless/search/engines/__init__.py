"""Notebooks 10 and 11: BM25, encoders over FAISS, and their hybrids."""
