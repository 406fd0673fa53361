"""Notebook 06: what the paper's shortcuts are worth, and how well each method sorts answers.

`scores` are rows of `method_scores.against_baseline`, one per data set, criterion, method and
`measure`. Each has a `value` from `low` to `high`, and its `gain` over the baseline from `gain_low`
to `gain_high`.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from goldless.qa.replication import classifier_scores
from goldless.qa.replication.protocols import with_roles
from goldless.qa.trust import method_scores
from goldless.reporting import qa_paper
from goldless.reporting.claim import (
    OURS,
    FigureWithInterval,
    NamedClaim,
    direction,
    mean_of,
    threshold,
    untestable,
    value,
)
from goldless.reporting.display import listing, out_of, score_with_interval, side, with_interval
from goldless.reporting.qa_claims import HEADLINE, measured_score
from goldless.reporting.qa_names import (
    AGREEMENT,
    CALIBRATOR,
    CRITERIA,
    EXPECTED_F1,
    MAX_PROB,
    ONE_READER,
    PAPER_FEATURES,
    RESERVED,
    SUPPORT,
    TWO_READERS,
    WITH_COSINES,
    WITH_STATES,
    spell_out_criteria,
)
from goldless.stats import student_mean

ACCURACY_COLUMNS = [f"right by {name}" for name in CRITERIA.values()]  # of `sizes_table`
MAIN_METHODS = [MAX_PROB, PAPER_FEATURES, CALIBRATOR]  # of one reader
_BASELINES = [MAX_PROB, AGREEMENT, ONE_READER, SUPPORT, EXPECTED_F1]  # of two readers
_BOTH_SHORTCUTS = "gold span and row filter"
_GUESSING = 0.5  # as an AUROC


def _aurocs(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["measure"] == "AUROC"]


def _data_sets_by_methods(
    scores: pd.DataFrame, measure: str = "AUROC", criterion: str = "overlap"
) -> pd.DataFrame:
    rows = scores[scores["measure"].eq(measure) & scores["criterion"].eq(criterion)]
    return rows.pivot_table("value", "data_set", "method", sort=False)


# Step 1: the paper's method without its shortcuts


def shortcuts_table(predicted: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """Per setting and `shortcut`: macro F1 and AUROC, and what each gains over taking no shortcut.

    In `predicted`, no shortcut comes first and a combination of them last. Averaging macro F1 over
    batches needs no training of its own, and is added here.
    """

    def score(shortcut: str) -> pd.DataFrame:
        judged = predicted[predicted["shortcut"] == shortcut]
        table = classifier_scores.macro_f1_table(judged, ["setting", "protocol"], alpha, seed)
        table = table.merge(classifier_scores.auroc_by_method(judged))
        return table.merge(classifier_scores.per_batch_f1(judged)).assign(shortcut=shortcut)

    no_shortcut, *one_shortcut, combined = map(score, predicted["shortcut"].unique())
    spread = ["low", "high", "macro_f1_sd", "error"]
    per_batch = no_shortcut.drop(columns=spread)
    per_batch = per_batch.assign(shortcut="per-batch F1", macro_f1=no_shortcut["per_batch_f1"])
    table = pd.concat([no_shortcut, *one_shortcut, per_batch, combined])
    table = table[["setting", "shortcut", "questions", "seeds", "macro_f1", *spread, "auroc"]]
    table = table.sort_values("setting", kind="stable")
    baseline = no_shortcut.set_index("setting")
    return table.assign(
        macro_f1_gain=table["macro_f1"] - table["setting"].map(baseline["macro_f1"]),
        auroc_gain=table["auroc"] - table["setting"].map(baseline["auroc"]),
    )


def shortcut_auroc_table(table: pd.DataFrame) -> pd.DataFrame:
    """The AUROCs of `shortcuts_table`, with a row per shortcut and a column per setting."""
    rows = table[table["shortcut"] != "per-batch F1"]
    wide = rows.pivot_table("auroc", "shortcut", "setting", sort=False)
    return wide.add_prefix("AUROC on ").reset_index()


def on_shortcuts(table: pd.DataFrame) -> str:
    """The mean AUROC with no shortcut, and what each single one adds to it."""
    means = table.groupby("shortcut")[["auroc", "auroc_gain"]].mean()
    gains = means.loc[["gold span", "row filter", "CDF oracle"], "auroc_gain"]
    return (
        "With no shortcut, the paper's classifier keeps a mean AUROC of "
        f"{means.loc['none', 'auroc']:.2f}. The shortcuts add: "
        f"{listing(f'the {name} {gain:+.2f}' for name, gain in gains.items())}."
    )


def on_no_shortcut(table: pd.DataFrame) -> str:
    """The first setting's macro F1 with no shortcut. Unlike AUROC, it depends on the threshold."""
    row = next(table[table["shortcut"] == "none"].itertuples())
    return (
        "With no shortcut, its macro F1, which is the paper's score, is "
        f"{score_with_interval(measured_score(row))} on {row.setting}."
    )


# Step 2: the most that one reader can tell


def sizes_table(truth: pd.DataFrame) -> pd.DataFrame:
    """Per data set: its questions, how many are reserved, and the shares answerable and right."""
    accuracies = {
        column: (criterion, "mean")
        for criterion, column in zip(CRITERIA, ACCURACY_COLUMNS, strict=True)
    }
    table = truth.groupby("data_set", sort=False).agg(
        questions=("id", "size"),
        reserved=("half", lambda half: half.eq(RESERVED).sum()),
        answerable=("answerable", "mean"),
        **accuracies,
    )
    return table.reset_index()


def one_reader_scores(
    predictions: pd.DataFrame, test: str, alpha: float, seed: int
) -> pd.DataFrame:
    """Score every method against MaxProb, on the answerable questions. `test` labels the rows.

    The methods are the columns of `predictions` from MaxProb on.
    """
    methods = list(predictions.loc[:, MAX_PROB:].columns)
    answerable = predictions[predictions["answerable"]]
    scores = method_scores.against_baseline(answerable, methods, MAX_PROB, alpha, seed)
    return scores.assign(test=test)


def auroc_table(scores: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """These methods' AUROC, with each `criterion` worded as a panel's title."""
    rows = _aurocs(scores[scores["method"].isin(methods)])
    return rows.assign(criterion="right means " + rows["criterion"].map(CRITERIA))


def measures_table(scores: pd.DataFrame) -> pd.DataFrame:
    """A row per criterion, data set and method, and a column per measure."""
    wide = scores.pivot_table("value", ["criterion", "data_set", "method"], "measure", sort=False)
    return spell_out_criteria(wide.drop(columns="macro F1", errors="ignore").reset_index())


def on_one_reader(scores: pd.DataFrame) -> str:
    """A sentence's end: how often the calibrator and the paper's features clearly beat MaxProb."""
    rows = _aurocs(scores).dropna(subset="gain")
    calibrator_wins = rows.loc[rows["method"] == CALIBRATOR, "gain_low"] > 0
    paper_wins = rows.loc[rows["method"] == PAPER_FEATURES, "gain_low"] > 0
    return (
        f"the calibrator clearly beats MaxProb in {out_of(calibrator_wins, 'comparisons')}, and "
        f"the paper's features do in {paper_wins.sum()}"
    )


def on_leaving_out(same: pd.DataFrame, unseen: pd.DataFrame) -> str:
    """Where the calibrator's AUROC falls most once the data set's own labels are withheld."""
    keys = ["data_set", "criterion"]
    with_labels = auroc_table(same, [CALIBRATOR]).set_index(keys)["value"]
    left_out = auroc_table(unseen, [CALIBRATOR]).set_index(keys)["value"]
    losses = (with_labels - left_out).dropna()
    if losses.empty:
        return "No data set has a score in both figures."
    if losses.max() <= 0:
        return "The calibrator loses nothing on any data set that is in both figures."
    worst = losses.idxmax()
    name, criterion = worst
    return (
        f"The calibrator loses most on {name}, when {criterion}: from {with_labels[worst]:.2f} "
        f"with that data set's labels to {left_out[worst]:.2f} without."
    )


def on_deep_signal(scores: pd.DataFrame) -> str:
    """Whether the paper's features are clearly above guessing, by both meanings of right."""
    rows = _aurocs(scores[scores["method"] == PAPER_FEATURES])
    verb = "tell" if (rows["low"] > _GUESSING).all() else "do not clearly tell"
    return f"In a deeper reader, the paper's features {verb} right answers from wrong ones"


def on_deep_reader(answers: pd.DataFrame, scores: pd.DataFrame) -> str:
    """How good the deeper reader is, and how well two methods sort its answers, by exact match."""
    auroc = _aurocs(scores[scores["criterion"] == "exact"]).set_index("method")["value"]
    return (
        f"After {answers['trained_on'].iloc[0]:,} training questions, this reader is right by "
        f"exact match on {answers['exact'].mean():.0%} of {len(answers):,}. The paper's features "
        f"sort its answers with an AUROC of {auroc[PAPER_FEATURES]:.2f}. MaxProb gets "
        f"{auroc[MAX_PROB]:.2f}."
    )


# Step 3: a second reader


def _lead(
    scores: pd.DataFrame, rival: str, criterion: str, measure: str = "AUROC"
) -> FigureWithInterval:
    """Two readers' score less a rival's, with Student's interval over the data sets."""
    values = _data_sets_by_methods(scores, measure, criterion)
    return student_mean(values[TWO_READERS] - values[rival])


def on_two_readers(scores: pd.DataFrame) -> str:
    """On how many data sets two readers have a higher AUROC than every baseline."""
    auroc = _data_sets_by_methods(scores)
    is_best = auroc[TWO_READERS] > auroc.filter(_BASELINES).max(axis=1)
    text = (
        "By an F1 of at least 0.5, two readers sort the answers best on "
        f"{out_of(is_best, 'data sets')}"
    )
    if is_best.any() and not is_best.all():
        text += f", but not on {listing(is_best.index[~is_best])}"
    return text


def on_exact_match(scores: pd.DataFrame) -> str:
    """Where two readers' AUROC by exact match is below MaxProb's, and where below guessing."""
    auroc = _data_sets_by_methods(scores, criterion="exact")
    auroc = auroc.reindex(columns=[MAX_PROB, TWO_READERS])
    behind = auroc.index[auroc[TWO_READERS] < auroc[MAX_PROB]]
    below_guessing = auroc.index[auroc[TWO_READERS] < _GUESSING]
    return (
        f"By exact match, two readers are behind MaxProb on {listing(behind, 'no data set')}, and "
        f"below guessing on {listing(below_guessing, 'none')}."
    )


def mean_auroc_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean AUROC over the data sets, with a column per criterion."""
    means = _aurocs(scores).pivot_table("value", "method", "criterion", sort=False)
    return means.rename(columns=CRITERIA).add_prefix("mean AUROC, by ").reset_index()


def on_what_is_left(scores: pd.DataFrame) -> str:
    """What the cosines, and the hidden states, add to two readers' mean AUROC."""
    means = _data_sets_by_methods(scores).mean()
    cosines_gain = means[WITH_COSINES] - means[TWO_READERS]
    states_gain = means[WITH_STATES] - means[TWO_READERS]
    text = (
        f"Given two readers, the paper's cosines change the mean AUROC by {cosines_gain:+.3f}, and "
        f"the hidden states by {states_gain:+.3f}."
    )
    if max(cosines_gain, states_gain) < 0.01:
        text += " So they add nothing."
    return text


def on_lower(scores: pd.DataFrame, measure: str) -> str:
    """On how many data sets two readers beat MaxProb by "Brier" or "mean risk". Lower is better."""
    values = _data_sets_by_methods(scores, measure)
    wording = {"Brier": "have a better Brier score", "mean risk": "keep fewer wrong answers"}
    is_lower = values[TWO_READERS] < values[MAX_PROB]
    return (
        f"Two readers {wording[measure]} than MaxProb on {out_of(is_lower, 'data sets')}. Here are "
        "the first few"
    )


def unanswerable_table(predictions: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """The AUROC for telling questions with an answer from those without, where both occur."""
    rows = predictions[predictions["criterion"] == "overlap"]
    rows = rows[~rows.groupby("data_set")["answerable"].transform("all")]
    rows = rows.assign(correct=rows["answerable"])
    headings = {MAX_PROB: "AUROC of MaxProb", "p_answerable": "AUROC of P(answerable)"}
    scores = method_scores.against_baseline(rows, list(headings), MAX_PROB, alpha, seed)
    return _data_sets_by_methods(scores).rename(columns=headings).reset_index()


def takeaways(scores: pd.DataFrame) -> Iterator[str]:
    """For each meaning of right: two readers' mean AUROC, beside the strongest baseline's."""
    for criterion, rows in _aurocs(scores).groupby("criterion", sort=False):
        means = rows.groupby("method")["value"].mean()
        rival = str(means.filter(_BASELINES).idxmax())
        lead = _lead(rows, rival, str(criterion))
        verdict = side(*lead[1:], "a clear gain", "a clear loss", "within chance")
        yield (
            f"When right means {CRITERIA[str(criterion)]}, two readers have a mean AUROC of "
            f"{means[TWO_READERS]:.3f} on data sets that they never saw. The strongest baseline, "
            f"{rival}, has {means[rival]:.3f}. The difference of {with_interval(lead, 3)} is "
            f"{verdict}."
        )


def on_training(scores: pd.DataFrame) -> str:
    """What the trained regressions add to the untrained support: to its order, and as chances."""
    order = _lead(scores, SUPPORT, "overlap")
    orders = side(*order[1:], "clearly better", "clearly worse", "not clearly better")
    brier = [
        f"{with_interval(_lead(scores, SUPPORT, criterion, 'Brier'), 3)} by {meaning}"
        for criterion, meaning in CRITERIA.items()
    ]
    return (
        f"The trained order of the answers is {orders} than the untrained support's. "
        f"Training changes the Brier score, where lower is better, by {listing(brier)}."
    )


# Claims


def no_shortcut_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From shortcuts.csv: the paper's macro F1 is reached without any test labels."""
    for row in with_roles(table[table["shortcut"] == "none"]).itertuples():
        method = "heuristic + cos concat"
        text = f"{HEADLINE}: {row.setting}: macro F1 of {method}, with no test labels"
        paper = qa_paper.MACRO_F1[row.role, method]
        both = table[table["setting"].eq(row.setting) & table["shortcut"].eq(_BOTH_SHORTCUTS)]
        others = {
            f"with the {its.shortcut}": value(text, paper, measured_score(its))
            for its in both.itertuples()
        }
        claim = value(text, paper, measured_score(row))
        yield claim.named(HEADLINE, "no-test-labels", row.setting, others=others)


def deeper_model_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From confidence_scores.csv: the paper's features also work in BERT, by exact match."""
    text = (
        "QA headline: 12-layer BERT shows the pattern too (AUROC of the paper's features above 0.5)"
    )
    rows = _aurocs(table[table["test"].eq("deep model") & table["method"].eq(PAPER_FEATURES)])
    by_criterion = {
        row.criterion: threshold(text, _value(row), _GUESSING) for row in rows.itertuples()
    }
    claim = by_criterion.pop("exact", untestable(text))
    yield claim.named(HEADLINE, "deeper-model", others=by_criterion)


def one_reader_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from confidence_scores.csv: MaxProb beats guessing, and other methods beat MaxProb."""
    rows = _aurocs(table[table["method"].isin(MAIN_METHODS)])
    yield from _same_data_set_claims(rows[rows["test"] == "same data set"])
    source = rows["data_set"].iloc[0]  # the reader was trained on it, so it is never new
    left_out = rows[rows["test"].eq("left out") & rows["data_set"].ne(source)]
    yield from _left_out_mean_claims(left_out)
    yield from _left_out_calibrator_claims(left_out[left_out["method"] == CALIBRATOR])


def _same_data_set_claims(aurocs: pd.DataFrame) -> Iterator[NamedClaim]:
    for row in aurocs.itertuples():
        criterion = "exact-match" if row.criterion == "exact" else row.criterion
        subject = f"Ours: {row.data_set}, with its own labels: {criterion} AUROC of {row.method}"
        key = row.data_set, row.criterion, row.method
        if row.method == MAX_PROB:
            claim = threshold(f"{subject} is above 0.5", _value(row), _GUESSING)
            yield claim.named(OURS, "at-home", *key)
        else:
            claim = direction(f"{subject} is above MaxProb's", _gain(row))
            yield claim.named(OURS, "at-home-gain", *key)


def _left_out_mean_claims(aurocs: pd.DataFrame) -> Iterator[NamedClaim]:
    for (criterion, method), rows in aurocs.groupby(["criterion", "method"], sort=False):
        subject = f"Ours: left-out data sets: mean {criterion} AUROC of {method}"
        key = [method] if criterion == "overlap" else [method, criterion]
        if method == MAX_PROB:
            claim = threshold(f"{subject} is above 0.5", _mean_value(rows), _GUESSING)
            yield claim.named(OURS, "left-out-mean", *key)
        else:
            claim = direction(f"{subject} is above MaxProb's", _mean_gain(rows))
            yield claim.named(OURS, "left-out-mean-gain", *key)


def _left_out_calibrator_claims(aurocs: pd.DataFrame) -> Iterator[NamedClaim]:
    for name, rows in aurocs.groupby("data_set", sort=False):
        text = f"Ours: {name}, left out: overlap AUROC of the calibrator is above MaxProb's"
        by_criterion = {row.criterion: direction(text, _gain(row)) for row in rows.itertuples()}
        claim = by_criterion.pop("overlap")
        yield claim.named(OURS, "left-out-gain", name, others=by_criterion)


def two_reader_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from confidence_scores.csv: which methods beat guessing, and which beat two readers.

    Each is the mean AUROC over the data sets as they come.
    """
    aurocs = _aurocs(table[table["test"] == "as they come"]).dropna()
    for (criterion, method), rows in aurocs.groupby(["criterion", "method"], sort=False):
        subject = f"Ours: left-out data sets as they come: mean {criterion} AUROC of {method}"
        if not method.startswith(f"{TWO_READERS} +"):
            claim = threshold(f"{subject} is above 0.5", _mean_value(rows), _GUESSING)
            yield claim.named(OURS, "checked", criterion, method)
        if method != TWO_READERS:
            claim = direction(f"{subject} is above that of {TWO_READERS}", _mean_gain(rows))
            yield claim.named(OURS, "checked-rival", criterion, method)
        if method in _BASELINES:
            text = f"Ours: over data sets, two readers' {criterion} AUROC leads that of {method}"
            claim = direction(text, _lead(aurocs, str(method), str(criterion)))
            yield claim.named(OURS, "checked-lead", criterion, method)


def _value(row: Any) -> FigureWithInterval:
    return row.value, row.low, row.high


def _gain(row: Any) -> FigureWithInterval:
    return row.gain, row.gain_low, row.gain_high


def _mean_value(rows: pd.DataFrame) -> FigureWithInterval:
    return mean_of([_value(row) for row in rows.itertuples()])


def _mean_gain(rows: pd.DataFrame) -> FigureWithInterval:
    return mean_of([_gain(row) for row in rows.itertuples()])
