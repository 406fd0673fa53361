"""Notebook 05: the paper's Tables 3 and 4, and tests of what it concludes from them.

`judged` has a row per setting, protocol, method, seed and question, as
`classifier_scores.with_labels` gives it. A `method` is a row of Table 3.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from goldless.qa.data.examples import Example
from goldless.qa.replication import classifier_scores
from goldless.qa.replication.classifier_inputs import BY_EQUATION_7, LOGISTIC, MAJORITY
from goldless.qa.replication.classifier_scores import SETTING_AND_PROTOCOL, paired_tests
from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE, cosine_columns, with_roles
from goldless.reporting import qa_paper
from goldless.reporting.claim import NOT_REPRODUCED, Claim, NamedClaim, direction, no_gap, value
from goldless.reporting.display import (
    PALETTE,
    PAPER_STYLE,
    grid,
    legend_above,
    listing,
    out_of,
    points,
    score_with_interval,
    side,
    with_interval,
)
from goldless.reporting.qa_claims import (
    HEADLINE,
    NETWORK,
    REGRESSION,
    VARIATIONS,
    judge_variations,
    measured_gap,
    measured_score,
    under_paper_conditions,
)
from goldless.reporting.token_figures import OUTCOME_COLORS

MAIN_CONCLUSION = "raw-cosines-add"
ACCURACY_COLUMNS = ["accuracy", "accuracy_low", "accuracy_high", "majority", "paper"]


def row_name(method: str, classifier: str) -> str:
    """What a row of Table 3 is called under this classifier. The majority is alike under both."""
    if classifier == REGRESSION and method in LOGISTIC:
        return LOGISTIC[method].name
    return method


def _clear_gains(tests: pd.DataFrame, protocol: str) -> pd.Series:
    """For each test under this protocol, whether its whole interval is above zero."""
    return tests.loc[tests["protocol"] == protocol, "low"] > 0


# The paper's Table 3


def scores_table(
    judged: pd.DataFrame, measures: pd.DataFrame, alpha: float, seed: int
) -> pd.DataFrame:
    """Per setting, protocol and method: macro F1, accuracy and AUROC, and the paper's macro F1.

    `right` is the share of the test answers that is right.
    """
    table = classifier_scores.macro_f1_table(judged, ["setting", "role", "protocol"], alpha, seed)
    table = table.merge(classifier_scores.auroc_by_method(judged))
    table = table.merge(classifier_scores.per_batch_f1(judged))
    test_answers = judged[judged["split"] == "test"].groupby(SETTING_AND_PROTOCOL)
    table = table.join(test_answers["exact"].mean().rename("right"), on=SETTING_AND_PROTOCOL)
    return with_roles(table.merge(qa_paper.TABLE_3, how="left"), measures)


def table_3_figure(table: pd.DataFrame) -> Figure:
    """A panel per setting: each method's macro F1 under both protocols, beside the paper's."""
    methods = list(table["method"].unique())
    settings = table.groupby("setting", sort=False)
    figure, axes = grid(1, settings.ngroups, 4, 5, sharex=True, sharey=True)
    for ax, (setting, panel) in zip(axes[0], settings, strict=True):
        for index, (protocol, rows) in enumerate(panel.groupby("protocol", sort=False)):
            y = rows["method"].map(methods.index) + 0.3 * index - 0.15
            mean, deviation = rows["macro_f1"], rows["macro_f1_sd"]
            color = PALETTE[index]
            ax.hlines(y, mean - deviation, mean + deviation, color=color, linewidth=7, alpha=0.25)
            ax.hlines(y, rows["low"], rows["high"], color=color)
            ax.plot(mean, y, "os"[index], ms=5, color=color, label=protocol)
        ax.plot(panel["paper_macro_f1"], panel["method"].map(methods.index), **PAPER_STYLE)
        ax.set(title=setting, xlabel="macro F1")
        ax.xaxis.set_major_formatter("{x:.0%}")
    axes[0, 0].set_yticks(range(len(methods)), methods)
    axes[0, 0].invert_yaxis()
    legend_above(axes[0, 0])
    return figure


def on_table_3(eleven: pd.DataFrame) -> str:
    """How many scores fall short of the paper's. `eleven` holds the methods that it prints."""
    rows = eleven[eleven["tuned"] & eleven["protocol"].eq(AS_PUBLISHED.name)]
    rows = rows.assign(gap=rows["macro_f1"] - rows["paper_macro_f1"])
    gaps = rows.groupby(["setting", "method"])["gap"].mean()
    if gaps.min() >= 0:
        return "With the paper's protocol, every row scores at least as well as in the paper"
    setting, method = gaps.idxmin()
    return (
        "With the paper's protocol, and a reader trained for its data, "
        f"{out_of(rows['gap'] < 0, 'rows')} score lower than in the paper. The widest gap is "
        f"{points(-gaps.min())}, for “{method}” on {setting}"
    )


def table_3(scores: pd.DataFrame) -> pd.DataFrame:
    """One setting's macro F1 out of 100: a row per method, a column per protocol and classifier."""
    in_paper = scores.dropna(subset="paper_macro_f1").drop_duplicates("method")
    methods = list(in_paper["method"])
    logistic_methods = [row_name(method, REGRESSION) for method in methods]
    table = pd.DataFrame({"method": methods, "paper": 100 * in_paper["paper_macro_f1"].to_numpy()})
    for protocol, rows in scores.set_index("method").groupby("protocol", sort=False):
        means, deviations = 100 * rows["macro_f1"], 100 * rows["macro_f1_sd"]
        table[f"{protocol}: network"] = [
            _plus_or_minus(means[method], deviations[method]) for method in methods
        ]
        table[f"{protocol}: logistic"] = means.reindex(logistic_methods).to_numpy()
    return table


def _plus_or_minus(mean: float, deviation: float) -> str:
    return f"{mean:.1f}" if np.isnan(deviation) else f"{mean:.1f} ± {deviation:.1f}"


def accuracy_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Our accuracy on the rows that the abstract quotes, beside the majority's and the paper's."""
    rows = scores[scores["tuned"] & scores["protocol"].eq(AS_PUBLISHED.name)].set_index("setting")
    best = rows[rows["method"] == rows["role"].map(qa_paper.BEST)]
    majority = rows.loc[rows["method"] == MAJORITY.name, "accuracy"]
    best = best.assign(majority=majority, paper=best["role"].map(qa_paper.ACCURACY))
    return best[["method", *ACCURACY_COLUMNS]].reset_index()


def on_accuracy(best: pd.DataFrame) -> str:
    """Where `accuracy_table` reaches the paper's accuracy, and where it is behind the majority."""
    reached = out_of(best["accuracy"] >= best["paper"], "settings")
    text = f"Our rerun of the paper's best row reaches the paper's accuracy in {reached}."
    behind = best.loc[best["accuracy"] < best["majority"], "setting"]
    if not behind.empty:
        text += f" On {listing(behind)}, our rerun is even behind the majority."
    return text


# Do the cosines add to the heuristic? This and the paper's other conclusions


def conclusion_tests(judged: pd.DataFrame, alpha: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """Test each of `qa_paper.CONCLUSIONS`, by both classifiers and by both macro F1 and AUROC.

    The result has a row per setting, protocol, `conclusion`, `classifier` and `score`. Its
    `difference` is the row `first` minus its strongest rival `second`, from `low` to `high`.
    Bonferroni's correction runs over a data set's pairs of rows. A rival that the run lacks is
    left out.
    """
    tables = []
    for (role, rows), classifier in product(judged.groupby("role"), (NETWORK, REGRESSION)):
        comparisons = _comparisons(role, classifier, set(rows["method"].unique()))
        pairs = list(dict.fromkeys(zip(comparisons["first"], comparisons["second"], strict=True)))
        compared = rows[rows["method"].isin({method for pair in pairs for method in pair})]
        for score in ("macro_f1", "auroc"):
            tests = comparisons.merge(paired_tests(compared, pairs, alpha, seed, score))
            tests = _against_strongest_rival(tests)
            tables.append(tests.assign(role=role, classifier=classifier, score=score))
    return pd.concat(tables, ignore_index=True)


def _comparisons(role: str, classifier: str, methods_in_run: set[str]) -> pd.DataFrame:
    """A row for each conclusion on this data set and each of its rivals."""
    rows = [
        (conclusion.id, row_name(conclusion.first, classifier), row_name(rival, classifier))
        for conclusion in qa_paper.CONCLUSIONS
        for rival in conclusion.rivals
        if conclusion.role == role and row_name(rival, classifier) in methods_in_run
    ]
    return pd.DataFrame(rows, columns=["conclusion", "first", "second"])


def _against_strongest_rival(tests: pd.DataFrame) -> pd.DataFrame:
    """Keep each conclusion's smallest lead, with the lowest `low` and `high` of all its rivals."""
    keys = [*SETTING_AND_PROTOCOL, "conclusion"]
    rivals = tests.groupby(keys)
    tests = tests.assign(low=rivals["low"].transform("min"), high=rivals["high"].transform("min"))
    smallest_leads = tests.sort_values("difference").groupby(keys).head(1).sort_index()
    return smallest_leads[[*keys, "first", "second", "difference", "low", "high"]]


def adding_table(tests: pd.DataFrame) -> pd.DataFrame:
    """The `conclusion_tests` of adding the raw cosines, each with a figure's label as `row`."""
    rows = tests[tests["conclusion"] == MAIN_CONCLUSION]
    rows = rows.sort_values(["protocol", "setting"], kind="stable")
    rows = rows.replace({"macro_f1": "macro F1", "auroc": "AUROC"})
    return rows.assign(row=rows["protocol"] + ": " + rows["setting"])


def _by_logistic_macro_f1(adding: pd.DataFrame) -> pd.DataFrame:
    return adding[adding["classifier"].eq(REGRESSION) & adding["score"].eq("macro F1")]


def on_adding(adding: pd.DataFrame) -> str:
    """In how many settings the raw cosines clearly help the logistic regression, on each span."""
    rows = _by_logistic_macro_f1(adding)
    return (
        "By logistic regression, the cosines clearly raise macro F1 in "
        f"{out_of(_clear_gains(rows, AS_PUBLISHED.name), 'settings')} on the gold span. On the "
        f"predicted span they do in {out_of(_clear_gains(rows, LABEL_FREE.name))}"
    )


def clear_gains_table(adding: pd.DataFrame) -> pd.DataFrame:
    """Count the settings with a clear gain, for each classifier, score and protocol."""
    counts = adding.pivot_table(
        "low", ["classifier", "score"], "protocol", lambda low: f"{(low > 0).sum()} of {len(low)}"
    )
    return counts.add_prefix("settings with a clear gain, ").reset_index()


def gains_table(adding: pd.DataFrame) -> pd.DataFrame:
    """The gains of `adding_table` in points, with a column per classifier and score."""
    rows = adding.assign(gain=in_points(adding), by=adding["classifier"] + ", " + adding["score"])
    return rows.pivot_table("gain", SETTING_AND_PROTOCOL, "by", "first", sort=False).reset_index()


def on_plain_states(scores: pd.DataFrame) -> str:
    """Set the baseline of plain hidden states beside the best use of the cosines."""
    label_free = scores[scores["protocol"] == LABEL_FREE.name]
    f1 = label_free.pivot_table("macro_f1", "setting", "method")
    states = row_name("QA concat", REGRESSION)
    cosines = row_name("heuristic + cos raw", REGRESSION)
    if states not in f1:
        return "QA concat is not in this run."
    return (
        "Take the logistic regression, on the predicted span. There, the baseline “QA concat” "
        f"beats “heuristic + cos raw” in {out_of(f1[states] > f1[cosines], 'settings')}."
    )


def on_best_row(scores: pd.DataFrame) -> str:
    """The paper's best row in the first setting, with the gold span and without it."""
    first = scores.iloc[0]
    method = qa_paper.BEST[first["role"]]
    rows = scores[scores["setting"].eq(first["setting"]) & scores["method"].eq(method)]
    f1 = rows.set_index("protocol")["macro_f1"]
    return (
        f"On {first['setting']}, the paper's best row, “{method}”, scores "
        f"{100 * f1[AS_PUBLISHED.name]:.1f} with the gold span, and "
        f"{100 * f1[LABEL_FREE.name]:.1f} without it."
    )


def conclusions_table(tests: pd.DataFrame, *ids: str) -> pd.DataFrame:
    """Gaps in macro F1 for these conclusions, with a column per protocol and classifier."""
    rows = tests[tests["conclusion"].isin(ids) & tests["score"].eq("macro_f1")]
    keys = zip(rows["conclusion"], rows["role"], strict=True)
    conclusions = [qa_paper.BY_ID_AND_ROLE[key] for key in keys]
    rows = rows.assign(
        says=[conclusion.text for conclusion in conclusions],
        paper=[f"{100 * conclusion.printed_gap:+.1f}" for conclusion in conclusions],
        column=rows["protocol"] + ": " + rows["classifier"],
        gap=in_points(rows),
    ).sort_values("protocol", kind="stable")
    wide = rows.pivot_table("gap", ["setting", "says", "paper"], "column", "first", sort=False)
    wide = wide.rename_axis(columns=None).reset_index().rename(columns={"says": "the paper says"})
    return wide.sort_values("setting", kind="stable")


def in_points(tests: pd.DataFrame) -> pd.Series:
    """Each difference with its interval, out of 100, as in "+2.0 (+0.5 to +3.5)"."""
    return pd.Series([with_interval(measured_gap(row)) for row in tests.itertuples()], tests.index)


def equations_table(scores: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """Eq. 6 beside Eq. 7 under the paper's protocol, each in the mean over the rows that use it."""
    equation_of = dict.fromkeys(BY_EQUATION_7, "Eq. 6")
    equation_of |= {method.name: "Eq. 7" for method in BY_EQUATION_7.values()}
    test_answers = judged[judged["split"] == "test"].groupby(["setting", "protocol", "method"])
    rows = scores.merge(test_answers[["trusted", "exact"]].mean().reset_index())
    rows = rows[rows["protocol"] == AS_PUBLISHED.name]
    rows = rows.assign(weights=rows["method"].map(equation_of))
    names = {"macro_f1": "macro F1", "auroc": "AUROC", "trusted": "called right", "exact": "right"}
    means = rows.groupby(["setting", "weights"])[list(names)].mean()
    return means.rename(columns=names).reset_index()


def on_equations(both: pd.DataFrame) -> str:
    """What Eq. 7 changes in `equations_table`, and whether only its threshold is to blame."""
    means = both.groupby("weights")[["macro F1", "AUROC", "called right"]].mean()
    f1_change, auroc_change, called_right_change = means.loc["Eq. 7"] - means.loc["Eq. 6"]
    text = (
        f"With Eq. 7, macro F1 changes by {points(f1_change, True)} on average, and AUROC by "
        f"{points(auroc_change, True)}. The share of answers called right changes by "
        f"{points(called_right_change, True)}."
    )
    if f1_change < -0.05 and abs(auroc_change) < abs(f1_change) / 2:
        text += (
            " So Eq. 7's rows collapse at the threshold of 0.5, but they still order the answers "
            "nearly as well."
        )
    return text


def domain_tests(judged: pd.DataFrame, alpha: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """Test the paper's best row against the heuristic in each of the target's domains.

    The score is macro F1. Bonferroni's correction runs over the domains.
    """
    target = judged[judged["role"] == "target"]
    alpha_per_domain = alpha / target["domain"].nunique()
    tables = []
    for classifier in (NETWORK, REGRESSION):
        pair = row_name(qa_paper.BEST["target"], classifier), row_name("heuristic", classifier)
        compared = target[target["method"].isin(pair)]
        tests = paired_tests(
            compared, [pair], alpha_per_domain, seed, per=[*SETTING_AND_PROTOCOL, "domain"]
        )
        tables.append(tests.drop(columns="p_bonferroni").assign(classifier=classifier))
    return pd.concat(tables, ignore_index=True).assign(role="target", score="macro_f1")


def on_domains(tests: pd.DataFrame) -> str:
    """In how many of the `domain_tests` the cosines clearly help the network, on each span."""
    rows = tests[tests["classifier"] == NETWORK]
    return (
        "With the paper's network, the cosines clearly gain in "
        f"{out_of(_clear_gains(rows, AS_PUBLISHED.name), 'domains')} on the gold span, and in "
        f"{out_of(_clear_gains(rows, LABEL_FREE.name))} on the predicted span"
    )


def row_by_row_tests(judged: pd.DataFrame, alpha: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """Test the network's rows in two families: adding each kind of cosine, and Eq. 6 against 7."""
    families = [
        [(f"heuristic + {name}", "heuristic") for name in qa_paper.COSINES],
        [(name, method.name) for name, method in BY_EQUATION_7.items()],
    ]
    return pd.concat(paired_tests(judged, pairs, alpha, seed) for pairs in families)


# Why is the paper's heuristic so strong?


def decodings_table(views: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Per way to decode and mark: what the test answers are like, and the heuristic's macro F1.

    `views` are the rows of `protocols.by_decoding`.
    """
    answers = views[views["split"] == "test"]
    kinds = {
        "empty": answers["predicted_tokens"] == 0,
        "one token": answers["predicted_tokens"] == 1,
        "right": answers["exact"],
    }
    keys = ["setting", "role", "protocol", "decoding", "gold"]
    shares = answers.assign(**kinds).groupby(keys, sort=False)[list(kinds)].mean()
    f1 = scores.pivot_table("macro_f1", ["setting", "protocol"], "method")
    f1 = f1.rename(columns={row_name("heuristic", name): name for name in (NETWORK, REGRESSION)})
    table = shares.reset_index().merge(f1.reset_index())
    return table.drop(columns="protocol").sort_values("setting", kind="stable")


def on_decodings(decodings: pd.DataFrame) -> Iterator[str]:
    """For each setting of the source: how near its `decodings_table` comes to the paper's score."""
    paper = qa_paper.MACRO_F1["source", "heuristic"]
    for setting, rows in decodings[decodings["role"] == "source"].groupby("setting", sort=False):
        ours, one_gold, separate_ends, both = rows["network"]
        text = (
            f"On {setting}, the network's heuristic scores {100 * ours:.1f}, against the paper's "
            f"{100 * paper:.1f}. Choosing start and end separately moves it by "
            f"{points(separate_ends - ours, True)}, and marking by one gold answer by "
            f"{points(one_gold - ours, True)}. With both it scores {100 * both:.1f}"
        )
        shortfall = paper - ours
        if shortfall > 0 and paper - both > shortfall / 2:
            text += ", so most of the gap has another cause"
        yield f"{text}."


def on_heuristic(table3: pd.DataFrame) -> str:
    """The first setting's heuristic, with the paper's network and protocol, beside the paper's."""
    rows = table3[table3["method"].eq("heuristic") & table3["protocol"].eq(AS_PUBLISHED.name)]
    row: Any = next(rows.itertuples())
    return (
        f"On {row.setting}, the heuristic scores {score_with_interval(measured_score(row))}, "
        f"where the paper has {100 * row.paper_macro_f1:.1f}."
    )


def per_batch_table(scores: pd.DataFrame) -> pd.DataFrame:
    """The trained rows' mean macro F1, on the whole test set and averaged over batches."""
    trained = scores[scores["paper_macro_f1"].notna() & scores["method"].ne(MAJORITY.name)]
    return trained.groupby(["setting", "protocol"])[["macro_f1", "per_batch_f1"]].mean()


def on_batches(means: pd.DataFrame) -> str:
    """What averaging over batches changes in `per_batch_table`."""
    change = (means["per_batch_f1"] - means["macro_f1"]).mean()
    text = f"Averaging over batches changes our macro F1 by {points(change, True)}"
    if change < 0:
        text += ", so it cannot explain the paper's higher scores"
    return f"{text}."


# The paper's Table 4: where the cosines change the verdict


def changed_verdicts_table(judged: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The cases: answers on which the heuristic and the paper's best row disagree.

    A case's `kind` is "rescued" or "misled", and its `reader` was "right" or "wrong". Its other
    columns come from `rows`, the answers under both protocols.
    """
    cases = pd.concat(
        classifier_scores.disagreements(verdicts, "heuristic", qa_paper.BEST[role])
        for role, verdicts in judged.groupby("role")
    ).merge(rows)
    return cases.assign(reader=np.where(cases["exact"], "right", "wrong"))


def case_counts_table(cases: pd.DataFrame) -> pd.DataFrame:
    """Count the cases of each kind, per protocol and setting."""
    return pd.crosstab([cases["protocol"], cases["setting"]], cases["kind"]).reset_index()


def on_changed_verdicts(cases: pd.DataFrame) -> str:
    """The settings in which the gold span's cosines mislead more often than they rescue."""
    cases = cases[cases["protocol"] == AS_PUBLISHED.name]
    share_misled = cases["kind"].eq("misled").groupby(cases["setting"], sort=False).mean()
    settings = listing(map(repr, share_misled.index[share_misled > 0.5]), "no setting")
    return f"On the gold span, the cosines spoil more verdicts than they rescue for {settings}."


def one_case_of_each_kind(cases: pd.DataFrame) -> dict[str, pd.Series]:
    """The first rescued and the first misled answer that have cosines, by a title for each."""
    firsts = cases.dropna(subset="cos_1").groupby("kind").head(1)
    return {
        f"{case['kind'].capitalize()}: the reader is {case['reader']}": case
        for _, case in firsts.iterrows()
    }


def on_case(case: pd.Series, example: Example) -> str:
    """One case in full, with its text. Only the sample's may be printed in a published notebook."""
    question = example.question
    if case["kind"] == "rescued":
        heuristic_does, classifier_does = "misjudges", "sees"
    else:
        heuristic_does, classifier_does = "sees", "misjudges"
    return (
        f"**{case['kind'].capitalize()}** ({case['setting']}; {case['protocol']})\n\n"
        f"> {question.context}\n\n*{question.text}* The gold answer is “{example.gold.texts[0]}”. "
        f"The reader says “{question.context[case['start'] : case['end']]}”, which is "
        f"{case['reader']}. The heuristic {heuristic_does} that, and with the cosines the "
        f"classifier {classifier_does} it."
    )


def cases_figure(cosines: pd.DataFrame, cases: dict[str, pd.Series]) -> Figure:
    """A panel per case: its cosine by layer, over the middle half of right and of wrong answers."""
    figure, axes = grid(1, len(cases), 5.5, 3.4, sharey=True)
    for ax, (title, case) in zip(axes[0], cases.items(), strict=True):
        peers = cosines[
            cosines["setting"].eq(case["setting"]) & cosines["protocol"].eq(case["protocol"])
        ]
        for is_right, rows in peers.groupby("exact"):
            outcome = "right" if is_right else "wrong"
            by_layer = rows.groupby("layer")["cosine"]
            low, high = by_layer.quantile(0.25), by_layer.quantile(0.75)
            ax.fill_between(
                low.index,
                low,
                high,
                label=f"middle half of {outcome} answers",
                color=OUTCOME_COLORS[outcome],
                alpha=0.3,
                hatch="" if is_right else "//",
            )
        layers = sorted(peers["layer"].unique())
        ax.plot(layers, [case[f"cos_{layer}"] for layer in layers], "ko-", label="this answer")
        ax.set(title=title, xlabel="layer", xticks=layers)
    axes[0, 0].set_ylabel("mean cosine")
    legend_above(axes[0, 0])
    return figure


def table_4(cases: pd.DataFrame) -> pd.DataFrame:
    """A row per case, with its cosines as one text."""
    table = cases[["setting", "protocol", "kind", "reader", "id"]].copy()
    table["cosine by layer"] = [
        " ".join(f"{cosine:.2f}" for cosine in cosines.dropna()) or "none"
        for _, cosines in cases[cosine_columns(cases, "cos")].iterrows()
    ]
    return table


def takeaways(adding: pd.DataFrame, scores: pd.DataFrame) -> Iterator[str]:
    """What the cosines add to the logistic regression in the first setting, on each span."""
    tests = _by_logistic_macro_f1(adding)
    f1 = scores.set_index(["setting", "protocol", "method"])["macro_f1"]
    for test in tests[tests["setting"] == scores["setting"].iloc[0]].itertuples():
        with_cosines = f1[test.setting, test.protocol, test.first]
        heuristic = f1[test.setting, test.protocol, test.second]
        majority = f1[test.setting, test.protocol, MAJORITY.name]
        span = "gold" if test.protocol == AS_PUBLISHED.name else "reader's own"
        verdict = side(test.low, test.high, "a clear gain", "a clear loss", "within chance")
        yield (
            f"On {test.setting}, with the {span} span, a logistic regression reaches a macro F1 of "
            f"{with_cosines:.1%}. The majority gets {majority:.1%}, and the heuristic alone "
            f"{heuristic:.1%}, so what the cosines add is {verdict}."
        )


# Claims


def table_3_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From table3.csv: Table 3's cells, the abstract's accuracies, and the heuristic's fall."""
    for row in under_paper_conditions(table).dropna(subset="paper_macro_f1").itertuples():
        text = f"QA Table 3: {row.setting}: macro F1 of {row.method}"
        claim, others = _judge_score(table, row, text, "macro_f1", row.paper_macro_f1)
        if row.method == MAJORITY.name and getattr(row, "right", 0) > 0.5:
            text += " (ours is of right answers, and by its code the paper's of wrong ones)"
            claim, others = claim._replace(claim=text, verdict=NOT_REPRODUCED), {}
        yield claim.named("QA Table 3", row.setting, row.method, others=others)
        if row.method == qa_paper.BEST[row.role]:
            text = f"{HEADLINE}: {row.setting}: accuracy of {row.method}"
            claim, others = _judge_score(table, row, text, "accuracy", qa_paper.ACCURACY[row.role])
            yield claim.named(HEADLINE, "accuracy", row.setting, others=others)
    yield from _heuristic_fall_claims(with_roles(table).query("tuned and method == 'heuristic'"))


def _judge_score(
    table: pd.DataFrame, row: Any, text: str, score: str, paper: float
) -> tuple[Claim, dict[str, Claim]]:
    """Is this row's `score` the paper's? Return that claim, and the same for its variations."""

    def judge(candidate: Any) -> Claim:
        return value(text, paper, measured_score(candidate, score))

    variations = VARIATIONS | {"logistic regression": {"method": row_name(row.method, REGRESSION)}}
    return judge(row), judge_variations(table, row, ["method"], judge, variations)


def _heuristic_fall_claims(rows: pd.DataFrame) -> Iterator[NamedClaim]:
    """The heuristic does better on the source than on the target.

    The two scores are independent, so their intervals' half-widths add in quadrature.
    """
    paper_gap = qa_paper.MACRO_F1["source", "heuristic"] - qa_paper.MACRO_F1["target", "heuristic"]
    targets = {row.protocol: row for row in rows[rows["role"] == "target"].itertuples()}
    for setting, sources in rows[rows["role"] == "source"].groupby("setting", sort=False):
        by_protocol = {}
        for source in sources[sources["protocol"].isin(targets)].itertuples():
            target = targets[source.protocol]
            gap = source.macro_f1 - target.macro_f1
            half_width = math.hypot(_half_width(source), _half_width(target))
            measured = gap, gap - half_width, gap + half_width
            text = f"{HEADLINE}: {setting}: the heuristic does better than on {target.setting}"
            by_protocol[source.protocol] = direction(text, measured, paper=paper_gap)
        if AS_PUBLISHED.name in by_protocol:
            claim = by_protocol.pop(AS_PUBLISHED.name)
            yield claim.named(HEADLINE, "heuristic-abroad", setting, others=by_protocol)


def _half_width(row: Any) -> float:
    _, low, high = measured_score(row)
    return (high - low) / 2


def conclusion_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From table3_conclusions.csv: each of the paper's conclusions, by its network.

    That the cosines add is its main claim, so that also gets rows by the logistic regression.
    """
    for row in under_paper_conditions(table).query("score == 'macro_f1'").itertuples():
        key = [row.conclusion, row.setting]
        if row.classifier == REGRESSION:
            if row.conclusion not in ("cosines-add", "raw-cosines-add"):
                continue
            key.append(REGRESSION)
        judge = partial(_conclusion_claim, qa_paper.BY_ID_AND_ROLE[row.conclusion, row.role])
        others = judge_variations(table, row, ["conclusion", "classifier", "score"], judge)
        yield judge(row).named(HEADLINE, *key, others=others)
        if row.conclusion == MAIN_CONCLUSION and LABEL_FREE.name in others:
            claim = others[LABEL_FREE.name]
            claim = claim._replace(claim=f"{claim.claim}, on the predicted span")
            yield claim.named(HEADLINE, *key, LABEL_FREE.name)


def _conclusion_claim(conclusion: qa_paper.ClassifierConclusion, row: Any) -> Claim:
    text = HEADLINE
    if conclusion.id == "cosines-add":  # Table 4 only illustrates this, so it has no other claim
        text += " and Table 4"
    text += f": {row.setting}: {conclusion.text}"
    is_one_domain = hasattr(row, "domain")
    if is_one_domain:
        text += f", in {row.domain}"
    if row.classifier == REGRESSION:
        text += ", by logistic regression"
    if conclusion.tie:
        return no_gap(text, measured_gap(row))
    is_printed = row.score == "macro_f1" and not is_one_domain
    paper_gap = conclusion.printed_gap if is_printed else math.nan
    return direction(text, measured_gap(row), paper=paper_gap)


def row_by_row_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From table3_tests.csv, which is all that older runs have: the two conclusions it tests."""
    best = table[table["first"] == with_roles(table)["role"].map(qa_paper.BEST)]
    ids = best["second"].eq("heuristic").map({True: "cosines-add", False: "approximations"})
    yield from conclusion_claims(best.assign(conclusion=ids, classifier=NETWORK, score="macro_f1"))


def domain_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From table3_domain_tests.csv: the cosines add to the heuristic in each domain."""
    judge = partial(_conclusion_claim, qa_paper.BY_ID_AND_ROLE["cosines-add", "target"])
    for row in under_paper_conditions(table[table["classifier"] == NETWORK]).itertuples():
        others = judge_variations(table, row, ["domain", "classifier"], judge)
        yield judge(row).named("QA domains", row.setting, row.domain, others=others)
