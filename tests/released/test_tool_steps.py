"""A program that goes through the tools' steps itself, by the names that release 0.2 gave them."""

import pandas as pd

import goldless
from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import AskedQuestion
from goldless.tools.answers import answering, label_sheet, verdict


def test_answers_are_judged_with_the_marks_of_a_sheet(tiny):
    panel = answering.choose_panel(tiny(), None, "none", False, False)
    asked = [AskedQuestion(f"q{n}", Question(f"Who is {n}?", "Ana is."), "") for n in range(4)]
    answers = answering.answer(panel.reader, None, asked)
    sheet = label_sheet.to_label(answers.table, 4, pd.Series([True, True, True, False]))
    wanted = verdict.Wanted("overlap", 0.9, None, 0)
    summary, known = verdict.judge(answers, panel, label_sheet.read_marks(sheet), wanted, {})
    assert summary["interval"] == [0.75, 0.75] and list(known) == [True, True, True, False]
