"""claims.csv: every claim of both papers, and then our own, from a run's tables."""

import pandas as pd

from goldless.errors import NotWritten
from goldless.reporting import (
    nb03_representations,
    nb04_significance,
    nb05_classifiers,
    nb05_gold_length,
    nb05b_abstention,
    nb06_confidence,
    nb06b_chat_model,
    nb07_accuracy_estimation,
    nb07b_other_systems,
    nb07c_generated_answers,
    nb09_encoders,
    nb10_faiss_vs_bm25,
    nb11_search_validity,
    nb11b_search_marks,
    nb11c_search_judges,
)
from goldless.reporting.claim import Claim, Tables

COLUMNS = [*Claim._fields, "notebook", "id", "part", "otherwise"]
# A notebook, a table that it writes, and the function that gives that table's claims.
SOURCES = [
    ("04_significance", "table1.csv", nb04_significance.table_1_claims),
    ("03_representations", "table2.csv", nb03_representations.table_2_claims),
    ("05_classifiers", "table3.csv", nb05_classifiers.table_3_claims),
    ("05_classifiers", "table3_conclusions.csv", nb05_classifiers.conclusion_claims),
    ("05_classifiers", "table3_tests.csv", nb05_classifiers.row_by_row_claims),
    ("05_classifiers", "table3_domain_tests.csv", nb05_classifiers.domain_claims),
    ("05b_abstention", "abstention_table3.csv", nb05b_abstention.table_3_claims),
    ("05b_abstention", "abstention_table1.csv", nb05b_abstention.table_1_claims),
    ("06_confidence", "shortcuts.csv", nb06_confidence.no_shortcut_claims),
    ("06_confidence", "confidence_scores.csv", nb06_confidence.deeper_model_claims),
    ("10_faiss_vs_bm25", "search_ranks.parquet", nb10_faiss_vs_bm25.paper_claims),
    ("04_significance", "table1_length_controlled.csv", nb04_significance.gap_claims),
    ("04_significance", "table1_between_spans.csv", nb04_significance.span_claims),
    ("05_classifiers", "gold_length.csv", nb05_gold_length.length_claims),
    ("05b_abstention", "abstention_gains.csv", nb05b_abstention.gain_claims),
    ("06_confidence", "confidence_scores.csv", nb06_confidence.one_reader_claims),
    ("06_confidence", "confidence_scores.csv", nb06_confidence.two_reader_claims),
    ("06b_chat_model", "chat_scores.csv", nb06b_chat_model.chat_claims),
    ("07b_other_systems", "other_systems.csv", nb07b_other_systems.other_system_claims),
    ("07_accuracy_estimation", "estimation.csv", nb07_accuracy_estimation.estimation_claims),
    ("07_accuracy_estimation", "label_intervals.csv", nb07_accuracy_estimation.interval_claims),
    ("07_accuracy_estimation", "label_intervals.csv", nb07_accuracy_estimation.margin_claims),
    ("07_accuracy_estimation", "acceptance.csv", nb07_accuracy_estimation.label_worth_claims),
    ("07c_generated_answers", "prose_auroc.csv", nb07c_generated_answers.sorting_claims),
    ("09_encoders", "encoder_sts.csv", nb09_encoders.training_claims),
    ("10_faiss_vs_bm25", "search_ranks.parquet", nb10_faiss_vs_bm25.copied_query_claims),
    ("10_faiss_vs_bm25", "search_tuning.csv", nb10_faiss_vs_bm25.tuning_claims),
    ("11_search_validity", "validity_summary.csv", nb11_search_validity.mean_tau_claims),
    ("11_search_validity", "validity.csv", nb11_search_validity.collection_claims),
    ("11_search_validity", "label_free.csv", nb11_search_validity.label_free_claims),
    ("11_search_validity", "shortlists.csv", nb11_search_validity.shortlist_claims),
    ("11b_search_marks", "marks.csv", nb11b_search_marks.marks_claims),
    ("11b_search_marks", "marks.csv", nb11b_search_marks.choosing_claims),
    ("11b_search_marks", "mark_gains.csv", nb11b_search_marks.gain_claims),
    ("11c_search_judges", "judge_trials.parquet", nb11c_search_judges.alone_claims),
    ("11c_search_judges", "judge_gains.csv", nb11c_search_judges.together_claims),
]


def gather(read: Tables) -> pd.DataFrame:
    """Every claim of a run, as a table with `COLUMNS`. `read` gives the run's tables by name.

    A table that the run lacks gives no claims. Where two claims have one id, the first counts.
    """
    rows = []
    for notebook, name, claims_of in SOURCES:
        try:
            table = read(f"tables/{name}")
        except (NotWritten, FileNotFoundError):  # an earlier release wrote fewer
            continue
        if table is None:
            continue
        for claim in claims_of(table):
            rows.append((*claim, notebook, claim.id, claim.part, claim.otherwise or None))
    claims = pd.DataFrame(rows, columns=COLUMNS).drop_duplicates("id", ignore_index=True)
    return claims.astype({"paper": float, "ours": float, "low": float, "high": float})
