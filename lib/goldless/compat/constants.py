"""Constants of earlier releases that nothing uses any more."""

CHARACTERS_PER_TOKEN = 4.5
EFFICIENCY = 0.55
MIN_TO_SHIFT = 100
UNANSWERABLE = 170
REACH = 500  # characters that `goldless label` showed on each side of an answer
ASKED_OF_ANSWERS = {
    "overlap": "Is it right? A few words too many or too few do not matter.",
    "exact": "Is it exactly right, with no word too many or too few?",
}
