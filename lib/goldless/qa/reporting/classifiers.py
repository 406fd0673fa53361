"""Notebook 05's tables: the paper's Tables 3 and 4, and its conclusions from them."""

import numpy as np
import pandas as pd

from goldless.qa.replication import classifier_scores, printed
from goldless.qa.replication.classifier_inputs import BY_EQUATION_7, LOGISTIC, MAJORITY
from goldless.qa.replication.conclusions import BY_KEY
from goldless.qa.replication.protocols import AS_PUBLISHED, cosine_columns
from goldless.qa.replication.roles import with_roles

ADDING = "raw-cosines-add"
ACCURACIES = ["accuracy", "accuracy_low", "accuracy_high", "majority", "paper"]


def scores(judged: pd.DataFrame, measures: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """Every score of every row, beside the paper's."""
    table = classifier_scores.macro_f1_table(judged, ["setting", "role", "protocol"], alpha, seed)
    table = table.merge(classifier_scores.auroc(judged))
    table = table.merge(classifier_scores.per_batch_f1(judged))
    return with_roles(table.merge(printed.TABLE_3, how="left"), measures)


def accuracies(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of the paper's abstract, beside the majority's accuracy and the paper's own."""
    own = scores[scores["tuned"] & scores["protocol"].eq(AS_PUBLISHED.name)].set_index("setting")
    best = own[own["method"] == own["role"].map(printed.BEST)]
    majority = own.loc[own["method"] == MAJORITY.name, "accuracy"]
    best = best.assign(majority=majority, paper=best["role"].map(printed.ACCURACY))
    return best[["method", *ACCURACIES]].reset_index()


def adding(tests: pd.DataFrame) -> pd.DataFrame:
    """The tests of the main claim, named for a figure."""
    rows = tests[tests["conclusion"] == ADDING].sort_values(["protocol", "setting"], kind="stable")
    rows = rows.replace({"macro_f1": "macro F1", "auroc": "AUROC"})
    return rows.assign(row=rows["protocol"] + ": " + rows["setting"])


def clear_gains(adding: pd.DataFrame) -> pd.DataFrame:
    counts = adding.pivot_table(
        "low", ["classifier", "score"], "protocol", lambda low: f"{(low > 0).sum()} of {len(low)}"
    )
    return counts.add_prefix("settings with a clear gain, ").reset_index()


def per_batch(scores: pd.DataFrame) -> pd.DataFrame:
    trained = scores[scores["paper_macro_f1"].notna() & scores["method"].ne(MAJORITY.name)]
    return trained.groupby(["setting", "protocol"])[["macro_f1", "per_batch_f1"]].mean()


def changed_verdicts(judged: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The answers on which the heuristic and the paper's best row disagree."""
    cases = pd.concat(
        classifier_scores.disagreements(part, "heuristic", printed.BEST[role])
        for role, part in judged.groupby("role")
    ).merge(rows)
    return cases.assign(reader=np.where(cases["exact"], "right", "wrong"))


def counts(cases: pd.DataFrame) -> pd.DataFrame:
    return pd.crosstab([cases["protocol"], cases["setting"]], cases["kind"]).reset_index()


def one_of_each(cases: pd.DataFrame) -> dict[str, pd.Series]:
    firsts = cases.dropna(subset="cos_1").groupby("kind").head(1)
    return {
        f"{c['kind'].capitalize()}: the reader is {c['reader']}": c for _, c in firsts.iterrows()
    }


def table_3(scores: pd.DataFrame) -> pd.DataFrame:
    """One setting's macro F1 out of 100: a row per method, a column per protocol and classifier."""
    rows = scores.dropna(subset="paper_macro_f1").drop_duplicates("method")
    methods = list(rows["method"])
    wide = pd.DataFrame({"method": methods, "paper": 100 * rows["paper_macro_f1"].to_numpy()})
    stable = [LOGISTIC[name].name if name in LOGISTIC else name for name in methods]
    for protocol, own in scores.set_index("method").groupby("protocol", sort=False):
        means, deviations = 100 * own["macro_f1"], 100 * own["macro_f1_sd"]
        wide[f"{protocol}: network"] = [
            f"{means[name]:.1f} ± {deviations[name]:.1f}".removesuffix(" ± nan") for name in methods
        ]
        wide[f"{protocol}: logistic"] = means.reindex(stable).to_numpy()
    return wide


def table_4(cases: pd.DataFrame) -> pd.DataFrame:
    layers = cases[cosine_columns(cases, "cos")]
    texts = [" ".join(f"{c:.2f}" for c in row.dropna()) or "none" for _, row in layers.iterrows()]
    return cases[["setting", "protocol", "kind", "reader", "id"]].assign(
        **{"cosine by layer": texts}
    )


def in_points(tests: pd.DataFrame) -> pd.Series:
    """Each difference with its interval, out of 100."""
    figures = 100 * tests[["difference", "low", "high"]].to_numpy()
    return pd.Series([f"{d:+.1f} ({a:+.1f} to {b:+.1f})" for d, a, b in figures], tests.index)


def conclusions(tests: pd.DataFrame, *ids: str) -> pd.DataFrame:
    """Gaps in macro F1 for these conclusions, with a column per protocol and classifier."""
    rows = tests[tests["conclusion"].isin(ids) & tests["score"].eq("macro_f1")]
    found = [BY_KEY[key] for key in zip(rows["conclusion"], rows["role"], strict=True)]
    rows = rows.assign(
        says=[own.text for own in found],
        paper=[f"{100 * own.printed_gap:+.1f}" for own in found],
        column=rows["protocol"] + ": " + rows["classifier"],
        gap=in_points(rows),
    ).sort_values("protocol", kind="stable")
    wide = rows.pivot_table("gap", ["setting", "says", "paper"], "column", "first", sort=False)
    wide = wide.rename_axis(columns=None).reset_index().rename(columns={"says": "the paper says"})
    return wide.sort_values("setting", kind="stable")


def approximations(scores: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """Eq. 6 beside Eq. 7 as published, each in the mean over the rows that use it."""
    equation = dict.fromkeys(BY_EQUATION_7, "Eq. 6")
    equation |= {method.name: "Eq. 7" for method in BY_EQUATION_7.values()}
    keys, tested = ["setting", "protocol", "method"], judged[judged["split"] == "test"]
    shares = tested.groupby(keys)[["trusted", "exact"]].mean().reset_index()
    rows = scores.merge(shares).query(f"protocol == {AS_PUBLISHED.name!r}")
    names = {"macro_f1": "macro F1", "auroc": "AUROC", "trusted": "called right", "exact": "right"}
    means = rows.groupby(["setting", rows["method"].map(equation).rename("weights")])[list(names)]
    return means.mean().rename(columns=names).reset_index()


def decodings(views: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Per way to decode and mark: what the test answers are like, and the heuristic's score."""
    tested = views[views["split"] == "test"]
    kinds = {"empty": tested["predicted_tokens"] == 0, "one token": tested["predicted_tokens"] == 1}
    keys = ["setting", "role", "protocol", "decoding", "gold"]
    shares = tested.assign(**kinds, right=tested["exact"]).groupby(keys, sort=False)
    wide = scores.pivot_table("macro_f1", ["setting", "protocol"], "method")
    wide = wide.rename(columns={"heuristic": "network", LOGISTIC["heuristic"].name: "logistic"})
    table = shares[[*kinds, "right"]].mean().reset_index().merge(wide.reset_index())
    return table.drop(columns="protocol").sort_values("setting", kind="stable")
