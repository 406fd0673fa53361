import pytest

from goldless.marks.spreadsheet_changes import same


@pytest.mark.parametrize(
    ("original", "rewrites", "others"),
    [
        ("$12.50", ["12.5", "12,50", "$12.5", "12,50 $"], ["$99.00", "$1,250", "€12.50", "125"]),
        ("45%", ["0.45", "45.00%", "0,45"], ["80%", "45", "4.5%"]),
        ("1,000", ["1000", "1"], ["100", "10000"]),
        ("-5", ["(5)", "-5.0"], ["5"]),
        ("007", ["7"], ["700"]),
        ("123456789012", ["1.23457E+11", "1,23E+11"], ["1.24E+11", "123456789013"]),
        ("4 March 2019", ["04-Mar-19", "2019-03-04", "3/4/2019", "43528"], ["05-Mar-19", "2019"]),
        ("3.10", ["3.1", "03.10.2026"], ["3.11", "03.11.2026"]),
        ("March 2019", ["Mar-19", "01/03/2019"], ["Apr-19", "4 March 2019"]),
        ("1990", ["1,990"], ["1990-1995", "March 1990"]),
        ("May 2014", ["May-14"], ["May 1914"]),
        ("10-20", ["20-Oct", "10/20/2026"], ["20-10"]),
        ("3.14159265358979", ["3.141592654"], ["3.14"]),
        ("great 😀", ["great ??", "great ?"], ["great"]),
        ("9:30 pm", ["21:30:00", "9:30:00 PM"], ["9:45 pm", "9:30 am"]),
        ("1.5 million", ["1.5 Million"], ["15 million"]),
        ("São Paulo", ["S?o Paulo", "SÃ£o Paulo"], ["So Paulo"]),
        ("Нора", ["????"], ["Иван", "???"]),
        ("iPhone 手机", ["iPhone ??"], ["iPhone 电脑"]),
    ],
)
def test_a_rewritten_cell_is_the_same_and_another_value_is_not(original, rewrites, others):
    assert [cell for cell in rewrites + others if same(cell, original)] == rewrites
