"""Many systems' runs of the same queries, with several judges' grades. They hold ids, and no text.

TREC Deep Learning has official runs, NIST's assessors, three language models and, for 2019, eight
people who judged the passages again. The sample's are simulated.
"""

from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.io.files import read_text
from goldless.io.storage import digest
from goldless.runtime.downloads import CHECKSUMS, GITHUB, fetch, local_copy, public_file
from goldless.runtime.provenance import used
from goldless.search.data import trec
from goldless.search.data.trec import Qrels, Rankings

RELEVANT_GRADE = 2  # and above, on TREC's scale from 0 to 3
_DEPTH = 50
_MODELS_URL = (
    f"{GITHUB}/Narabzad/llm-relevance-judgement-comparison/28823f1601a7b8ad7dd0289af032b1e8ed4b21df"
)
_PEOPLE_URL = f"{GITHUB}/Parry-Parry/sigir25-annotation/935c789fd39a6aa450ce1911188e76a0b26a407a"
_MODELS = {  # a judge's file here, and upstream
    "GPT-4": ("umbrela-gpt4", "Umbrela_zeroshot/gpt4/umbrella_gpt-4_zeroshot"),
    "GPT-4o": ("binary-gpt4o", "Binary/gpt-4o/binary_gpt4o"),
    "Llama 3.2": ("binary-llama3.2", "Binary/llama3.2/binary_llama3.2"),
}
_SECOND_JUDGES = [  # their files upstream. Each two in a row judged the same queries
    "andrew-parry",
    "eugene-yang",
    "ferdinand-schlatt",
    "froebe",
    "guglielmo-faggioli",
    "harry-scells",
    "saber-zerhoudi",
    "sean-macavaney",
]


@dataclass(frozen=True)
class JudgedRuns:
    """`official` grades are the truth, and `models` has each language model's by its name.

    Each of `second_opinions` covers all the queries, and may join several people's work.
    """

    name: str
    runs: dict[str, Rankings]
    official: Qrels
    models: dict[str, Qrels]
    second_opinions: list[Qrels]


def load(source: str) -> JudgedRuns:
    """Return "trec-dl-2019", "trec-dl-2020", or "sample:runs-1" or "sample:runs-2"."""
    if source in ("trec-dl-2019", "trec-dl-2020"):
        judged = _trec_deep_learning(source[-2:])
    elif source in ("sample:runs-1", "sample:runs-2"):
        judged = _simulated(int(source[-1]))
    else:
        raise InputError(f"{source!r} is not trec-dl-2019, trec-dl-2020 or sample:runs-1 or -2.")
    used.data[source] = digest(judged.runs, judged.official, judged.models, judged.second_opinions)
    return judged


def _trec_deep_learning(year: str) -> JudgedRuns:
    folder = f"trec_dl/dl{year}"

    def grades(name: str, url: str) -> Qrels:
        return trec.read_qrels(fetch(public_file(f"{folder}/{name}.qrels", url)))

    official = grades("nist", f"{_MODELS_URL}/data/qrels.dl{year}-passage.txt")
    models = {
        model: grades(f"llm/{name}", f"{_MODELS_URL}/Methods/{upstream}_dl{year}.txt")
        for model, (name, upstream) in _MODELS.items()
    }
    second_opinions: list[Qrels] = []
    if year == "19":
        second_opinions = [{}, {}]
        for number, upstream in enumerate(_SECOND_JUDGES):
            url = f"{_PEOPLE_URL}/judgments/main/qrels/{upstream}-qrels.txt"
            second_opinions[number % 2] |= grades(f"second_judges/judge{number}", url)

    runs = {}
    for file in sorted(name for name in CHECKSUMS if name.startswith(f"{folder}/runs/")):
        system = Path(file).name.removesuffix(".run.gz")
        url = f"{_PEOPLE_URL}/runs/trec-dl-20{year}/dl-{year}-official-input.{system}.gz"
        path = local_copy(file.removesuffix(".gz")) or fetch(public_file(file, url))
        runs[system] = _read_official_run(path, official)
    return JudgedRuns(f"TREC DL 20{year}", runs, official, models, second_opinions)


def _read_official_run(path: Path, judged: Qrels) -> Rankings:
    """The judged queries' first results, as trec_eval orders them: by score, and then by id."""
    columns = {0: "query", 2: "document", 4: "score"}
    lines = pd.read_csv(StringIO(read_text(path)), sep=r"\s+", header=None, dtype=str)
    rows = lines[list(columns)].rename(columns=columns).astype({"score": float})
    rows = rows[rows["query"].isin(judged)].sort_values(["score", "document"], ascending=False)
    return {str(query): list(ids[:_DEPTH]) for query, ids in rows.groupby("query")["document"]}


def _simulated(seed: int) -> JudgedRuns:
    """Twelve systems, two judges and a second person see each document's merit through noise."""
    rng = np.random.default_rng(seed)
    merit = rng.normal(size=(30, 60)) + rng.normal(0, 0.3, (30, 1))  # queries x documents

    def seen_with(noise: float) -> np.ndarray:
        return merit + rng.normal(0, noise, merit.shape)

    def as_grades(seen: np.ndarray) -> Qrels:
        grades = np.digitize(seen, [0.5, 1.2, 1.9]).tolist()
        return {f"q{n}": {f"d{at}": g for at, g in enumerate(row)} for n, row in enumerate(grades)}

    runs = {}
    for number, noise in enumerate(np.linspace(0.8, 2, 12), start=1):
        rankings = np.argsort(-seen_with(noise))[:, :_DEPTH]
        runs[f"system {number}"] = {
            f"q{n}": [f"d{at}" for at in row] for n, row in enumerate(rankings)
        }
    models = {"a keen judge": as_grades(seen_with(0.5)), "a dull one": as_grades(seen_with(1.5))}
    second_opinion = as_grades(seen_with(0.4) - 0.2)
    return JudgedRuns(f"simulated runs {seed}", runs, as_grades(merit), models, [second_opinion])
