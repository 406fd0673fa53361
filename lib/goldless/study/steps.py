"""The study's notebooks, whose tables each one reads, and the order in which they can run."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from threading import Event

import psutil

from goldless.errors import InputError

# The runner passes folders in this environment variable, so that no path is saved in a notebook.
FOLDERS_VARIABLE = "GOLDLESS_RUN"
# Every notebook, in order, with the notebooks whose tables it reads.
NEEDS: dict[str, list[str]] = {
    "00_start_here": [],
    "01_qa_data": [],
    "02_finetuning": ["01_qa_data"],
    "03_representations": ["01_qa_data", "02_finetuning"],
    "04_significance": ["03_representations"],
    "05_classifiers": ["01_qa_data", "03_representations"],
    "05b_abstention": ["01_qa_data", "03_representations"],
    "06_confidence": ["01_qa_data", "02_finetuning", "03_representations"],
    "06b_chat_model": [],
    "07_accuracy_estimation": ["06_confidence"],
    "07b_other_systems": ["01_qa_data", "02_finetuning", "06_confidence"],
    "07c_generated_answers": [],
    "08_queries": [],
    "09_encoders": ["08_queries"],
    "10_faiss_vs_bm25": ["08_queries", "09_encoders"],
    "11_search_validity": [],
    "11b_search_marks": ["11_search_validity"],
    "11c_search_judges": ["11_search_validity"],
    "12_findings": [
        "03_representations",
        "04_significance",
        "05_classifiers",
        "05b_abstention",
        "06_confidence",
        "06b_chat_model",
        "07_accuracy_estimation",
        "07b_other_systems",
        "07c_generated_answers",
        "09_encoders",
        "10_faiss_vs_bm25",
        "11_search_validity",
        "11b_search_marks",
        "11c_search_judges",
    ],
}
# These came after release 0.1, whose runs lack them, and whose notebooks save too little for them.
ADDED = {
    "05b_abstention",
    "06b_chat_model",
    "07b_other_systems",
    "07c_generated_answers",
    "11b_search_marks",
    "11c_search_judges",
}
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
# Said in every run but the published one.
WHOSE_TEXT = (
    "The figures, tables and takeaways below are this run's. The remarks on them were written for "
    "the published run, and may not hold here."
)
MEMORY_FOR_TWO = 8e9  # bytes that must be free to run two notebooks at once
# The environment of notebooks that share the cores: a thread that waits must sleep, not spin.
SHARED_CORES_ENVIRONMENT = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}


def select(only: str | None) -> list[str]:
    """Turn "03,04" into notebook names, in the study's order."""
    if only is None:
        return list(NEEDS)
    chosen = set()
    for item in only.split(","):
        typed = item.strip().removesuffix(".ipynb")
        spellings = (typed, f"0{typed}")
        matches = [name for name in NEEDS if name in spellings or number(name) in spellings]
        if not matches:
            raise InputError(f"There is no notebook {item!r}. Choose from: {', '.join(NEEDS)}.")
        chosen.update(matches)
    return [name for name in NEEDS if name in chosen]


def number(name: str) -> str:
    """A notebook's number: "07b" for "07b_other_systems"."""
    return name.partition("_")[0]


def required(name: str) -> list[str]:
    """The notebooks that this one reads and cannot do without."""
    return [need for need in NEEDS[name] if (name, need) not in OPTIONAL]


def with_needs(names: Iterable[str]) -> list[str]:
    """Return these notebooks and all that they build on, in order."""
    included = set(names)
    for name in reversed(NEEDS):
        if name in included:
            included.update(required(name))
    return [name for name in NEEDS if name in included]


def option_for(names: Iterable[str]) -> str:
    """The `--only` option that runs these notebooks and all that they build on."""
    return f"--only {','.join(map(number, with_needs(names)))}"


def can_run_two_at_once() -> bool:
    """Whether this machine has the cores and the free memory for it."""
    return (psutil.cpu_count() or 1) > 1 and psutil.virtual_memory().available > MEMORY_FOR_TWO


def run_two_at_a_time(names: list[str], run: Callable[[str, Event], None]) -> None:
    """Call `run(name, stop)` for each notebook once those that it needs are done, earliest first.

    That pays on the sample, where half of a notebook's time is imports and figures. After Ctrl-C or
    a failure, `stop` is set, so that the other notebook can end.
    """
    waiting = list(names)
    running: dict[Future[None], str] = {}
    stop = Event()
    with ThreadPoolExecutor(2) as pool:
        try:
            while waiting or running:
                unfinished = {*waiting, *running.values()}
                ready = [name for name in waiting if unfinished.isdisjoint(NEEDS[name])]
                for name in ready[: 2 - len(running)]:
                    waiting.remove(name)
                    running[pool.submit(run, name, stop)] = name
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    del running[future]
                    future.result()  # raises the notebook's error, if it had one
        finally:
            stop.set()
