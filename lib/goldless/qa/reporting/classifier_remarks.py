"""Notebook 05's sentences."""

from collections.abc import Iterator

import pandas as pd

from goldless.qa.data.examples import Example
from goldless.qa.replication import printed
from goldless.qa.replication.classifier_inputs import LOGISTIC
from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE
from goldless.reporting.display import listing, out_of, points, side


def on_table_3(eleven: pd.DataFrame) -> str:
    rows = eleven[eleven["tuned"] & eleven["protocol"].eq(AS_PUBLISHED.name)]
    gaps = (rows["macro_f1"] - rows["paper_macro_f1"]).groupby([rows["setting"], rows["method"]])
    (setting, method), worst = gaps.mean().idxmin(), gaps.mean().min()
    below = out_of(rows["macro_f1"] < rows["paper_macro_f1"], "rows")
    if worst >= 0:
        return "With the paper's protocol, every row scores at least as well as in the paper"
    return (
        f"With the paper's protocol, and a reader trained for its data, {below} score lower than "
        f"in the paper. The widest gap is {points(-worst)}, for “{method}” on {setting}"
    )


def on_accuracy(best: pd.DataFrame) -> str:
    behind = best.loc[best["accuracy"] < best["majority"], "setting"]
    reached = out_of(best["accuracy"] >= best["paper"], "settings")
    said = f"Our rerun of the paper's best row reaches the paper's accuracy in {reached}."
    return said + f" On {listing(behind)}, our rerun is even behind the majority." * any(behind)


def on_adding(adding: pd.DataFrame) -> str:
    rows = adding[adding["classifier"].eq("logistic") & adding["score"].eq("macro F1")]
    gold, own = (rows.loc[rows["protocol"] == p.name, "low"] for p in (AS_PUBLISHED, LABEL_FREE))
    return (
        f"By logistic regression, the cosines clearly raise macro F1 in "
        f"{out_of(gold > 0, 'settings')} on the gold span. On the predicted span they do in "
        f"{out_of(own > 0)}"
    )


def on_equations(both: pd.DataFrame) -> str:
    means = both.groupby("weights")[["macro F1", "AUROC", "called right"]].mean()
    f1, area, called = means.loc["Eq. 7"] - means.loc["Eq. 6"]
    said = (
        f"With Eq. 7, macro F1 changes by {points(f1, True)} on average, and AUROC by "
        f"{points(area, True)}. The share of answers called right changes by "
        f"{points(called, True)}."
    )
    collapses = f1 < -0.05 and abs(area) < -f1 / 2
    return said + collapses * (
        " So Eq. 7's rows collapse at the threshold of 0.5, but they still order the answers "
        "nearly as well."
    )


def on_domains(tests: pd.DataFrame) -> str:
    rows = tests[tests["classifier"] == "network"]
    gold, own = (rows.loc[rows["protocol"] == p.name, "low"] for p in (AS_PUBLISHED, LABEL_FREE))
    return (
        f"With the paper's network, the cosines clearly gain in {out_of(gold > 0, 'domains')} on "
        f"the gold span, and in {out_of(own > 0)} on the predicted span"
    )


def on_decodings(decodings: pd.DataFrame) -> Iterator[str]:
    theirs = printed.TABLE_3.set_index(["role", "method"]).loc[("source", "heuristic")].item()
    for setting, part in decodings[decodings["role"] == "source"].groupby("setting", sort=False):
        ours, marked, decoded, both = part["network"]
        yield (
            f"On {setting}, the network's heuristic scores {100 * ours:.1f}, against the paper's "
            f"{100 * theirs:.1f}. Choosing start and end separately moves it by "
            f"{points(decoded - ours, True)}, and marking by one gold answer by "
            f"{points(marked - ours, True)}. With both it scores {100 * both:.1f}"
            + ", so most of the gap is still unexplained" * (theirs - both > (theirs - ours) / 2)
            + "."
        )


def on_batches(means: pd.DataFrame) -> str:
    change = (means["per_batch_f1"] - means["macro_f1"]).mean()
    return f"Averaging over batches changes our macro F1 by {points(change, True)}" + (
        ", so it cannot explain the paper's higher scores." if change < 0 else "."
    )


def on_changed_verdicts(cases: pd.DataFrame) -> str:
    cases = cases[cases["protocol"] == AS_PUBLISHED.name]
    spoilt = cases["kind"].eq("misled").groupby(cases["setting"], sort=False).mean()
    more = listing(map(repr, spoilt.index[spoilt > 0.5]), "no setting")
    return f"On the gold span, the cosines spoil more verdicts than they rescue for {more}."


def on_plain_states(scores: pd.DataFrame) -> str:
    """Set the baseline of plain hidden states beside the best use of the cosines."""
    rows = scores[scores["protocol"] == LABEL_FREE.name]
    f1 = rows.pivot_table("macro_f1", "setting", "method")
    states, cosines = (LOGISTIC[name].name for name in ("QA concat", "heuristic + cos raw"))
    if states not in f1:
        return "QA concat is not in this run."
    return (
        "Take the logistic regression, on the predicted span. There, the baseline “QA concat” "
        f"beats “heuristic + cos raw” in {out_of(f1[states] > f1[cosines], 'settings')}."
    )


def story(case: pd.Series, example: Example) -> str:
    """One answer in full. Only the sample's may be printed in a published notebook."""
    question, is_rescued = example.question, case["kind"] == "rescued"
    return (
        f"**{case['kind'].capitalize()}** ({case['setting']}; {case['protocol']})\n\n"
        f"> {question.context}\n\n*{question.text}* The gold answer is “{example.gold.texts[0]}”. "
        f"The reader says “{question.context[case['start'] : case['end']]}”, which is "
        f"{case['reader']}. The heuristic {'misjudges' if is_rescued else 'sees'} that, and with "
        f"the cosines the classifier {'sees' if is_rescued else 'misjudges'} it."
    )


def takeaways(adding: pd.DataFrame, scores: pd.DataFrame) -> Iterator[str]:
    """The stable classifier on the first setting, under each protocol."""
    rows = adding[adding["classifier"].eq("logistic") & adding["score"].eq("macro F1")]
    f1 = scores.set_index(["setting", "protocol", "method"])["macro_f1"]
    for row in rows[rows["setting"] == scores["setting"].iloc[0]].itertuples():
        names = row.first, row.second, "majority"
        added, alone, majority = (f1[row.setting, row.protocol, name] for name in names)
        span = "gold" if row.protocol == AS_PUBLISHED.name else "reader's own"
        gain = side(row.low, row.high, "a clear gain", "a clear loss", "within chance")
        yield (
            f"On {row.setting}, with the {span} span, a logistic regression reaches a macro F1 of "
            f"{added:.1%}. The majority gets {majority:.1%}, and the heuristic alone {alone:.1%}, "
            f"so what the cosines add is {gain}."
        )
