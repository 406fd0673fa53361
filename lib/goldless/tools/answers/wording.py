"""A summary of `goldless qa` in words and small tables. Release 0.1's summaries have fewer keys."""

from typing import Any

import pandas as pd

Summary = dict[str, Any]
RIGHT = {
    "overlap": "An answer counts as right even if it has a few words too many or too few.",
    "exact": "An answer counts as right only if it matches the true one word for word.",
}


def estimate(s: Summary) -> list[str]:
    low, high = s["interval"]
    whose = f" from {s['system']}" if "system" in s else ""
    return [
        f"Estimated accuracy ({s['criterion']}) of {s['answered']:,} answers{whose}: "
        f"{s['estimated_accuracy']:.1%}, between {low:.1%} and {high:.1%}.",
        f"Method: {s['method']}.",
        *filter(None, [winner(s)]),
        f"Accepted: {s['accepted']:,}. {s['acceptance']}",
    ]


def _rests_on_marks(s: Summary) -> bool:
    return s["method"].startswith("prediction-powered")


def winner(s: Summary) -> str:
    if "systems" not in s:
        return ""
    differ = f"The {len(s['systems'])} systems differ on {s['differing']:,} questions."
    if s["best"] is None:
        return f"{differ} On this evidence, none can be called the best."
    if _rests_on_marks(s):
        return f"{differ} On your marks, {s['best']} is the best."
    return f"{differ} {s['best']} seems the best, by a clear lead in the readers' view."


def against_gold(s: Summary) -> list[str]:
    if not (measured := s.get("measured")):
        return []
    precision = measured["precision"]
    among = "" if precision is None else f", and {precision:.1%} of the accepted"
    lines = [
        f"Against the file's {measured['questions']:,} gold answers: "
        f"{measured['accuracy']:.1%} are right{among}."
    ]
    if (lenient := measured.get("right_or_contains_gold", 0)) > measured["accuracy"]:
        lines.append(f"Counting sentences that contain a gold answer, {lenient:.1%} are right.")
    if blank := measured.get("blank"):
        right = measured["accuracy"] * measured["questions"] + measured.get("blank_and_declined", 0)
        lines.append(
            f"{blank:,} rows have a blank gold cell, and are left out of that. If they "
            f"have no answer, {right / s['answered']:.1%} are right: say so in a column "
            "is_impossible."
        )
    return lines


def tables(s: Summary) -> dict[str, pd.DataFrame]:
    """The systems side by side, and each column's breakdown, under their titles."""
    found = {}
    if "systems" in s:
        ranked = sorted(s["systems"], key=lambda own: -own["estimated_accuracy"])
        found["The systems"] = pd.DataFrame({"system": o["name"], **_figures(o)} for o in ranked)
    for column in dict.fromkeys(own["column"] for own in s.get("breakdown", [])):
        found[f"By {column}"] = pd.DataFrame(
            {"value": " ".join(own["value"].split())[:40] or "(blank)"}
            | {key: own[key] for key in ("system", "questions", "labels") if key in own}
            | _figures(own)
            for own in s["breakdown"]
            if own["column"] == column
        )
    return found


def _figures(own: Summary) -> dict[str, Any]:
    found = {
        "estimate": f"{own['estimated_accuracy']:.1%}",
        "range": "{:.0%} to {:.0%}".format(*own["interval"]),
        "accepted": own["accepted"],
    }
    if measured := own.get("measured"):  # a sentence is right if it contains a gold answer
        found["by gold"] = f"{measured.get('right_or_contains_gold', measured['accuracy']):.1%}"
    return found


def in_plain_words(s: Summary) -> list[str]:
    """The result, for someone who will read nothing else."""
    (low, high), whose = s["interval"], f"{s['system']}'s " if "system" in s else "the "
    share = f"About {100 * s['estimated_accuracy']:.0f} in 100 of {whose}answers are right."
    span = f"between {100 * low:.0f} and {100 * high:.0f} in 100"
    if s["labels"] and low == high:
        trust = "Every answer was marked, so that figure is exact."
    elif _rests_on_marks(s):
        trust = (
            f"The true figure is {span}, with 95% confidence. That rests on {s['labels']:,} "
            "answers that were marked as right or wrong."
        )
    elif high - low < 1:
        trust = (
            f"The true figure is probably {span}. Nobody has checked any of these answers, so this "
            "is a first guess, and it can be wrong."
        )
    else:
        share = f"It is not yet known how many of {whose}answers are right."
        trust = (
            f"The models' guess is {100 * s['estimated_accuracy']:.0f} in 100, but nothing shows "
            "how far off that may be."
        )
    return [f"{share} {trust}", *filter(None, [winner(s)])]


def what_was_judged(s: Summary) -> list[str]:
    reader, checker = s["model"]["name"], (s.get("checker") or {}).get("name")
    names = [own["name"] for own in s.get("systems", [])] or [s.get("system")]
    judged = f"{s['answered']:,} of {s['questions']:,} questions were judged."
    if "documents" in s:
        judged += f" Their passages were found by searching {s['documents']:,} documents."
    if names[0]:
        who = f"The answers come from {', '.join(names)}. They were judged by the model {reader}"
    else:
        who = f"The answers come from the model {reader}. They were judged by its own confidence"
    who += f", and by a second model, {checker}." if checker else "."
    return [judged, who, RIGHT[s["criterion"]]]
