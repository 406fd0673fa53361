"""Search: semantic search against BM25, on queries generated from the corpus."""
