"""Rebuild the readers, data sets and graded answers that notebooks 01 to 06 saved in a run.

The measurements of notebooks 06, 07 and 07b share these. They read only through `run`, so a
measurement that calls them still knows its inputs.
"""

from goldless.qa.data import datasets, splits
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.calibrator import Calibrator
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers
from goldless.study.notebook import Run


def source_reader(run: Run, any_revision: bool = False) -> Reader:
    """The reader of notebook 02's first setting. `any_revision` accepts another version of it."""
    return Reader.of_setting(run.read("tables/readers.parquet").iloc[0], run.path, any_revision)


def data_set_files(run: Run, more_files: list[str]) -> dict[str, str]:
    """Each data set's file by its title: the source's test file, the target's, and `more_files`."""
    source, target = splits.from_table(run.read("tables/qa_sources.parquet")).values()
    files = {source.name: source.test_file, target.name: target.test_file}
    return files | datasets.by_title(more_files, taken=list(files))


def trained_contexts(run: Run) -> set[str]:
    """The contexts of the source's test file that the reader may have trained on.

    There are none, unless all three splits were cut from that one file.
    """
    source = splits.from_table(run.read("tables/qa_sources.parquet"))["source"]
    return splits.contexts(source.train) if source.is_one_file else set()


def one_reader_answers(run: Run) -> GradedAnswers:
    """The answers of notebook 06's step 2, with the evidence that the reader alone gives."""
    return _graded_answers(run, "arrays/evidence.parquet", "tables/confidence_truth.parquet")


def checked_answers(run: Run) -> GradedAnswers:
    """The reader's answers of notebook 06's step 3, with the evidence of both readers."""
    return _graded_answers(run, "arrays/checked_evidence.parquet", "tables/checked_truth.parquet")


def calibrator_without(run: Run, checker: str, family: str | None = None) -> Calibrator:
    """Fit the tool's calibrator on notebook 06's step 3, leaving out one `family` of data sets.

    With no family, it learns from them all. `checker` names the second reader's model.
    """
    checked = checked_answers(run)
    # These stand in for another system's answers, which both readers have to judge.
    given = _graded_answers(run, "arrays/given_evidence.parquet", "arrays/given_truth.parquet")
    checked = checked[checked.truth["family"] != family]
    given = given[given.truth["family"] != family]
    return Calibrator.fit(source_reader(run), checked).with_checker(Reader(checker), checked, given)


def _graded_answers(run: Run, evidence: str, truth: str) -> GradedAnswers:
    return GradedAnswers(Evidence.from_table(run.read(evidence)), run.read(truth))
