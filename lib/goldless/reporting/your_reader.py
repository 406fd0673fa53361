"""The notebook your_reader: what it says of one reader's answers to a user's file.

`tests` are rows of `significance.run_tests`, with one setting and one split.
"""

import math
from collections.abc import Iterator

import pandas as pd

from goldless.reporting import qa_paper
from goldless.reporting.display import listing, side, with_interval
from goldless.reporting.nb04_significance import SPANS, last_layer


def on_answers(measures: pd.DataFrame, unanswerable: int) -> str:
    """How many questions were read, how many are right, and how many the paper's protocol keeps."""
    kept = measures[measures["gold_tokens"] >= 2]
    text = (
        f"The reader has {measures['exact'].sum():,} of {len(measures):,} answers right by exact "
        f"match, and a mean F1 of {measures['f1'].mean():.1%}. {len(kept):,} questions have a gold "
        f"answer of two or more tokens, and {kept['exact'].sum():,} of those are answered right."
    )
    if unanswerable:
        text += f" The file's {unanswerable:,} questions with no answer are left out."
    return text


def with_the_papers(tests: pd.DataFrame) -> pd.DataFrame:
    """Add the paper's Table 1 for SQuAD. It stays blank beside a reader of another depth."""
    is_as_deep = tests["layer"].max() == qa_paper.TABLE_1["layer"].max()
    return tests.merge(qa_paper.TABLE_1 if is_as_deep else qa_paper.TABLE_1.head(0), how="left")


def on_last_layer(tests: pd.DataFrame) -> Iterator[str]:
    """For each span: the last layer's gap, and the layers in which the gap is significant."""
    for row in last_layer(tests).itertuples():
        span = SPANS[str(row.protocol)]
        if math.isnan(row.low):
            yield (
                f"On the {span}, {row.right} right and {row.wrong} wrong answers are too few for "
                "a t-test."
            )
            continue
        verdict = side(row.low, row.high, "clearly higher", "clearly lower", "within chance")
        significant = tests[tests["protocol"].eq(row.protocol) & tests["significant"]]
        yield (
            f"On the {span}, the last layer's mean cosine of {row.right} right answers less that "
            f"of {row.wrong} wrong ones is {with_interval((row.difference, row.low, row.high), 3)}"
            f": {verdict}. Layers with a significant gap: {listing(significant['layer'])}."
        )
