"""The names of confidence methods, and the two meanings of right, in notebooks 06 to 07b.

These names are values in a run's saved tables. The modules of `qa.trust` that write them load
torch, which reading a run's claims must not, so they are repeated here. A test keeps them alike.
"""

import pandas as pd

MAX_PROB = "MaxProb"
PAPER_FEATURES = "paper's features"
CALIBRATOR = "calibrator"
AGREEMENT = "agreement"
SUPPORT, EXPECTED_F1 = "support", "expected F1"
SUPPORTED_IF_ANSWERED = "support, where it answers"
UNCORRECTED = "two readers, uncorrected"
ONE_READER = "one reader"  # `two_readers.ALONE`
TWO_READERS = "two readers"  # `two_readers.CHECKED`
WITH_COSINES = "two readers + cosines"
WITH_STATES = "two readers + states"
TREND = "trend"

RESERVED = "reserved"  # the half of a data set that had no say in choosing the methods
FINANCE_BENCH = "FinanceBench"

CRITERIA = {"overlap": "F1 ≥ 0.5", "exact": "exact match"}


def spell_out_criteria(table: pd.DataFrame) -> pd.DataFrame:
    """Turn the column `criterion` into one called "right means", in the words of `CRITERIA`."""
    return table.replace({"criterion": CRITERIA}).rename(columns={"criterion": "right means"})
