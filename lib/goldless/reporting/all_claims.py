"""claims.csv: every claim of both papers, and then our own, from a run's tables."""

import pandas as pd

from goldless.errors import NotWritten
from goldless.qa import findings
from goldless.qa.replication import claims as qa
from goldless.reporting.claim import Claim, Tables
from goldless.search import findings as search_findings
from goldless.search.replication import claims as search

COLUMNS = [*Claim._fields, "notebook", "id", "part", "otherwise"]
SOURCES = [
    ("04_significance", "table1.csv", qa.table_1),
    ("03_representations", "table2.csv", qa.table_2),
    ("05_classifiers", "table3.csv", qa.table_3),
    ("05_classifiers", "table3_conclusions.csv", qa.conclusions),
    ("05_classifiers", "table3_tests.csv", qa.comparisons),
    ("05_classifiers", "table3_domain_tests.csv", qa.domains),
    ("06_confidence", "shortcuts.csv", qa.without_labels),
    ("06_confidence", "confidence_scores.csv", qa.deeper_model),
    ("10_faiss_vs_bm25", "search_ranks.parquet", search.paper_claims),
    ("04_significance", "table1_length_controlled.csv", findings.gaps),
    ("04_significance", "table1_between_spans.csv", findings.spans),
    ("06_confidence", "confidence_scores.csv", findings.confidence),
    ("06_confidence", "confidence_scores.csv", findings.two_readers),
    ("07b_other_systems", "other_systems.csv", findings.other_systems),
    ("07_accuracy_estimation", "estimation.csv", findings.estimation),
    ("07_accuracy_estimation", "label_intervals.csv", findings.intervals),
    ("07_accuracy_estimation", "acceptance.csv", findings.worth_of_labels),
    ("09_encoders", "encoder_sts.csv", search_findings.training),
    ("10_faiss_vs_bm25", "search_ranks.parquet", search_findings.copied_query),
    ("10_faiss_vs_bm25", "search_tuning.csv", search_findings.retrieval),
    ("11_search_validity", "validity_summary.csv", search_findings.mean_validity),
    ("11_search_validity", "validity.csv", search_findings.validity),
    ("11_search_validity", "label_free.csv", search_findings.label_free),
    ("11_search_validity", "shortlists.csv", search_findings.shortlists),
    ("11b_search_marks", "marks.csv", search_findings.marks),
]


def gather(read: Tables) -> pd.DataFrame:
    """A table that the run lacks gives no claims. Where two tables give one, the first counts."""
    rows = []
    for notebook, name, claims_of in SOURCES:
        try:
            table = read(f"tables/{name}")
        except (NotWritten, FileNotFoundError):  # an earlier release wrote fewer
            continue
        if table is not None:
            rows += [(*c, notebook, c.id, c.part, c.otherwise or None) for c in claims_of(table)]
    table = pd.DataFrame(rows, columns=COLUMNS).drop_duplicates("id", ignore_index=True)
    return table.astype(dict.fromkeys(COLUMNS[1:5], float))
