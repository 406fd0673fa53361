"""The two tools for users' own files: what they compute, write and show."""
