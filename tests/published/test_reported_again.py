"""Checks on the run that GOLDLESS_AGAIN names, made with `--from outputs/published` and no data."""

import os
from pathlib import Path

import pandas as pd
import pytest

from goldless.study import manifest, steps

AGAIN = Path(os.environ.get("GOLDLESS_AGAIN", ""))
pytestmark = pytest.mark.skipif("GOLDLESS_AGAIN" not in os.environ, reason=".ci/run makes that run")


def test_it_gives_the_same_claims(published):
    tables = (pd.read_csv(folder / "claims.csv") for folder in (AGAIN, published.folder))
    pd.testing.assert_frame_equal(*tables, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", steps.NEEDS)
def test_it_measured_nothing_again(published, name):
    now, saved = (manifest.read(at)["notebooks"][name] for at in (AGAIN, published.folder))
    assert now["measurements"] == saved["measurements"]
    assert now["outputs"].keys() >= {file for file in saved["outputs"] if "exports/" not in file}
