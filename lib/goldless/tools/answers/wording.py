"""A summary of `goldless qa` in words and small tables. Release 0.1's summaries have fewer keys."""

from typing import Any

import pandas as pd

from goldless.marks import people

Summary = dict[str, Any]
RIGHT = {
    "overlap": "An answer counts as right even if it has a few words too many or too few.",
    "exact": "An answer counts as right only if it matches the true one word for word.",
}
_NO_ESTIMATE = "There is no estimate yet: the marks are not a random sample of these answers."


def estimate(summary: Summary) -> list[str]:
    """The opening lines of what the command prints."""
    low, high = summary["interval"]
    whose = f" from {summary['system']}" if "system" in summary else ""
    lines = [
        f"Estimated accuracy ({summary['criterion']}) of {summary['answered']:,} answers{whose}: "
        f"{summary['estimated_accuracy']:.1%}, between {low:.1%} and {high:.1%}.",
        f"Method: {summary['method']}.",
    ]
    if summary.get("waiting"):
        lines = [_NO_ESTIMATE]
    elif summary["labels"] and low == high:
        lines.append("Every answer is marked, so the figure is exact if the marks are right.")
    accepted = f"Accepted: {summary['accepted']:,}. {summary['acceptance']}"
    return [*lines, *_on_systems_and_people(summary), accepted]


def winner(summary: Summary) -> str:
    if "systems" not in summary:
        return ""
    differ = f"The {len(summary['systems'])} systems differ on {summary['differing']:,} questions."
    if summary.get("waiting"):
        return f"{differ} None can be called the best until more is marked."
    if waiting := [system["name"] for system in summary["systems"] if system.get("waiting")]:
        return (
            f"{differ} There is no verdict on {' or '.join(waiting)}, and none can be called the "
            "best, until all the answers to the drawn questions are marked."
        )
    if summary["best"] is None:
        return f"{differ} On this evidence, none can be called the best."
    if _rests_on_marks(summary):
        return f"{differ} On your marks, {summary['best']} is the best."
    return f"{differ} {summary['best']} seems the best, by a clear lead in the readers' view."


def against_gold(summary: Summary) -> list[str]:
    if not (measured := summary.get("measured")):
        return []
    precision = measured["precision"]
    among_accepted = "" if precision is None else f", and {precision:.1%} of the accepted"
    lines = [
        f"Against the file's {measured['questions']:,} gold answers: "
        f"{measured['accuracy']:.1%} are right{among_accepted}."
    ]
    if (lenient := measured.get("right_or_contains_gold", 0)) > measured["accuracy"]:
        lines.append(f"Counting sentences that contain a gold answer, {lenient:.1%} are right.")
    if blank := measured.get("blank"):
        right = measured["accuracy"] * measured["questions"] + measured.get("blank_and_declined", 0)
        lines.append(
            f"{blank:,} rows have a blank gold cell, and are left out of that. If they "
            f"have no answer, {right / summary['answered']:.1%} are right: say so in a column "
            "is_impossible."
        )
    return lines


def tables(summary: Summary) -> dict[str, pd.DataFrame]:
    """The systems side by side, and each column's breakdown, under their titles."""
    by_title = {}
    if "systems" in summary:
        ranked = sorted(
            summary["systems"],
            key=lambda system: (system.get("waiting", False), -system["estimated_accuracy"]),
        )
        rows = [{"system": system["name"], **_figures(system)} for system in ranked]
        by_title["The systems"] = pd.DataFrame(rows)
    groups = summary.get("breakdown", [])
    for column in dict.fromkeys(group["column"] for group in groups):
        by_title[f"By {column}"] = pd.DataFrame(
            {"value": " ".join(group["value"].split())[:40] or "(blank)"}
            | {key: group[key] for key in ("system", "questions", "labels") if key in group}
            | _figures(group)
            for group in groups
            if group["column"] == column
        )
    return by_title


def in_plain_words(summary: Summary) -> list[str]:
    """The result, for someone who will read nothing else."""
    low, high = summary["interval"]
    whose = f"{summary['system']}'s" if "system" in summary else "the"
    in_100 = f"{100 * summary['estimated_accuracy']:.0f} in 100"
    share = f"About {in_100} of {whose} answers are right."
    span = f"between {100 * low:.0f} and {100 * high:.0f} in 100"
    if summary.get("waiting"):
        result = _NO_ESTIMATE
    elif summary["labels"] and low == high:
        result = f"{share} Every answer was marked, so that figure is exact."
    elif _rests_on_marks(summary):
        result = (
            f"{share} The true figure is {span}, with 95% confidence. That rests on "
            f"{summary['labels']:,} answers that were marked as right or wrong."
        )
    elif high - low < 1:
        result = (
            f"{share} The true figure is probably {span}. Nobody has checked any of these answers, "
            "so this is a first guess, and it can be wrong."
        )
    else:
        result = (
            f"It is not yet known how many of {whose} answers are right. The models' guess is "
            f"{in_100}, but nothing shows how far off that may be."
        )
    return [result, *_on_systems_and_people(summary)]


def what_was_judged(summary: Summary) -> list[str]:
    reader, checker = summary["model"]["name"], (summary.get("checker") or {}).get("name")
    names = [system["name"] for system in summary.get("systems", [])] or [summary.get("system")]
    judged = f"{summary['answered']:,} of {summary['questions']:,} questions were judged."
    if "documents" in summary:
        judged += f" Their passages were found by searching {summary['documents']:,} documents."
    if names[0]:
        who = f"The answers come from {', '.join(names)}. They were judged by the model {reader}"
    else:
        who = f"The answers come from the model {reader}. They were judged by its own confidence"
    who += f", and by a second model, {checker}." if checker else "."
    return [judged, who, RIGHT[summary["criterion"]]]


def _rests_on_marks(summary: Summary) -> bool:
    return summary["method"].startswith("prediction-powered")


def _on_systems_and_people(summary: Summary) -> list[str]:
    lines = [winner(summary)] if "systems" in summary else []
    return lines + people.in_words(summary.get("markers"))


def _figures(entry: Summary) -> dict[str, Any]:
    """`entry` is a system of the summary, or a group of its breakdown."""
    figures = {
        "estimate": "not yet" if entry.get("waiting") else f"{entry['estimated_accuracy']:.1%}",
        "range": "{:.0%} to {:.0%}".format(*entry["interval"]),
        "accepted": entry["accepted"],
    }
    if measured := entry.get("measured"):  # a sentence is right if it contains a gold answer
        figures["by gold"] = f"{measured.get('right_or_contains_gold', measured['accuracy']):.1%}"
    return figures
