"""Notebook 06b: the paper's analysis, on the tokens that a chat model writes.

writer     has the model answer a question, and measures its answer's hidden states
methods    turns those numbers into confidences, on answers that it has not learnt from
names      of those methods
"""
