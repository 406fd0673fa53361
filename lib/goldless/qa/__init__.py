"""Question answering: do hidden states show whether an answer is right?"""
