"""What the built-in judges of `goldless qa` are called, in its tables and its summary."""

READERS, GROUNDING, WORD_COUNTS = "readers", "grounding", "word counts"
BUILT_IN = (READERS, GROUNDING, WORD_COUNTS)
MARKS, ANSWERING = "marks", "answering"  # in `goldless compare`, the evidence that is no judge's
