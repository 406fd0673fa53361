"""Notebooks 02 and 03: a reader answers, is fine-tuned, and has its hidden states measured."""
