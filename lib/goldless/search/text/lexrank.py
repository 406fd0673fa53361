"""LexRank: a sentence is central if it resembles many others of its document."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from goldless.search.text.terms import analyzer


def centrality(vectors: Any) -> np.ndarray:
    """Continuous LexRank of unit vectors, dense or sparse, in linear time.

    A random walk on symmetric weights rests at each node in proportion to the sum of its
    weights, and a sum of cosines is one dot product with the sum of the vectors.
    """
    degree = vectors @ np.asarray(vectors.sum(axis=0), dtype=float).ravel()
    return degree / (degree.sum() or 1)


def tfidf(texts: pd.Series, language: str) -> Any:
    return TfidfVectorizer(analyzer=analyzer(language)).fit_transform(texts)
