"""Constants of earlier releases that nothing uses any more."""

CHARACTERS_PER_TOKEN = 4.5
EFFICIENCY = 0.55
MIN_TO_SHIFT = 100
UNANSWERABLE = 170
