"""Notebook 09: the paper's ways to train an encoder, and their effect on sentence similarity."""
