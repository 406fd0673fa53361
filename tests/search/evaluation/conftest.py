import numpy as np
import pytest

from goldless.search.evaluation.pooling import Pool


@pytest.fixture
def random_pool():
    """Return a function that pools systems which each put 30 documents in a random order."""

    def make(seed, query_count=40, systems="xyz"):
        rng = np.random.default_rng(seed)
        queries = [f"q{number}" for number in range(query_count)]
        runs = {
            system: {query: [*map(str, rng.permutation(30))] for query in queries}
            for system in systems
        }
        return Pool.of(queries, runs)

    return make
