"""The names in notebook 06b's tables. They lie apart, since reading those needs no torch."""

PROBABILITY = "its own probability"
PLAIN, COSINES, PROBE = "plain numbers", "cosines", "probe"
WITH_COSINES, WITH_PROBE = f"{PLAIN} + {COSINES}", f"{PLAIN} + {PROBE}"
METHODS = [PROBABILITY, PLAIN, COSINES, PROBE, WITH_COSINES, WITH_PROBE]
ALL_ANSWERS, EQUAL_LENGTH = "all answers", "answers of equal length"
