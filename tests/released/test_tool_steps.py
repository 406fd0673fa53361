"""A program that goes through the tools' steps itself. It also passes on release 0.2."""

import pandas as pd
from goldless.tools.answers.inputs import Inputs
from goldless.tools.answers.panel import choose

import goldless
from goldless.io.output_folder import Folder
from goldless.search.data.trec import Topics
from goldless.tools.answers import judgement, label_sheet
from goldless.tools.corpus import conclusion, sources
from goldless.tools.corpus.candidates import Candidates
from goldless.tools.corpus.searching import Searches


def test_answers_are_judged_with_the_marks_of_a_sheet(tiny):
    rows = [{"question": f"Who is {number}?", "context": "Ana is."} for number in range(4)]
    panel = choose(tiny(), None, "none", False, False)
    answers = Inputs(rows, None, None, None, None).answered(panel, "overlap")
    sheet = label_sheet.to_label(answers.table, 4, pd.Series([True, True, True, False]))
    wanted = judgement.Wanted("overlap", 0.9, None, 0)
    summary, known = judgement.judge(answers, panel, label_sheet.read_marks(sheet), wanted, {})
    assert summary["interval"] == [0.75, 0.75]
    assert list(known.sort_index()) == [True, True, True, False]


def test_a_search_is_concluded_with_the_marks_of_a_sheet(tmp_path):
    corpus = [{"id": "a", "text": "bees"}, {"id": "b", "text": "bees and wasps"}]
    inputs = sources.Inputs(corpus, None, False, False, None, 0, [])
    real = Topics({"q": "bees"}, {})
    searches = Searches(Candidates(), "en", False, [])
    searches.real(inputs.documents, real)
    about = {"language": "en", "fast": False, **inputs.summary()}
    ending = conclusion.Conclusion(searches, {"given": real}, inputs.documents, about)
    marks = inputs.marks(ending.result([], 1).to_judge.assign(relevant="yes"))
    ending.write(Folder(tmp_path, "search"), ending.result(marks, 1), None, marks)
    assert goldless.SearchComparison.load(tmp_path).summary["judgments"]["marks"] == 1
    assert list(pd.read_csv(tmp_path / "to_judge.csv")["relevant"].fillna("")) == ["yes", ""]
