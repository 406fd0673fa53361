"""Figures of the question answering notebooks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goldless.reporting.display import MARKERS, PALETTE, PAPER, grid, legend_above

OUTCOMES = {"right": PALETTE[0], "wrong": PALETTE[1]}
T_SNE = "Each point is a token. Near points have similar hidden states; the axes have no unit."
TOKEN_STYLES = {
    "context": {"marker": ".", "color": "0.7", "s": 14},
    "question": {"marker": "D", "color": PALETTE[0], "s": 14},
    "gold answer": {"marker": "*", "color": PALETTE[3], "s": 80},
    "predicted answer": {"marker": "^", "color": "black", "s": 28},
    "gold and predicted": {"marker": "P", "color": PALETTE[2], "s": 55},
}


def lengths(questions: pd.DataFrame) -> Figure:
    figure, axes = grid(1, 2, 5, 3)
    for ax, (column, label) in zip(
        axes[0], [("context_words", "context"), ("gold_words", "first gold answer")], strict=True
    ):
        sns.ecdfplot(questions, x=column, hue="data_set", log_scale=True, ax=ax)
        ax.set(xlabel=f"words in the {label}", ylabel="share up to this length")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("{x:g}" if np.ptp(np.log10(ax.get_xlim())) < 1 else "")
        ax.get_legend().set_title("")
    return figure


def losses(curves: pd.DataFrame) -> Figure:
    runs = curves.groupby("run", sort=False)
    figure, axes = grid(1, runs.ngroups, 5, 3.4)
    for ax, (name, rows) in zip(axes[0], runs, strict=True):
        train, dev = (rows[rows["split"] == split] for split in ("train", "dev"))
        smooth = train["loss"].rolling(max(len(train) // 10, 1), center=True, min_periods=1).mean()
        ax.plot(train["tokens"], train["loss"], ".", color="0.7", label="training batch")
        ax.plot(train["tokens"], smooth, color=PALETTE[0], label="running mean")
        ax.plot(dev["tokens"], dev["loss"], "o-", color=PALETTE[1], label="dev questions")
        ax.set(title=name, xlabel="tokens trained on", ylabel="cross-entropy")
        ax.set_ylim(0, 1.1 * rows["loss"].max())
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.locator_params(axis="x", nbins=5)
    legend_above(axes[0, 0])
    return figure


def projections(points: dict[str, pd.DataFrame], title: str) -> Figure:
    """Figure 2: a row per question and a column per layer."""
    layers = max(rows["layer"].nunique() for rows in points.values())
    figure, axes = grid(len(points), layers, 2.1, 2.4)
    for row, (name, tokens) in zip(axes, points.items(), strict=True):
        for ax, (layer, rows) in zip(row, tokens.groupby("layer"), strict=True):
            _tokens(ax, rows, f"layer {layer}")
        row[0].set_ylabel(f"{name} answer")
    figure.supxlabel(f"{title}. {T_SNE}", fontsize="medium")
    legend_above(axes[0, 0], every_panel=True)
    return figure


def labelled_tokens(points: pd.DataFrame, cosines: list[float]) -> Figure:
    """Figure 2 for one question, with each point's `token` beside it or in a margin."""
    layers = points.groupby("layer")
    figure, axes = grid(1, layers.ngroups, 6.2, 5.6)
    for ax, (layer, rows) in zip(axes[0], layers, strict=True):
        _tokens(ax, rows, _with_cosine(layer, cosines))
        _in_margin(ax, rows[rows["role"] == "question"], at_left=True)
        _in_margin(ax, rows[~rows["role"].isin(["question", "context"])])
        _where_there_is_room(ax, rows[rows["role"] == "context"])
    figure.supxlabel(T_SNE, fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def through_layers(points: pd.DataFrame, cosines: list[float]) -> Figure:
    """A panel per layer, with the answer's tokens named, and their mean cosine."""
    figure, axes = grid(-(-len(cosines) // 3), 3, 3.5, 2.6)
    for ax, (layer, rows) in zip(axes.flat, points.groupby("layer"), strict=False):
        _tokens(ax, rows, _with_cosine(layer, cosines))
        _in_margin(ax, rows[~rows["role"].isin(["question", "context"])].head(10))
    figure.supxlabel(T_SNE, fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def _with_cosine(layer: int, cosines: list[float]) -> str:
    mean = cosines[layer - 1]
    return f"layer {layer}" + ("" if np.isnan(mean) else f": mean cosine {mean:.2f}")


def _tokens(ax: Axes, rows: pd.DataFrame, title: str) -> None:
    for role, style in TOKEN_STYLES.items():
        if len(own := rows[rows["role"] == role]):
            ax.scatter(own["x"], own["y"], label=role, linewidths=0, **style)
    ax.set(xticks=[], yticks=[], title=title)


def _where_there_is_room(ax: Axes, rows: pd.DataFrame) -> None:
    font: dict[str, Any] = {"size": 8, "color": "0.45", "textcoords": "offset points"}
    taken: list[Any] = []
    for row in rows.itertuples():
        label = ax.annotate(row.token, (row.x, row.y), (3, 1), **font)
        if (box := label.get_window_extent()).count_overlaps(taken):
            label.remove()
        else:
            taken.append(box)


def _in_margin(ax: Axes, rows: pd.DataFrame, at_left: bool = False) -> None:
    """Tokens that cluster would hide each other's names, so a line leads to each."""
    low, high = ax.get_xlim()
    room = 0.28 * (high - low)
    ax.set_xlim(low - room * at_left, high + room * (not at_left))
    step = min(0.11, 0.9 / max(len(rows), 1))
    for at, row in enumerate(rows.sort_values("y").itertuples()):
        place = 0.02 if at_left else 0.98, 0.5 + step * (at - (len(rows) - 1) / 2)
        line = {"arrowstyle": "-", "color": "0.75", "linewidth": 0.6}
        font = {"color": TOKEN_STYLES[row.role]["color"], "ha": "left" if at_left else "right"}
        ax.annotate(
            row.token, (row.x, row.y), place, textcoords="axes fraction", arrowprops=line, **font
        )


def last_layers(points: pd.DataFrame, title: str) -> Figure:
    """Figure 2's last layer alone: a column per `name`, and a row per `kind` of answer."""
    names, kinds = sorted(points["name"].unique()), list(OUTCOMES)
    figure, axes = grid(2, len(names), max(2.1, 9 / len(names)), 2.4)
    last = points[points["layer"] == points["layer"].max()]
    for (name, kind), rows in last.groupby(["name", "kind"]):
        _tokens(axes[kinds.index(kind), names.index(name)], rows, "")
    for (row, column), ax in np.ndenumerate(axes):
        ax.set(xticks=[], yticks=[], title=names[column] * (row == 0))
        ax.set_ylabel(f"{kinds[row]} answer" * (column == 0))
    figure.supxlabel(f"{title}. {T_SNE}", fontsize="medium")
    legend_above(axes[0, 0], every_panel=True)
    return figure


def layer_curves(cosines: pd.DataFrame, cases: dict[str, pd.Series]) -> Figure:
    """Single answers' cosines by layer, over the middle half of right and of wrong answers."""
    figure, axes = grid(1, len(cases), 5.5, 3.4, sharey=True)
    for ax, (title, case) in zip(axes[0], cases.items(), strict=True):
        own = cosines[
            cosines["setting"].eq(case["setting"]) & cosines["protocol"].eq(case["protocol"])
        ]
        for right, rows in own.groupby("exact"):
            outcome, layers = "right" if right else "wrong", rows.groupby("layer")["cosine"]
            low, high = layers.quantile(0.25), layers.quantile(0.75)
            style = {"color": OUTCOMES[outcome], "alpha": 0.3, "hatch": "" if right else "//"}
            ax.fill_between(
                low.index, low, high, label=f"middle half of {outcome} answers", **style
            )
        layers = sorted(own["layer"].unique())
        ax.plot(layers, [case[f"cos_{n}"] for n in layers], "ko-", label="this answer")
        ax.set(title=title, xlabel="layer", xticks=layers)
    axes[0, 0].set_ylabel("mean cosine")
    legend_above(axes[0, 0])
    return figure


def distributions(cosines: pd.DataFrame, title: str) -> Figure:
    """Figure 1 for every layer: densities, CDFs and box plots of the mean cosine."""
    layers = cosines.groupby("layer")
    figure, axes = grid(3, layers.ngroups, 2.1, 1.9, sharex=True, sharey="row")
    for (density, cdf, box), (layer, rows) in zip(axes.T, layers, strict=True):
        rows = rows.assign(answer=np.where(rows["exact"], "right", "wrong"))
        for outcome, color in OUTCOMES.items():
            values = rows.loc[rows["answer"] == outcome, "cosine"]
            options = {"color": color, "label": f"{outcome} answers ({len(values):,})"}
            sns.kdeplot(x=values, fill=True, cut=0, warn_singular=False, ax=density, **options)
            sns.ecdfplot(x=values, ax=cdf, **options)
        style = {"order": list(OUTCOMES), "palette": OUTCOMES, "fliersize": 1, "legend": False}
        sns.boxplot(rows, x="cosine", y="answer", hue="answer", ax=box, **style)
        density.set(title=f"layer {layer}", ylabel="density")
        cdf.set(ylabel="CDF")
        box.set(xlabel="mean cosine", ylabel="")
    figure.supxlabel(title, fontsize="medium")
    legend_above(axes[1, 0])
    return figure


def differences(tests: pd.DataFrame, row: str, column: str, hue: str) -> Figure:
    """Right minus wrong by layer, with its interval, and the paper's value if there is one."""
    rows, columns, hues = (list(tests[key].unique()) for key in (row, column, hue))
    figure, axes = grid(len(rows), len(columns), min(4, 13 / len(columns)), 2.7, sharey=True)
    for (r, c), panel in tests.groupby([row, column], sort=False):
        ax = axes[rows.index(r), columns.index(c)]
        ax.axhline(0, color="0.3", linewidth=0.8)
        for name, own in panel.groupby(hue, sort=False):
            index, y = hues.index(name), own["difference"]
            x = own["layer"] + 0.18 * (index - (len(hues) - 1) / 2)
            reach = [y - own["low"], own["high"] - y]
            ax.errorbar(x, y, reach, fmt="os^"[index % 3], ms=4, color=PALETTE[index], label=name)
            if "paper_difference" in own:
                ax.plot(x, own["paper_difference"], **PAPER)
        ax.set(title=f"{c}\n{r}".strip(), xticks=panel["layer"].unique())
    figure.supxlabel("layer", fontsize="medium")
    figure.supylabel("mean cosine, right minus wrong", fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def macro_f1(table: pd.DataFrame) -> Figure:
    """Table 3 as a picture: each method under both protocols, beside the paper's value."""
    methods, settings = list(table["method"].unique()), table.groupby("setting", sort=False)
    figure, axes = grid(1, settings.ngroups, 4, 5, sharex=True, sharey=True)
    for ax, (setting, panel) in zip(axes[0], settings, strict=True):
        for index, (protocol, own) in enumerate(panel.groupby("protocol", sort=False)):
            y = own["method"].map(methods.index) + 0.3 * index - 0.15
            spread = own["macro_f1"] - own["macro_f1_sd"], own["macro_f1"] + own["macro_f1_sd"]
            ax.hlines(y, *spread, color=PALETTE[index], linewidth=7, alpha=0.25)
            ax.hlines(y, own["low"], own["high"], color=PALETTE[index])
            ax.plot(own["macro_f1"], y, "os"[index], ms=5, color=PALETTE[index], label=protocol)
        ax.plot(panel["paper_macro_f1"], panel["method"].map(methods.index), **PAPER)
        ax.set(title=setting, xlabel="macro F1")
        ax.xaxis.set_major_formatter("{x:.0%}")
    axes[0, 0].set_yticks(range(len(methods)), methods)
    axes[0, 0].invert_yaxis()
    legend_above(axes[0, 0])
    return figure


def trend(points: pd.DataFrame, curves: dict[str, Callable[[Any], float]]) -> Figure:
    """Each domain's accuracy against its mean MaxProb, with the fitted curve."""
    figure, axes = grid(1, len(curves), 5, 4, sharey=True)
    x, names = np.linspace(0, 1, 50), points["domain"].str.partition(": ")
    for ax, (criterion, curve) in zip(axes[0], curves.items(), strict=True):
        ax.plot(x, x, color="0.3", linestyle="--", linewidth=1)
        ax.plot(x, [curve([value]) for value in x], color="black", label="trend")
        for index, (name, own) in enumerate(
            points[points["criterion"] == criterion].groupby(names[0], sort=False)
        ):
            style = {
                "marker": MARKERS[index % 8],
                "color": PALETTE[index % 10],
                "linestyle": "none",
            }
            ax.plot(own["max_prob"][:1], own["accuracy"][:1], ms=9, label=name, **style)
            ax.plot(own["max_prob"][1:], own["accuracy"][1:], ms=5, mfc="none", **style)
        ax.set(title=criterion, xlabel="mean MaxProb (hollow: one domain of a data set)")
    axes[0, 0].set_ylabel("share of answers right")
    legend_above(axes[0, 0], columns=6)
    return figure


def estimates_against_truth(table: pd.DataFrame, titles: dict[str, str]) -> Figure:
    """A panel per method, and a line per data set: its estimate, its interval and the truth."""
    table = table.sort_values("truth", ascending=False)
    height = 1.8 + 0.3 * table["data_set"].nunique()
    figure, axes = grid(1, len(titles), 4.8, height, sharex=True, sharey=True)
    for ax, (method, title) in zip(axes[0], titles.items(), strict=True):
        own = table[table["method"] == method]
        style = {"color": PALETTE[0], "linewidth": 6, "alpha": 0.25, "label": "its interval"}
        ax.hlines(own["data_set"], own["low"], own["high"], **style)
        ax.plot(
            own["estimate"],
            own["data_set"],
            "o",
            color=PALETTE[0],
            label="estimate, with no labels",
        )
        ax.plot(own["truth"], own["data_set"], "D", color="black", ms=5, label="the truth")
        held = f"and its interval holds on {own['holds'].sum():.0f} of {len(own)}"
        ax.set_title(f"{title}:\noff by {100 * own['error'].mean():.0f} points on average,\n{held}")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    axes[0, 0].invert_yaxis()
    figure.supxlabel("share of the reader's answers that is right", fontsize="medium")
    legend_above(axes[0, 0])
    return figure


def confidence_spread(answers: pd.DataFrame, summary: dict[str, Any]) -> Figure:
    """The histogram of p_correct, and beside it the estimate with its interval."""
    figure, ((spread, estimate),) = grid(1, 2, 5.5, 3.2, width_ratios=[3, 2])
    kinds = [answers.loc[answers["accept"] == accept, "p_correct"] for accept in (False, True)]
    style = {
        "stacked": True,
        "color": [PALETTE[7], PALETTE[0]],
        "label": ["not accepted", "accepted"],
    }
    spread.hist(kinds, bins=20, range=(0, 1), **style)
    spread.set(xlabel="p_correct", ylabel="answers")
    spread.locator_params(axis="y", integer=True)
    estimate.hlines("estimate", *summary["interval"], color=PALETTE[0], linewidth=3)
    estimate.plot(summary["estimated_accuracy"], "estimate", "o", ms=9, color=PALETTE[0])
    if measured := summary.get("measured"):
        estimate.plot(measured["accuracy"], "by the gold answers", "s", ms=8, color=PALETTE[1])
    estimate.set(xlim=(-0.02, 1.02), xlabel=f"accuracy ({summary['criterion']})")
    estimate.margins(y=1)
    legend_above(spread)
    return figure


def precision_against_coverage(thresholds: pd.DataFrame, precision: float) -> Figure:
    """What accepting more answers costs. Without marks there is no band."""
    figure, ((ax,),) = grid(1, 1, 7, 3.4)
    rows = thresholds.astype(float)
    is_marked = rows["labels"].any()
    rows = rows[rows["labels"] > 0] if is_marked else rows
    label = "by the marks, with a 95% band" if is_marked else "expected, which is no promise"
    ax.plot(rows["coverage"], rows["precision"], "o-", color=PALETTE[0], label=label)
    ax.fill_between(rows["coverage"], rows["low"], rows["high"], color=PALETTE[0], alpha=0.15, lw=0)
    ax.axhline(precision, color="0.3", linestyle="--", linewidth=1, label="asked for")
    ax.set(xlim=(0, 1.02), xlabel="share of the answers accepted, most trusted first")
    ax.set(ylabel="share of those that is right")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend_above(ax)
    return figure
