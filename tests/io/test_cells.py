from datetime import datetime, time
from types import SimpleNamespace

import pytest

from goldless.io.cells import from_workbook

DAY = datetime(2019, 3, 4, 14, 5)


@pytest.mark.parametrize(
    ("value", "pattern", "shown"),
    [
        (0.45, "0%", "45%"),
        (0.1234, "0.0%", "12.3%"),
        (12.5, '"$"#,##0.00', "$12.50"),
        (1234.5, r"#,##0.00\ [$€-407]", "1,234.50 €"),
        (2.5, "0", "3"),
        (2.5, "0.0#", "2.5"),
        (330, '0 "m (10%)"', "330 m (10%)"),
        (-7, "0.00", "-7.00"),
        (-1200, r"#,##0_);[Red]\(#,##0\)", "(1,200)"),
        (DAY, "d mmmm yyyy", "4 March 2019"),
        (DAY, r"[$-409]mmm\-yy;@", "Mar-19"),
        (DAY, "dd/mm/yyyy hh:mm", "04/03/2019 14:05"),
        (DAY, "mm-dd-yy", "March 4, 2019"),
        (time(9, 30), "h:mm", "9:30"),
        (time(14, 5), "h:mm AM/PM", "2:05 PM"),
        (time(0, 3, 7), "mm:ss", "03:07"),
    ],
)
def test_a_formatted_cell_knows_how_it_is_shown(value, pattern, shown):
    assert shown in from_workbook(SimpleNamespace(value=value, number_format=pattern)).shown


@pytest.mark.parametrize("pattern", ["000-00-0000", "0.00E+00", "# ?/?", '0.0,,"M"', "General"])
def test_any_other_format_gives_the_plain_value(pattern):
    text = from_workbook(SimpleNamespace(value=12345, number_format=pattern))
    assert text == "12345" and type(text) is str
