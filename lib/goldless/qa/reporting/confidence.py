"""Notebook 06: what the paper's shortcuts are worth, and how well each method sorts answers."""

from collections.abc import Iterator

import pandas as pd

from goldless.qa.replication import classifier_scores
from goldless.qa.trust import left_out, method_scores
from goldless.qa.trust.graded_answers import RESERVED
from goldless.qa.trust.judges import ALONE, CHECKED
from goldless.qa.trust.methods import CALIBRATOR, MAX_PROB
from goldless.reporting.display import listing, out_of

CRITERIA = {"overlap": "F1 ≥ 0.5", "exact": "exact match"}
RIGHT = [f"right by {name}" for name in CRITERIA.values()]
PAPERS = "paper's features"
MAIN = [MAX_PROB, PAPERS, CALIBRATOR]


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    """Spell out the two meanings of right."""
    return table.replace({"criterion": CRITERIA}).rename(columns={"criterion": "right means"})


def shortcuts(predicted: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """Each shortcut's scores, and what they gain over taking none."""

    def scored(name: str) -> pd.DataFrame:
        judged = predicted[predicted["shortcut"] == name]
        table = classifier_scores.macro_f1_table(judged, ["setting", "protocol"], alpha, seed)
        table = table.merge(classifier_scores.auroc(judged))
        return table.merge(classifier_scores.per_batch_f1(judged)).assign(shortcut=name)

    none, *single, both = map(scored, predicted["shortcut"].unique())
    per_batch = none.drop(columns=["low", "high", "error", "macro_f1_sd"])
    per_batch = per_batch.assign(shortcut="per-batch F1", macro_f1=none["per_batch_f1"])
    columns = ["setting", "shortcut", "questions", "seeds", "macro_f1", "low", "high"]
    table = pd.concat([none, *single, per_batch, both])[[*columns, "macro_f1_sd", "error", "auroc"]]
    table, plain = table.sort_values("setting", kind="stable"), none.set_index("setting")
    gains = {f"{s}_gain": table[s] - table["setting"].map(plain[s]) for s in ["macro_f1", "auroc"]}
    return table.assign(**gains)


def areas_with_shortcuts(table: pd.DataFrame) -> pd.DataFrame:
    rows = table[table["shortcut"] != "per-batch F1"]
    wide = rows.pivot_table("auroc", "shortcut", "setting", sort=False)
    return wide.add_prefix("AUROC on ").reset_index()


def on_shortcuts(table: pd.DataFrame) -> str:
    means = table.groupby("shortcut")[["auroc", "auroc_gain"]].mean()
    added = means.loc[["gold span", "row filter", "CDF oracle"], "auroc_gain"]
    return (
        f"With no shortcut, the paper's classifier keeps a mean AUROC of "
        f"{means.loc['none', 'auroc']:.2f}. The shortcuts add: "
        f"{listing(f'the {name} {gain:+.2f}' for name, gain in added.items())}."
    )


def sizes(truth: pd.DataFrame) -> pd.DataFrame:
    table = truth.groupby("data_set", sort=False).agg(
        questions=("id", "size"),
        reserved=("half", lambda half: half.eq(RESERVED).sum()),
        answerable=("answerable", "mean"),
        **{title: (name, "mean") for name, title in zip(CRITERIA, RIGHT, strict=True)},
    )
    return table.reset_index()


def one_reader(predictions: pd.DataFrame, test: str, alpha: float, seed: int) -> pd.DataFrame:
    """Score every method on the answerable questions, each against MaxProb."""
    names = list(predictions.columns[predictions.columns.get_loc(MAX_PROB) :])
    rows = predictions[predictions["answerable"]]
    return method_scores.against_baseline(rows, names, MAX_PROB, alpha, seed).assign(test=test)


def areas(scores: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """These methods' AUROC, named for a figure."""
    rows = scores[scores["measure"].eq("AUROC") & scores["method"].isin(methods)]
    return rows.assign(criterion="right means " + rows["criterion"].map(CRITERIA))


def every_measure(scores: pd.DataFrame) -> pd.DataFrame:
    keys = ["criterion", "data_set", "method"]
    wide = scores.pivot_table("value", keys, "measure", sort=False)
    return in_words(wide.drop(columns="macro F1", errors="ignore").reset_index())


def mean_areas(scores: pd.DataFrame) -> pd.DataFrame:
    rows = scores[scores["measure"] == "AUROC"]
    means = rows.pivot_table("value", "method", "criterion", sort=False).rename(columns=CRITERIA)
    return means.add_prefix("mean AUROC, by ").reset_index()


def on_one_reader(scores: pd.DataFrame) -> str:
    rows = scores[scores["measure"] == "AUROC"].dropna(subset="gain")
    ours, theirs = (rows.loc[rows["method"] == name, "gain_low"] for name in (CALIBRATOR, PAPERS))
    return (
        f"the calibrator clearly beats MaxProb in {out_of(ours > 0, 'comparisons')}, and the "
        f"paper's features do in {(theirs > 0).sum()}"
    )


def on_deep_signal(scores: pd.DataFrame) -> str:
    rows = scores[scores["measure"].eq("AUROC") & scores["method"].eq(PAPERS)]
    does = "tell" if (rows["low"] > 0.5).all() else "do not clearly tell"
    return f"In a deeper reader, the paper's features {does} right answers from wrong ones"


def on_deep_reader(answers: pd.DataFrame, scores: pd.DataFrame) -> str:
    rows = scores[scores["measure"].eq("AUROC") & scores["criterion"].eq("exact")]
    area = rows.set_index("method")["value"]
    return (
        f"After {answers['trained_on'].iloc[0]:,} training questions, this reader is right by "
        f"exact match on {answers['exact'].mean():.0%} of {len(answers):,}. The paper's features "
        f"sort its answers with an AUROC of {area[PAPERS]:.2f}. MaxProb gets {area[MAX_PROB]:.2f}."
    )


def _by_overlap(scores: pd.DataFrame, measure: str = "AUROC") -> pd.DataFrame:
    rows = scores[scores["measure"].eq(measure) & scores["criterion"].eq("overlap")]
    return rows.pivot_table("value", "data_set", "method", sort=False)


def on_two_readers(scores: pd.DataFrame) -> str:
    wide = _by_overlap(scores)
    ahead = wide[CHECKED] > wide[[MAX_PROB, left_out.AGREEMENT, ALONE]].max(axis=1)
    but = f", but not on {listing(ahead.index[~ahead])}" * (0 < sum(ahead) < len(ahead))
    return (
        f"By an F1 of at least 0.5, two readers sort the answers best on "
        f"{out_of(ahead, 'data sets')}{but}"
    )


def on_what_is_left(scores: pd.DataFrame) -> str:
    means = _by_overlap(scores).mean()
    cosines, states = means[[left_out.WITH_COSINES, left_out.WITH_STATES]] - means[CHECKED]
    return (
        f"Given two readers, the paper's cosines change the mean AUROC by {cosines:+.3f}, and the "
        f"hidden states by {states:+.3f}." + " So they add nothing." * (max(cosines, states) < 0.01)
    )


def on_lower(scores: pd.DataFrame, measure: str) -> str:
    wide = _by_overlap(scores, measure)
    means = {"Brier": "have a better Brier score", "mean risk": "keep fewer wrong answers"}[measure]
    return (
        f"Two readers {means} than MaxProb on "
        f"{out_of(wide[CHECKED] < wide[MAX_PROB], 'data sets')}. Here are the first few"
    )


def on_leaving_out(same: pd.DataFrame, unseen: pd.DataFrame) -> str:
    at_home, away = (
        areas(own, [CALIBRATOR]).set_index(["data_set", "criterion"])["value"]
        for own in (same, unseen)
    )
    if (losses := (at_home - away).dropna()).empty:
        return "No data set has a score in both figures."
    name, criterion = worst = losses.idxmax()
    return (
        f"The calibrator loses most on {name}, when {criterion}: from {at_home[worst]:.2f} with "
        f"that data set's labels to {away[worst]:.2f} without."
    )


def on_exact_match(scores: pd.DataFrame) -> str:
    rows = scores[scores["measure"].eq("AUROC") & scores["criterion"].eq("exact")]
    wide = rows.pivot_table("value", "data_set", "method", sort=False)
    wide = wide.reindex(columns=[MAX_PROB, CHECKED])
    behind, failing = (wide.index[wide[CHECKED] < bar] for bar in (wide[MAX_PROB], 0.5))
    return (
        f"By exact match, two readers are behind MaxProb on {listing(behind, 'no data set')}, and "
        f"below guessing on {listing(failing, 'none')}."
    )


def unanswerable(predictions: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """The AUROC for telling questions with an answer from those without, where both occur."""
    rows = predictions[predictions["criterion"] == "overlap"]
    rows = rows[~rows.groupby("data_set")["answerable"].transform("all")]
    names = {MAX_PROB: "AUROC of MaxProb", "p_answerable": "AUROC of P(answerable)"}
    marked = rows.assign(correct=rows["answerable"])
    told = method_scores.against_baseline(marked, list(names), MAX_PROB, alpha, seed)
    return _by_overlap(told).rename(columns=names).reset_index()


def takeaways(scores: pd.DataFrame) -> Iterator[str]:
    rows = scores[scores["measure"] == "AUROC"]
    for criterion, own in rows.groupby("criterion", sort=False):
        means = own.groupby("method")["value"].mean()
        rival = means[[MAX_PROB, left_out.AGREEMENT, ALONE]].idxmax()
        yield (
            f"When right means {CRITERIA[str(criterion)]}, two readers have a mean AUROC of "
            f"{means[CHECKED]:.3f} on data sets that they never saw. The strongest baseline, "
            f"{rival}, has {means[rival]:.3f}."
        )
