"""Notebook 05b: the paper's tables for readers that say "no answer", beside the paper's own.

`scores` has a row per `setting`, `protocol` and `method`, as `scores_table` gives it. A setting is
a reader, a published system, or a share of answers replaced at random. A protocol is a way to
decode.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.qa.replication import classifier_scores
from goldless.qa.replication.classifier_scores import SETTING_AND_PROTOCOL
from goldless.qa.replication.no_answer import ARGMAX, BEST_SPAN, ONE_TOKEN_RULE, share_in_majority
from goldless.reporting import qa_paper
from goldless.reporting.claim import OURS, NamedClaim, direction, value
from goldless.reporting.display import (
    MARKERS,
    PALETTE,
    PAPER_STYLE,
    grid,
    legend_above,
    listing,
    out_of,
    score_with_interval,
    side,
    with_interval,
)
from goldless.reporting.nb04_significance import last_layer
from goldless.reporting.qa_claims import measured_gap, measured_score

HEURISTIC, WITH_COSINES = "heuristic", "heuristic + cos raw"
MAIN_ROWS = ["majority", HEURISTIC, "cos raw", WITH_COSINES]
PAPER = qa_paper.MACRO_F1["source"]  # by method
PAPER_RIGHT = 1 - share_in_majority(PAPER["majority"])  # the share of its answers that was right
PART = "QA with abstentions"  # of claims.csv
SHARE_COLUMNS = ["no_answer", "right"]
# The paired tests of `gains_table`: each one's key in a claim, and its statement.
ABSTAINING, COSINES_ADD, BEYOND_THE_RULE = "abstaining", "cosines-add", "beyond-the-rule"
_STATEMENTS = {
    ABSTAINING: "the heuristic scores higher by argmax than by the best span",
    COSINES_ADD: "the raw cosines add to the heuristic",
    BEYOND_THE_RULE: f"the heuristic beats the rule “{ONE_TOKEN_RULE}”",
}


def scores_table(
    judged: pd.DataFrame, answers: pd.DataFrame, alpha: float, seed: int
) -> pd.DataFrame:
    """The rows of `macro_f1_table`, with the test answers' shares of `no_answer` and `right`."""
    test_answers = answers[answers["split"] == "test"].groupby(SETTING_AND_PROTOCOL)
    shares = test_answers.agg(no_answer=("abstains", "mean"), right=("exact", "mean"))
    table = classifier_scores.macro_f1_table(judged, SETTING_AND_PROTOCOL, alpha, seed)
    table = table.join(shares, on=SETTING_AND_PROTOCOL)
    return table.assign(paper_macro_f1=table["method"].map(PAPER))


def implied_share(right: float) -> float:
    """The share of "no answer" that would leave the paper's share right, where `right` was."""
    return 1 - PAPER_RIGHT / right if right > PAPER_RIGHT else 0.0


def _implied_in(replaced: pd.DataFrame) -> float:
    return implied_share(replaced["right"].max())


# Answers replaced at random


def shares_figure(replaced: pd.DataFrame) -> Figure:
    """A panel per main row: its score by the share replaced, and the paper's at its share."""
    figure, axes = grid(1, len(MAIN_ROWS), 3.1, 3.6, sharex=True, sharey=True)
    for ax, method in zip(axes[0], MAIN_ROWS, strict=True):
        _draw_replaced(ax, replaced, method)
        ax.set_title(method)
    figure.supxlabel("share of the replies that are “no answer”", fontsize="medium")
    axes[0, 0].set_ylabel("macro F1")
    legend_above(axes[0, 0])
    return figure


def _draw_replaced(ax: Axes, replaced: pd.DataFrame, method: str) -> None:
    curve = replaced[replaced["method"] == method].sort_values("no_answer")
    ax.plot(curve["no_answer"], curve["macro_f1"], ".-", color="0.45", label="replaced at random")
    ax.fill_between(curve["no_answer"], curve["low"], curve["high"], color="0.45", alpha=0.15, lw=0)
    style: dict[str, Any] = {**PAPER_STYLE, "ms": 9, "mew": 2}
    style["label"] = "paper, at the share that we infer"
    ax.plot(_implied_in(replaced), PAPER[method], **style)
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))


def on_shares(replaced: pd.DataFrame) -> str:
    """The heuristic with nothing replaced, and at the share nearest to the implied one."""
    rows = replaced[replaced["method"] == HEURISTIC].set_index("no_answer")["macro_f1"]
    implied = _implied_in(replaced)
    share = min(rows.index, key=lambda tried: abs(tried - implied))
    return (
        f"With {share:.0%} of the replies replaced by “no answer”, the heuristic goes from "
        f"{100 * rows[rows.index.min()]:.1f} to {100 * rows[share]:.1f}. The paper has "
        f"{100 * PAPER[HEURISTIC]:.1f}"
    )


# Readers trained on the mix


def replies_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Per reader and decoding: what the replies to the test questions are."""
    test = answers[answers["split"] == "test"]
    is_empty = test["predicted_tokens"] == 0
    kinds = {
        "no answer": test["abstains"],
        "empty": is_empty,
        "a wrong span": ~(test["abstains"] | is_empty | test["exact"]),
        "right": test["exact"],
    }
    shares = pd.DataFrame(kinds).groupby([test["setting"], test["protocol"]], sort=False).mean()
    return shares.rename_axis(["reader", "decoding"])


def on_replies(replies: pd.DataFrame) -> str:
    """For each reader of `replies_table`: how many of its mistakes by argmax are no span at all."""
    parts = (
        f"{1 - row['a wrong span'] / (1 - row['right']):.0%} for the reader trained {reader}"
        for reader, row in replies.xs(ARGMAX, level="decoding").iterrows()
    )
    return f"By argmax, the share of the mistakes that is “no answer” or empty is {listing(parts)}."


def table_3_figure(scores: pd.DataFrame) -> Figure:
    """A panel per reader: each row of Table 3 by both decodings, beside the paper's."""
    rows = scores[scores["method"].isin(PAPER.index)]
    methods = [method for method in PAPER.index if method in set(rows["method"])]
    readers = rows.groupby("setting", sort=False)
    figure, axes = grid(1, readers.ngroups, 5.5, 4.6, sharex=True, sharey=True)
    for ax, (reader, panel) in zip(axes[0], readers, strict=True):
        for index, decoding in enumerate([ARGMAX, BEST_SPAN]):
            points = panel[panel["protocol"] == decoding]
            y = points["method"].map(methods.index) + 0.3 * index - 0.15
            ax.hlines(y, points["low"], points["high"], color=PALETTE[index])
            ax.plot(points["macro_f1"], y, "os"[index], ms=5, color=PALETTE[index], label=decoding)
        ax.plot(PAPER[methods], range(len(methods)), **PAPER_STYLE)
        ax.set(title=f"trained {reader}", xlabel="macro F1")
        ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes[0, 0].set_yticks(range(len(methods)), methods)
    axes[0, 0].invert_yaxis()
    legend_above(axes[0, 0])
    return figure


def _by_argmax(scores: pd.DataFrame, method: str | None = None) -> pd.DataFrame:
    rows = scores[scores["protocol"] == ARGMAX]
    return rows[rows["method"] == method] if method else rows


def on_table_3(scores: pd.DataFrame) -> str:
    """The heuristic of each reader, decoded by argmax."""
    parts = (
        f"{100 * row.macro_f1:.1f} for the reader trained {row.setting}"
        for row in _by_argmax(scores, HEURISTIC).itertuples()
    )
    return (
        f"By argmax the heuristic scores {listing(parts)}. The paper has "
        f"{100 * PAPER[HEURISTIC]:.1f}"
    )


def table_3(scores: pd.DataFrame) -> pd.DataFrame:
    """Macro F1 out of 100, with intervals: a row per method, a column per reader and decoding."""
    texts = [score_with_interval(measured_score(row)) for row in scores.itertuples()]
    cells = scores.assign(text=texts, column=scores["setting"] + ": " + scores["protocol"])
    wide = cells.pivot_table("text", "method", "column", "first", sort=False)
    wide.insert(0, "paper", 100 * PAPER)
    return wide.reset_index()


def on_other_rows(scores: pd.DataFrame) -> str:
    """For each reader: how many rows are within 5 points of the paper's, and which is furthest."""
    sentences = []
    for reader, rows in (
        _by_argmax(scores).dropna(subset="paper_macro_f1").groupby("setting", sort=False)
    ):
        gaps = (rows["macro_f1"] - rows["paper_macro_f1"]).set_axis(rows["method"])
        furthest = gaps.abs().idxmax()
        sentences.append(
            f"Trained {reader}, {out_of(gaps.abs() <= 0.05, 'rows')} are within 5 points of the "
            f"paper's. The furthest is “{furthest}”, by {100 * gaps[furthest]:+.1f}."
        )
    return " ".join(sentences)


def on_accuracy(scores: pd.DataFrame) -> str:
    """The accuracy of the row that the paper's abstract quotes, beside the majority's."""
    method = qa_paper.BEST["source"]
    majority = _by_argmax(scores, "majority").set_index("setting")["accuracy"]
    parts = (
        f"{score_with_interval(measured_score(row, 'accuracy'))} trained {row.setting}, where the "
        f"majority has {100 * majority[row.setting]:.1f}"
        for row in _by_argmax(scores, method).itertuples()
    )
    return (
        f"The paper's abstract gives the share of true verdicts by “{method}”, which is "
        f"{100 * qa_paper.ACCURACY['source']:.1f}. Ours is {'; and '.join(parts)}."
    )


def gains_table(judged: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """Per reader and `test`: a paired `difference` in macro F1, between `low` and `high`.

    Bonferroni's correction runs over a reader's three tests.
    """
    each_alpha = alpha / len(_STATEMENTS)
    heuristic = judged[judged["method"] == HEURISTIC]
    tables = {
        ABSTAINING: classifier_scores.between_protocols(
            heuristic, ARGMAX, BEST_SPAN, each_alpha, seed
        )
    }
    pairs = {COSINES_ADD: (WITH_COSINES, HEURISTIC), BEYOND_THE_RULE: (HEURISTIC, ONE_TOKEN_RULE)}
    for test, pair in pairs.items():
        rows = _by_argmax(judged[judged["method"].isin(pair)])
        tables[test] = classifier_scores.paired_tests(rows, [pair], each_alpha, seed)
    table = pd.concat(tests.assign(test=test) for test, tests in tables.items())
    return table[["setting", "test", "difference", "low", "high"]].reset_index(drop=True)


def shown_gains_table(gains: pd.DataFrame) -> pd.DataFrame:
    """`gains_table` in points, with a row per statement and a column per reader."""
    texts = [with_interval(measured_gap(row)) for row in gains.itertuples()]
    cells = gains.assign(text=texts, statement=gains["test"].map(_STATEMENTS))
    return cells.pivot_table("text", "statement", "setting", "first", sort=False).reset_index()


def table_1(tests: pd.DataFrame) -> pd.DataFrame:
    """The t-tests of `significance.run_tests`, beside the paper's on SQuAD."""
    return tests.merge(qa_paper.TABLE_1.query("role == 'source'"), how="left")


def on_table_1(tests: pd.DataFrame) -> str:
    """In how many of the readers' splits the last layer's gap is significant."""
    last = last_layer(tests)
    is_higher = last["significant"] & last["difference"].gt(0)
    return (
        "In the last layer, right answers' gold tokens cluster significantly more in "
        f"{out_of(is_higher, 'tests')}"
    )


# Published systems


def systems_table(scores: pd.DataFrame) -> pd.DataFrame:
    """A row per published system: its shares, and the macro F1 of each method."""
    keys = ["setting", *SHARE_COLUMNS]
    wide = scores.pivot_table("macro_f1", keys, "method", sort=False).reset_index()
    return wide.rename(columns={"setting": "system"}).sort_values("no_answer", kind="stable")


def real_figure(replaced: pd.DataFrame, readers: pd.DataFrame, systems: pd.DataFrame) -> Figure:
    """The heuristic of every real reader and system, over the curve of answers replaced."""
    figure, ((ax,),) = grid(1, 1, 8.5, 4.6)
    _draw_replaced(ax, replaced, HEURISTIC)
    kinds = {
        f"our readers, by {ARGMAX}": _by_argmax(readers),
        f"the same, by {BEST_SPAN}": readers[readers["protocol"] == BEST_SPAN],
        "published systems": systems,
    }
    for index, (label, scores) in enumerate(kinds.items()):
        rows = scores[scores["method"] == HEURISTIC]
        if len(rows):
            x, color = rows["no_answer"], PALETTE[index]
            ax.vlines(x, rows["low"], rows["high"], color=color)
            ax.plot(x, rows["macro_f1"], MARKERS[index], color=color, label=label)
        for row in rows[rows["no_answer"] > 0.05].itertuples():
            end, offset = (row.low, -11) if scores is systems else (row.high, 4)
            place = row.no_answer, end
            ax.annotate(
                row.setting, place, (0, offset), textcoords="offset points", ha="center", size=9
            )
    ax.set(xlabel="share of the replies that are “no answer”", ylabel="the heuristic's macro F1")
    legend_above(ax, columns=3)
    return figure


def on_systems(systems: pd.DataFrame) -> str:
    """The heuristic on the published systems that abstain, and on those that hardly do."""
    rows = systems[systems["method"] == HEURISTIC]
    abstains = rows["no_answer"] > 0.05
    scores = {
        name: listing(f"{100 * score:.1f}" for score in sorted(part["macro_f1"]))
        for name, part in {"abstain": rows[abstains], "do not": rows[~abstains]}.items()
    }
    return (
        f"On published systems that abstain, the heuristic scores {scores['abstain']}. On those "
        f"that do not, it scores {scores['do not']}"
    )


def takeaways(scores: pd.DataFrame, gains: pd.DataFrame) -> Iterator[str]:
    """For each reader: the heuristic, what abstaining adds to it, and what the cosines do."""
    f1 = scores.set_index([*SETTING_AND_PROTOCOL, "method"])["macro_f1"]
    tests = gains.set_index(["setting", "test"])
    for row in _by_argmax(scores, HEURISTIC).itertuples():
        abstaining, cosines = (tests.loc[row.setting, test] for test in (ABSTAINING, COSINES_ADD))
        verdict = side(cosines.low, cosines.high, "a clear gain", "a clear loss", "within chance")
        yield (
            f"Trained {row.setting}, our reader says “no answer” to {row.no_answer:.0%} of the "
            f"questions, and the heuristic scores {score_with_interval(measured_score(row))}, "
            f"against the paper's {100 * PAPER[HEURISTIC]:.1f}. Made to answer, the same reader "
            f"gives {100 * f1[row.setting, BEST_SPAN, HEURISTIC]:.1f}: a difference of "
            f"{with_interval(measured_gap(abstaining))}. “Longer than one token” alone scores "
            f"{100 * f1[row.setting, ARGMAX, ONE_TOKEN_RULE]:.1f}. The cosines add "
            f"{with_interval(measured_gap(cosines))}, which is {verdict}."
        )


# Claims


def table_3_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From abstention_table3.csv: each row of Table 3, for a reader that is decoded by argmax."""
    controls = table[table["protocol"] == BEST_SPAN]
    for row in _by_argmax(table).dropna(subset="paper_macro_f1").itertuples():
        text = f"{PART}: trained {row.setting}: macro F1 of {row.method}"
        alike = controls[controls["setting"].eq(row.setting) & controls["method"].eq(row.method)]
        others = {
            control.protocol: value(text, row.paper_macro_f1, measured_score(control))
            for control in alike.itertuples()
        }
        claim = value(text, row.paper_macro_f1, measured_score(row))
        yield claim.named(PART, "table-3", row.setting, row.method, others=others)
        if row.method == qa_paper.BEST["source"]:
            text = f"{PART}: trained {row.setting}: accuracy of {row.method}"
            claim = value(text, qa_paper.ACCURACY["source"], measured_score(row, "accuracy"))
            yield claim.named(PART, "accuracy", row.setting)


def table_1_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """From abstention_table1.csv: right answers' cosine is higher in the last layer."""
    for row in last_layer(table).itertuples():
        text = f"{PART}: trained {row.setting}, {row.split}: right answers' last cosine is higher"
        claim = direction(text, measured_gap(row), paper=row.paper_difference)
        yield claim.named(PART, "table-1", row.setting, row.split)


def gain_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from abstention_gains.csv."""
    for row in table.itertuples():
        text = f"Ours: trained {row.setting}: {_STATEMENTS[row.test]}"
        yield direction(text, measured_gap(row)).named(OURS, "abstention", row.test, row.setting)
