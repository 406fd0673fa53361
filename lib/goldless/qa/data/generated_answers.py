"""Public sets of answers that language models wrote, with people's verdicts on them.

Each is a table with a row per answer:

    id                         the question's, which the systems share
    group                      the source or the conversation: a split keeps a group whole
    system                     the model that wrote the answer
    question, context, answer  their texts, where the set has them
    good                       the people's verdict
    spans                      the start and end of each part that they marked, where they did
    judge:NAME                 a recorded judge's score, from 0 to 1
    person:N                   each person's own verdict, where several gave one
"""

from collections.abc import Callable
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.errors import InputError, suggest
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import json_values, read_json, read_text
from goldless.io.storage import digest
from goldless.io.tables import read_records
from goldless.judges.scores import JUDGE
from goldless.paths import SAMPLE
from goldless.qa.data.exports import join_passages
from goldless.qa.data.formats import occurrences
from goldless.qa.data.golds import YES_OR_NO
from goldless.qa.data.squad_metrics import words
from goldless.runtime.downloads import GITHUB, fetch, public_file
from goldless.runtime.provenance import used

PERSON = "person:"  # how those columns' names begin
SUMMARISE = "Summarise this text."  # stands for the question of a summary
_URLS = {
    "ragtruth": f"{GITHUB}/vectara/FaithJudge/ca35eb45d0d32cffd5ddc2d6513c4e8342cb9f5d/eval_data",
    "mtrag": f"{GITHUB}/IBM/mt-rag-benchmark/cc5b1d481b391181b89f7ced860308482e785463"
    "/mtrag-human/evaluations",
    "faithbench": f"{GITHUB}/vectara/FaithBench/cf89797d82812c23b5d5e5c121f1d9b8983bbbce"
    "/data_for_release",
    "nq301": f"{GITHUB}/ehsk/OpenQA-eval/8b9317d0f0c92b52e1c71c0168dff74b5f76a5f4/data",
    "trivia_judges": (
        f"{GITHUB}/UMass-Meta-LLM-Eval/llm_eval/7c0bf28e75703cd41c6088bebb64eefcdf348bd4/results"
    ),
    "evouna": f"{GITHUB}/wangcunxiang/QA-Eval/90007d39d4ef0720984f80d56a586c66d6241e70/EVOUNA",
}
_FAITHBENCH_BATCHES = [number for number in range(1, 17) if number != 13]
_FAITHBENCH_JUDGES = {
    "hhemv1": "HHEM 1",
    "hhem-2.1": "HHEM 2.1",
    "hhem-2.1-english": "HHEM 2.1 English",
    "trueteacher": "TrueTeacher",
    "true_nli": "TRUE NLI",
    "gpt-3.5-turbo": "GPT-3.5",
    "gpt-4-turbo": "GPT-4 Turbo",
    "gpt_4o": "GPT-4o",
}
_MTRAG_JUDGES = {"rl_f": "Ragas", "rb_llm": "RB-LLM", "Bert-KPrec": "BERT K-precision"}
_TRIVIA_JUDGES = """GPT-4 Llama3-70B Llama3-8B Llama-70B Llama-13B Llama-7B Mistral-7B Gemma-2B
    JudgeLM""".split()  # noqa: SIM905
_EVOUNA_SYSTEMS = ["fid", "gpt35", "chatgpt", "gpt4", "newbing"]


def _file(folder: str, name: str) -> Path:
    return fetch(public_file(f"{folder}/{name}", f"{_URLS[folder]}/{name}"))


def _ragtruth(task: str) -> pd.DataFrame:
    """Good means that people marked no span of the answer as unsupported. `spans` has those."""
    path = _file("ragtruth", f"ragtruth_{task}.jsonl")
    rows = []
    for _, record in json_values(StringIO(read_text(path)), path):
        source, id_ = record["source"], str(record["source_id"])
        if task == "qa":
            asked = {"question": source["question"], "context": source["passages"]}
        else:
            asked = {"question": SUMMARISE, "context": source}
        for response in record["responses"]:
            spans = [(label["start"], label["end"]) for label in response["labels"]]
            row = {"id": id_, "group": id_, "system": response["model"], **asked}
            rows.append(row | {"answer": response["response"], "good": not spans, "spans": spans})
    return pd.DataFrame(rows)


def _mtrag() -> pd.DataFrame:
    """Good means that most raters gave faithfulness 4 of 4. The question is the last turn alone."""
    data = read_json(_file("mtrag", "reference_subset_with_human_evaluations.json"))
    texts = {document["document_id"]: document["text"] for document in data["documents"]}
    tasks = {task["task_id"]: task for task in data["tasks"]}
    rows = []
    for evaluation in data["evaluations"]:
        task, annotations = tasks[evaluation["task_id"]], evaluation["annotations"]
        ratings = annotations["faithfulness"]
        verdicts = [ratings[rater]["value"] == "4" for rater in sorted(ratings)]
        row: dict[str, Any] = {
            "id": task["task_id"],
            "group": task["task_id"].partition("<::>")[0],
            "system": evaluation["model_id"],
            "question": task["input"][-1]["text"],
            "context": "\n\n".join(texts[passage["document_id"]] for passage in task["contexts"]),
            "answer": evaluation["model_response"],
            "good": sum(verdicts) > len(verdicts) / 2,
        }
        for key, judge in _MTRAG_JUDGES.items():
            row[JUDGE + judge] = next(iter(annotations[key].values()))["value"]
        rows.append(row | {f"{PERSON}{n}": float(yes) for n, yes in enumerate(verdicts, start=1)})
    return pd.DataFrame(rows)


def _faithbench() -> pd.DataFrame:
    """Good means that nobody marked a span as unwanted or questionable."""
    rows = []
    for batch in _FAITHBENCH_BATCHES:
        for sample in read_json(_file("faithbench", f"batch_{batch}.json"))["samples"]:
            labels = {label for mark in sample["annotations"] for label in mark["label"]}
            id_, metadata = digest(sample["source"])[:12], sample["metadata"]
            row = {"id": id_, "group": id_, "system": metadata["summarizer"].partition("/")[2]}
            row |= {"question": SUMMARISE, "context": sample["source"], "answer": sample["summary"]}
            row["good"] = labels.isdisjoint({"Unwanted", "Questionable"})
            rows.append(row | {JUDGE + n: metadata[key] for key, n in _FAITHBENCH_JUDGES.items()})
    return pd.DataFrame(rows)


def _nq301() -> pd.DataFrame:
    """Short answers, with no passages and no names of systems. Both judges saw the gold answers."""

    def read(name: str) -> pd.DataFrame:
        table = pd.read_csv(_file("nq301", f"NQ301_{name}.tsv"), sep="\t", keep_default_na=False)
        keys = table["Question"] + " " + table["Model answer"]
        table.index = keys.map(lambda key: " ".join(words(key)))
        return table

    people, as_number = read("human"), {"Yes": 1.0, "No": 0.0}
    ids = people["id"].astype(str)
    table = pd.DataFrame({"id": ids, "group": ids, "system": "all systems"})
    table["good"] = people["Acceptable?"] == "Yes"
    for name, file in {"GPT-4": "gpt-4", "BEM": "BEM"}.items():
        verdicts = read(file)["Acceptable?"].map(as_number).groupby(level=0).first()
        table[JUDGE + name] = table.index.map(verdicts)
    for number in (1, 2):  # a third was asked only where these two disagreed
        table[f"{PERSON}{number}"] = people[f"annotator{number}"].map(as_number)
    return table.reset_index(drop=True)


def _trivia() -> pd.DataFrame:
    """Verdicts alone, with no answers' texts. The judges saw the gold answers."""
    records = pd.read_csv(_file("trivia_judges", "TriviaQA_Judges_w_HumanJudgement_V1.csv"))
    ids = records["question"].map(lambda question: digest(question)[:12])
    table = pd.DataFrame({"id": ids, "group": ids, "system": records["model"]})
    table["good"] = records["HumanJudgement"].astype(bool)
    return table.join(records[_TRIVIA_JUDGES].astype(float).add_prefix(JUDGE))


def evouna() -> pd.DataFrame:
    """Answers to Natural Questions: `system`, `question`, `answer`, `golds`, `good`."""
    return pd.DataFrame(
        {
            "system": system,
            "question": record["question"],
            "answer": str(record[f"answer_{system}"] or ""),
            "golds": tuple(record["golden_answer"].split("/")),
            "good": bool(record[f"judge_{system}"]),
        }
        for record in read_json(_file("evouna", "NQ.json"))
        for system in _EVOUNA_SYSTEMS
        if not record["improper"] and isinstance(record[f"judge_{system}"], bool)
    )


# Each public set by the name that parameters give it: its name in tables, and its loader.
PUBLIC: dict[str, tuple[str, Callable[[], pd.DataFrame]]] = {
    "ragtruth:qa": ("RAGTruth answers", partial(_ragtruth, "qa")),
    "ragtruth:summary": ("RAGTruth summaries", partial(_ragtruth, "summary")),
    "mtrag": ("MTRAG", _mtrag),
    "faithbench": ("FaithBench", _faithbench),
    "nq301": ("NQ301", _nq301),
    "triviaqa": ("TriviaQA", _trivia),
}
SAMPLES = {f"sample:{name}": SAMPLE / f"{name}.csv" for name in ("chatbot", "helpdesk")}
NOT_TO_LEARN_FROM = {"faithbench"}  # its licence is non-commercial, and the judge is shipped
_USERS_COLUMNS = Columns(
    {
        "question": "query user_input input",
        "context": "contexts retrieved_contexts retrieval_context passages",
        "answer": "response actual_output",
        "good": "correct label",
        "system": "model",
        "unsupported": "",
    },
    required=("question", "context", "answer", "good"),
)


def load(source: str) -> pd.DataFrame:
    """Read a public set, a bundled sample or a user's table. It gains three columns.

    `data_set` is its name. `family` is shared by sets that the same people marked, and `can_learn`
    says whether a judge may learn from it.
    """
    if source in PUBLIC:
        name, read = PUBLIC[source]
        table, family = read(), source.partition(":")[0]
    else:
        path = SAMPLES.get(source) or Path(source).expanduser()
        if not path.is_file():
            raise InputError(f"{source} is not a file. {suggest(source, [*PUBLIC, *SAMPLES])}")
        table, name, family = _users_table(path), path.stem, path.stem
    used.data[source] = digest(table.drop(columns="spans", errors="ignore").to_csv())
    return table.assign(data_set=name, family=family, can_learn=source not in NOT_TO_LEARN_FROM)


def _users_table(path: Path) -> pd.DataFrame:
    """A row for each answer. Its optional `unsupported` quotes the part that is wrong."""
    rows = []
    for place, cells in read_records(path, _USERS_COLUMNS):
        cells["context"] = join_passages(cells["context"])
        row: dict[str, Any] = {role: as_cell(cells.get(role)) for role in _USERS_COLUMNS.synonyms}
        verdict = row["good"].strip().casefold()
        if verdict not in YES_OR_NO:
            raise InputError(f"{place}: good must be yes or no, not {verdict[:30]!r}.")
        quote = row.pop("unsupported").strip()
        row["spans"] = occurrences(quote, row["answer"])[:1] if quote else []
        row["id"], row["group"] = digest(row["question"], row["context"]), digest(row["context"])
        rows.append(row | {"good": YES_OR_NO[verdict], "system": row["system"] or "all systems"})
    if len({row["good"] for row in rows}) < 2:
        raise InputError(f"{path} must hold some answers that are good, and some that are not.")
    return pd.DataFrame(rows)


def is_reserved(groups: pd.Series, seed: int = 0) -> pd.Series:
    """Split a set in two. Methods are chosen on the development half, and tested on the reserved.

    The groups are shuffled by a hash, and every second one is reserved.
    """
    shuffled = sorted(groups.unique(), key=lambda group: digest(seed, group))
    return groups.isin(shuffled[1::2])
