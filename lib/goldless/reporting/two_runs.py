"""What `goldless compare` shows of two runs of the study, which it calls A and B."""

import io

import numpy as np
import pandas as pd

from goldless.reporting.display import put_title, use_theme
from goldless.reporting.nb04_significance import SPANS, gaps_figure


def claim_lines(shared: pd.DataFrame, rounding: float) -> list[str]:
    """Count the claims, and give a line to each that has changed, the gravest first.

    `shared` is the table of `comparison.side_by_side`. A change within `rounding` is none.
    """
    a, b = (shared[[f"ours_{run}", f"low_{run}", f"high_{run}"]].to_numpy(float) for run in "ab")
    kinds = {
        "DIFFERS": ~shared["agrees"],
        "verdict": shared["verdict_a"] != shared["verdict_b"],
        "moved": ~np.isclose(a, b, rtol=0, atol=rounding, equal_nan=True).all(axis=1),
    }
    status = np.select(list(kinds.values()), list(kinds), "same")
    lines = [
        f"{shared['agrees'].sum()} of {len(shared)} claims agree within their uncertainty. Of "
        f"those, {(status == 'verdict').sum()} have another verdict, {(status == 'moved').sum()} "
        f"have only moved, and {(status == 'same').sum()} are the same."
    ]
    if (status != "same").any():
        lines += ["", f"{'':9}{'A':27}{'B':27}claim"]
    for kind in kinds:
        for row in shared[status == kind].itertuples():
            first = _figure(row.ours_a, row.low_a, row.high_a)
            second = _figure(row.ours_b, row.low_b, row.high_b)
            line = f"{kind:9}{first:26} {second:26} {row.claim}"
            if row.verdict_a != row.verdict_b:
                line += f" [{row.verdict_a}, then {row.verdict_b}]"
            lines.append(line)
    return [*lines, ""]


def _figure(ours: float, low: float, high: float) -> str:
    return f"{ours:.3f}" if np.isnan(low) else f"{ours:.3f} ({low:.3f} to {high:.3f})"


def layers_picture(a: pd.DataFrame, b: pd.DataFrame, counterparts: dict[str, str]) -> bytes:
    """Draw the test split of two runs' table1.csv, as a PNG.

    `counterparts` gives A's setting for each of B's. Each such pair has a column of panels.
    """
    parts = []
    for name_b, name_a in counterparts.items():
        pair = name_a if name_a == name_b else f"A: {name_a}\nB: {name_b}"
        parts.append(a[a["setting"].astype(str) == name_a].assign(pair=pair, run="A"))
        parts.append(b[b["setting"].astype(str) == name_b].assign(pair=pair, run="B"))
    tests = pd.concat(parts).query("split == 'test'").drop(columns="paper_difference")
    use_theme()
    figure = gaps_figure(tests.assign(span=tests["protocol"].map(SPANS)), "span", "pair", "run")
    put_title(figure, "How much more right answers' tokens cluster")
    image = io.BytesIO()
    figure.savefig(image, format="png", bbox_inches="tight")
    return image.getvalue()
