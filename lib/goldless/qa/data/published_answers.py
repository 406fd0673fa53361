"""Other systems' published answers to the public questions."""

from io import StringIO
from typing import Any
from urllib.parse import quote

import pandas as pd

from goldless.io.files import json_values, read_json, read_text
from goldless.qa.data.datasets import BIPAR_URL, SLEEPQA_URL, SQUAD_URL
from goldless.runtime.downloads import GITHUB, fetch, public_file

SQUAD_MODELS = f"{SQUAD_URL.removesuffix('/dataset')}/models"
FINANCE_URL = f"{GITHUB}/patronus-ai/financebench/cc39aeb4afdf33909ee1412188bf89035950c2eb"
SQUAD = {  # each system's file in a local copy, and at its source
    "BERT ensemble": ("v1.1_bert", "1.1/BERT (ensemble) (Google AI Language)"),
    "SLQA+": ("v1.1_slqaplus", "1.1/SLQA+ (ensemble) (Alibaba iDST NLP)"),
    "Match-LSTM": (
        "v1.1_match-lstm-with-ans-ptr",
        "1.1/Match-LSTM with Ans-Ptr (Boundary+Ensemble) (Singapore Management University)",
    ),
    "logistic regression": (
        "v1.1_logistic-regression-baseline",
        "1.1/Logistic Regression Baseline (Stanford University)",
    ),
    "BERT, abstaining": ("v2.0_bert", "v2.0/BERT (single model) (Google AI Language)"),
    "BiDAF, abstaining": (
        "v2.0_bidaf-plus-self-attention-plus-elmo",
        "v2.0/BiDAF + Self Attention + ELMo (single model) (Allen Institute for Artificial "
        "Intelligence [modified by Stanford])",
    ),
}
BIPAR = "The performance results of BiPaR on BERT/BiPaR_Monolingual_EN/predictions_test.json"
SLEEPQA = {"BERT": "bert_oracle_5.250.json", "BioBERT": "bioasq_oracle_1.250.json"}
FINANCE = {
    "GPT-4, pages first": "gpt-4_oracle.jsonl",
    "GPT-4, pages last": "gpt-4_oracle_reverse.jsonl",
    "Llama 2, retrieving": "llama2_singleStore.jsonl",
}


def load(source: str) -> dict[str, dict[str, str]]:
    """Return system -> question id -> answer. It is empty for most data sets."""
    match source:
        case "squad:dev":
            return {system: _squad_answers(*files) for system, files in SQUAD.items()}
        case "bipar:test":
            url = f"{BIPAR_URL}/{quote(BIPAR)}"
            return {"BERT": _public_json("bipar/predictions_test.json", url)}
        case "sleepqa:test":
            return {system: _sleepqa_answers(file) for system, file in SLEEPQA.items()}
    return {}


def financebench() -> pd.DataFrame:
    """A row per question and system: `id`, `question`, `context`, `system`, `answer`, `correct`.

    The context is the question's evidence. The marks are those of the benchmark's authors.
    """
    questions = pd.DataFrame(
        {
            "id": row["financebench_id"],
            "question": row["question"],
            "context": "\n\n".join(page["evidence_text"] for page in row["evidence"]),
        }
        for row in _financebench_rows("financebench_open_source.jsonl", "data")
    )
    answers = pd.DataFrame(
        {
            "id": row["financebench_id"],
            "system": system,
            "answer": str(row["model_answer"]),
            "correct": row["label"] == "Correct Answer",
        }
        for system, file in FINANCE.items()
        for row in _financebench_rows(file, "results")
    )
    return questions.merge(answers)


def _public_json(name: str, url: str) -> Any:
    return read_json(fetch(public_file(name, url)))


def _squad_answers(local_name: str, name_at_source: str) -> dict[str, str]:
    url = f"{SQUAD_MODELS}/{quote(name_at_source)}.json"
    return _public_json(f"squad/predictions/{local_name}.json", url)


def _sleepqa_answers(file: str) -> dict[str, str]:
    """The answers have no ids, so they are numbered from 1, as the questions are."""
    rows = _public_json(f"sleepqa/{file}", f"{SLEEPQA_URL}/processed/reader/oracle/{file}")
    return {
        str(number): row["predictions"][0]["prediction"]["text"]
        for number, row in enumerate(rows, start=1)
    }


def _financebench_rows(file: str, folder: str) -> list[dict[str, Any]]:
    path = fetch(public_file(f"financebench/{file}", f"{FINANCE_URL}/{folder}/{file}"))
    return [row for _, row in json_values(StringIO(read_text(path)), path)]
