"""The first table of the Legal-BERTimbau search evaluation, its counts read as out of 100."""

import pandas as pd

TABLE_1 = pd.DataFrame(
    [
        ("BM25", 48, 64),
        ("bert-large-portuguese-cased", 28, 45),
        ("Legal-BERTimbau-large-TSDAE-sts", 40, 58),
        ("Legal-BERTimbau-large-v2-sts", 35, 49),
        ("Legal-BERTimbau-sts-base-ma-v3", 29, 51),
        ("Legal-BERTimbau-sts-large-v2", 41, 58),
        ("Legal-BERTimbau-sts-large", 39, 57),
        ("Legal-BERTimbau-large-TSDAE-sts-v2", 38, 57),
        ("Legal-BERTimbau-large-TSDAE-sts-v3", 43, 66),
        ("Legal-BERTimbau-large-TSDAE-sts-v4", 42, 60),
    ],
    columns=["system", "Top 1", "Top 5"],
)
