"""The two tools for users' own files, and the notebooks that report on them."""
