import subprocess
import sys

import pandas as pd

from goldless.reporting import all_claims


def test_a_claim_is_filed_under_its_notebook_and_missing_tables_give_none():
    summary = pd.DataFrame([{"style": "hard", "tau": 0.9, "low": 0.8, "high": 1.0}])
    claims = all_claims.gather({"tables/validity_summary.csv": summary}.get)
    assert claims[["notebook", "id", "ours", "verdict"]].to_numpy().tolist() == [
        ["11_search_validity", "ours/mean-tau/hard", 0.9, "reproduced"]
    ]


def test_the_modules_with_claims_load_neither_torch_nor_faiss():
    code = (
        "import sys, goldless.reporting.all_claims\n"
        "assert not {'torch', 'faiss'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
