"""`goldless search`, reported by the notebook your_corpus."""
