"""A summary of `goldless qa` in words and small tables. Release 0.1's summaries have fewer keys."""

from typing import Any

import pandas as pd

from goldless.marks import people
from goldless.tools.answers.names import GROUNDING, READERS, WORD_COUNTS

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
    elif not is_bounded(summary):
        lines = [f"The accuracy of {summary['answered']:,} answers{whose} is not yet known."]
    elif summary["labels"] and low == high:
        lines.append("Every answer is marked, so the figure is exact if the marks are right.")
    accepted = f"Accepted: {summary['accepted']:,}. {summary['acceptance']}"
    return [*lines, *_on_judges(summary), *_on_systems_and_people(summary), accepted]


def is_bounded(entry: Summary) -> bool:
    """Whether anything supports the accuracy in the summary, or in one of its systems or groups."""
    return list(entry["interval"]) != [0, 1]


def _on_judges(summary: Summary) -> list[str]:
    """Without marks, each judge's opinion. With them, what the judges were worth together."""
    if not _shows_judges(summary):
        return []
    if summary.get("marks_saved"):
        return [f"The judges saved about {summary['marks_saved']:,} marks."]
    if "marks_saved" in summary:
        return []
    return [
        f"In the opinion of {_judge_in_words(judge['name'])}, {judge['pass_rate']:.0%} of the "
        f"{judge['answers']:,} answers pass. That is not an accuracy."
        for judge in summary["judges"]
    ]


def gate(summary: Summary) -> str:
    """Whether the run passes `--fail-under`."""
    if "fail_under" not in summary:
        return ""
    asked = f"--fail-under {summary['fail_under']:g}"
    low_end = f"the interval's low end is {summary['interval'][0]:.1%}"
    if "systems" in summary:
        low_end += f" for {summary['system']}, the leader, and no other system is tested"
    if summary["passed"]:
        return f"Passed {asked}: {low_end}."
    if is_bounded(summary):
        return f"Failed {asked}: {low_end}."
    return f"Failed {asked}: only marks can show that the accuracy is so high."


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
    accuracy, lenient = measured["accuracy"], measured.get("right_or_contains_gold", 0)
    outcome = "are right"
    if measured.get("is_prose"):
        accuracy, outcome = lenient, "state one"
    lines = [
        f"Against the file's {measured['questions']:,} gold answers: "
        f"{accuracy:.1%} {outcome}{among_accepted}."
    ]
    if lenient > accuracy:
        lines.append(f"Counting sentences that contain a gold answer, {lenient:.1%} are right.")
    if blank := measured.get("blank"):
        right = accuracy * measured["questions"] + measured.get("blank_and_declined", 0)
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
    if _shows_judges(summary) and ("systems" in summary or "marks_saved" in summary):
        by_title["The judges"] = _judges_table(summary)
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
            f"It is not yet known how many of {whose} answers are right. Nothing shows how far off "
            "the judges may be until some answers are marked."
        )
    return [result, *_on_judges(summary), *_on_systems_and_people(summary)]


def what_was_judged(summary: Summary) -> list[str]:
    reader, checker = summary["model"]["name"], (summary.get("checker") or {}).get("name")
    names = [system["name"] for system in summary.get("systems", [])] or [summary.get("system")]
    judged = f"{summary['answered']:,} of {summary['questions']:,} questions were judged."
    if "documents" in summary:
        judged += f" Their passages were found by searching {summary['documents']:,} documents."
    if [judge["name"] for judge in summary.get("judges", [])] not in ([], [READERS]):
        return [judged, *_who_judged_what(summary)]
    if names[0]:
        who = f"The answers come from {', '.join(names)}. They were judged by the model {reader}"
    else:
        who = f"The answers come from the model {reader}. They were judged by its own confidence"
    who += f", and by a second model, {checker}." if checker else "."
    return [judged, who, RIGHT[summary["criterion"]]]


def _who_judged_what(summary: Summary) -> list[str]:
    readers = [model["name"] for model in (summary["model"], summary["checker"]) if model]
    entailment = summary.get("entailment", {}).get("name")
    how = {
        READERS: f"{' and '.join(readers)} read the passage, and say how far they back the answer",
        GROUNDING: f"word counts and {entailment} say if the passages support the answer",
        WORD_COUNTS: "how much of the answer's wording is in the passages",
    }
    counts: dict[tuple[str, str], int] = {}
    for system in summary.get("systems", [summary]):
        for judge in system["judges"]:
            key = judge["name"], how.get(judge["name"], f"your own, from a {judge['kind']}")
            counts[key] = counts.get(key, 0) + judge["answers"]
    return [
        f"{count:,} answers were judged by {_judge_in_words(name)}: {method}."
        for (name, method), count in counts.items()
    ]


def _judge_in_words(name: str) -> str:
    built_in = {READERS: "the readers", GROUNDING: "the grounding judge", WORD_COUNTS: WORD_COUNTS}
    return built_in.get(name, f"the judge {name}")


def _shows_judges(summary: Summary) -> bool:
    """The readers alone need no word, as long as their own estimate is shown."""
    names = [judge["name"] for judge in summary.get("judges", [])]
    return bool(names) and (names != [READERS] or not is_bounded(summary))


def _judges_table(summary: Summary) -> pd.DataFrame:
    rows = []
    for system in summary.get("systems", [summary]):
        for judge in system["judges"]:
            row = {"system": system["name"]} if "systems" in summary else {}
            row |= {"judge": judge["name"], "answers": judge["answers"]}
            row["passes"] = f"{judge['pass_rate']:.0%}"
            if "agreement" in judge:
                bias = [100 * end for end in (judge["bias"], *judge["bias_interval"])]
                row["bias, in points"] = "{:+.0f} ({:+.0f} to {:+.0f})".format(*bias)
                row["agrees with marks"] = f"{judge['agreement']:.0%} of {judge['marks']:,}"
                row["AUROC"] = "" if judge["auroc"] is None else f"{judge['auroc']:.2f}"
                row["marks saved"] = str(judge["marks_saved"])
            rows.append(row)
    return pd.DataFrame(rows).fillna("")


def _rests_on_marks(summary: Summary) -> bool:
    return summary["method"].startswith("prediction-powered")


def _on_systems_and_people(summary: Summary) -> list[str]:
    lines = [winner(summary)] if "systems" in summary else []
    return lines + people.in_words(summary.get("markers"))


def _figures(entry: Summary) -> dict[str, Any]:
    """`entry` is a system of the summary, or a group of its breakdown."""
    figures = {
        "estimate": f"{entry['estimated_accuracy']:.1%}" if is_bounded(entry) else "not yet",
        "range": "{:.0%} to {:.0%}".format(*entry["interval"]),
        "accepted": entry["accepted"],
    }
    if "pass_rate" in entry:
        figures["judges pass"] = f"{entry['pass_rate']:.0%}"
    if measured := entry.get("measured"):  # a sentence is right if it contains a gold answer
        figures["by gold"] = f"{measured.get('right_or_contains_gold', measured['accuracy']):.1%}"
    return figures
