"""The import paths of release 0.1, which copies of its notebooks still use.

An old path gives the very module that now holds its contents, so classes keep their identity. The
library itself never imports an old path, and no new module may take one.
"""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from operator import attrgetter
from types import ModuleType
from typing import Any

# Per old package and new package, the modules that moved. "old>new" marks a change of name.
_MOVES = {
    ("", "io"): "columns files results>output_folder storage tables",
    ("", "runtime"): "cache downloads hardware models provenance training",
    ("qa", "qa.data"): """datasets examples export>formats formats inputs>question_files
        metrics>squad_metrics splits""",
    ("qa", "qa.reading"): """decoding finetune geometry heuristics measurement reader
        signals>model_signals training_data>finetune windows""",
    ("qa", "qa.replication"): """cdf claims classifier features>classifier_inputs network
        paper>printed projection>tsne protocols scoring>classifier_scores significance""",
    ("qa", "qa.trust"): """accuracy>without_labels calibrator confidence>methods drift evidence
        inference>with_labels judging>method_scores labelled>graded_answers linear>logistic
        wording>text_signals""",
    ("qa", "tools.answers"): "answering labels>label_sheet",
    ("search", "search.data"): "corpora trec",
    ("search", "search.text"): "language lexrank sentences terms",
    ("search", "search.querying"): """endpoint generator>local_model holdout paraphrase
        queries>central recipe styles thesaurus""",
    ("search", "search.tuning"): "adaptation objectives similarity>sts",
    ("search", "search.engines"): "encoders passages retrievers systems",
    ("search", "search.replication"): "claims metrics>top_k paper>printed verdicts>claims",
    ("search", "search.evaluation"): """candidates>rival_styles judged>judged_collections
        ranking>leaderboard validity""",
    ("search", "tools.corpus"): "advice>recommendation outside>given",
    ("tools", "tools.answers"): "calibrate qa>assess qa_outputs>outputs",
    ("tools", "tools.corpus"): "search>compare search_outputs>outputs",
}
MOVED = {
    ".".join(filter(None, ["goldless", old, item.split(">")[0]])): (
        f"goldless.{new}.{item.split('>')[-1]}"
    )
    for (old, new), items in _MOVES.items()
    for item in items.split()
}
# Constants that nothing uses any more.
KEPT: dict[str, dict[str, float]] = {
    "goldless.search.advice": {"CHARACTERS_PER_TOKEN": 4.5, "EFFICIENCY": 0.55},
    "goldless.tools.qa": {"MIN_TO_SHIFT": 100},
    "goldless.tools.calibrate": {"UNANSWERABLE": 170},
}
# Per old module, the names that have changed. "module:name" is now in another module.
RENAMED = {
    "goldless.tools.qa": {"CONFIDENCE": "goldless.tools.answers.acceptance:CONFIDENCE"},
    "goldless.tables": {"as_cell": "goldless.io.cells:as_cell"},
    "goldless.qa.labels": {
        name: f"goldless.tools.rewritten:{name}" for name in ("MONTH", "NUMERIC")
    },
    "goldless.qa.datasets": {"CHECKSUMS": "goldless.runtime.downloads:CHECKSUMS"},
    "goldless.qa.judging": {"scores": "against_baseline"},
    "goldless.qa.labelled": {"Labelled": "GradedAnswers"},
    "goldless.qa.scoring": {"scores": "macro_f1_table"},
    "goldless.qa.training_data": {"Labelled": "TrainingRow"},
    "goldless.qa.heuristics": {"word_overlap": "shared_ngrams"},
    "goldless.search.advice": {"expected_time": "goldless.tools.corpus.forecast:expected_time"},
    "goldless.search.claims": {
        name: f"goldless.search.findings:{name}"
        for name in ("training", "holding_out", "mean_validity", "validity")
    },
    "goldless.search.judged": {
        name: f"goldless.search.data.benchmarks:{name}"
        for name in ("GLASGOW", "BEIR", "JURIS_TCU", "CRANFIELD", "CISI", "SCIFACT")
    },
    "goldless.search.ranking": {"scores": "ndcg_table"},
    "goldless.search.recipe": {"overlap": "shared_words"},
    "goldless.search.systems": {"Systems.scores": "Systems.ndcg_table"},
    "goldless.search.trec": {"Run": "Rankings"},
    "goldless.search.validity": {"agreement": "against_real"},
}


class OldPaths(MetaPathFinder, Loader):
    """Import a moved module only when its old path is asked for: many of them load torch."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, placeholder: ModuleType) -> None:
        module = import_module(MOVED[placeholder.__name__])
        vars(module).update(KEPT.get(placeholder.__name__, {}))
        for old, new in RENAMED.get(placeholder.__name__, {}).items():
            elsewhere, _, name = new.rpartition(":")
            owner, _, attribute = old.rpartition(".")
            value = attrgetter(name)(import_module(elsewhere) if elsewhere else module)
            setattr(getattr(module, owner) if owner else module, attribute, value)
        sys.modules[placeholder.__name__] = module  # what the import statement then returns
