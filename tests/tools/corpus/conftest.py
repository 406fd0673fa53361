import numpy as np
import pytest

import goldless
from goldless.search.data import judged_runs, trec


class Contest:
    """Simulated runs of 30 queries, with no corpus. `system 1` is the best, and 12 the worst."""

    def __init__(self, folder):
        self.folder, self.judged = folder, judged_runs.load("sample:runs-1")
        self.runs = {name: self.judged.runs[f"system {name}"] for name in ("12", "8", "1")}
        self.queries = {query: f"about {query}" for query in self.judged.official}
        self.qrels = self.file("official.qrels", self.judged.official)

    def file(self, name, qrels):
        (self.folder / name).write_bytes(trec.qrels_file(qrels))
        return self.folder / name

    def compare(self, out=None, **options):
        plain = {"queries": self.queries, "runs": self.runs, "report": False, "language": "en"}
        return goldless.compare_search(None, out, **plain | options)

    def marked(self, sheet):
        pairs = zip(sheet["query_id"], sheet["document_id"], strict=True)
        grades = np.array([self.judged.official[query][id_] for query, id_ in pairs])
        return sheet.assign(relevant=np.where(grades >= 2, "yes", "no"))


@pytest.fixture
def contest(tmp_path):
    return Contest(tmp_path)
