"""The study's notebooks, and whose tables each one reads."""

from collections.abc import Iterable

from goldless.errors import InputError

FOLDERS = "GOLDLESS_RUN"  # the runner passes folders here, so that no path is saved in a notebook
NEEDS: dict[str, list[str]] = {
    "00_start_here": [],
    "01_qa_data": [],
    "02_finetuning": ["01_qa_data"],
    "03_representations": ["01_qa_data", "02_finetuning"],
    "04_significance": ["03_representations"],
    "05_classifiers": ["01_qa_data", "03_representations"],
    "06_confidence": ["01_qa_data", "02_finetuning", "03_representations"],
    "07_accuracy_estimation": ["06_confidence"],
    "07b_other_systems": ["01_qa_data", "02_finetuning", "06_confidence"],
    "08_queries": [],
    "09_encoders": ["08_queries"],
    "10_faiss_vs_bm25": ["08_queries", "09_encoders"],
    "11_search_validity": [],
    "11b_search_marks": ["11_search_validity"],
    "12_findings": [
        "03_representations",
        "04_significance",
        "05_classifiers",
        "06_confidence",
        "07_accuracy_estimation",
        "07b_other_systems",
        "09_encoders",
        "10_faiss_vs_bm25",
        "11_search_validity",
        "11b_search_marks",
    ],
}
# These came after release 0.1, whose runs lack them, and whose notebooks save too little for them.
ADDED = {"07b_other_systems", "11b_search_marks"}
# A notebook, and a need that it can do without.
OPTIONAL = {("10_faiss_vs_bm25", "09_encoders"), *(("12_findings", name) for name in ADDED)}
# These run from earlier notebooks' tables alone, whatever their parameters.
FROM_TABLES = {
    "04_significance",
    "05_classifiers",
    "07_accuracy_estimation",
    "11b_search_marks",
    "12_findings",
}


def select(only: str | None) -> list[str]:
    """Turn "03,04" into notebook names, in the study's order."""
    if only is None:
        return list(NEEDS)
    chosen = set()
    for item in only.split(","):
        wanted = item.strip().removesuffix(".ipynb")
        found = [name for name in NEEDS if {wanted, f"0{wanted}"} & {name, number(name)}]
        if not found:
            raise InputError(f"There is no notebook {item!r}. Choose from: {', '.join(NEEDS)}.")
        chosen.update(found)
    return [name for name in NEEDS if name in chosen]


def number(name: str) -> str:
    return name.partition("_")[0]


def required(name: str) -> list[str]:
    return [need for need in NEEDS[name] if (name, need) not in OPTIONAL]


def with_needs(names: Iterable[str]) -> list[str]:
    """Return these notebooks and all that they build on, in order."""
    wanted = set(names)
    for name in reversed(NEEDS):
        if name in wanted:
            wanted.update(required(name))
    return [name for name in NEEDS if name in wanted]


def option_for(names: Iterable[str]) -> str:
    return f"--only {','.join(map(number, with_needs(names)))}"
