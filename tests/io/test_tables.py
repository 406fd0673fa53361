import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldless import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.output_folder import as_csv, unguarded
from goldless.io.tables import read_records

COLUMNS = Columns(
    {"id": "qid", "question": "query", "context": "passage text"}, ("question", "context")
)
ROWS = [["007", "NA", ' Café, "quoted";\nand\ttabbed'], ["null", "Who\u2019s there?", "=1+1"]]
HEADER = ["id", "question", "context"]


def table(rows, **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def workbook(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
        for cell in sheet[sheet.max_row]:
            cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
    book.save(data)
    return data.getvalue()


def read(folder, data, name="table.csv", columns=COLUMNS, **options):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    records = read_records(folder / name, columns, **options)
    return [[as_cell(value) for value in row.values()] for _, row in records]


CLEAN, OBJECTS = table([HEADER, *ROWS]), [dict(zip(HEADER, row, strict=True)) for row in ROWS]
VARIANTS = {
    **{
        f"{encoding}.csv": CLEAN.encode(encoding)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
    },
    "crlf.csv": table([HEADER, *ROWS], lineterminator="\r\n"),
    "semicolons.csv": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "tabs.txt": table([HEADER, *ROWS], delimiter="\t"),
    "synonyms.csv": table([[" QID", "Query ", "PASSAGE"], *ROWS]),
    "title.csv": table([["Question", "", ""], [], HEADER, [], ROWS[0], ["", "", ""], ROWS[1]]),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "book.xlsx": workbook([["My questions"], [], HEADER, *ROWS]),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, OBJECTS)),
    "list.json": json.dumps(OBJECTS, indent=1, ensure_ascii=False).encode("utf-16"),
    **{
        f"{orient}.json": pd.DataFrame(OBJECTS).to_json(orient=orient)
        for orient in ("columns", "index", "split", "records")
    },
    "lists.json": json.dumps(pd.DataFrame(OBJECTS).to_dict("list")),
    "noted.xlsx": workbook([HEADER, [*ROWS[0], None, "check this"], [None] * 4 + ["and"], ROWS[1]]),
    "frame.parquet": pd.DataFrame(OBJECTS).to_parquet(),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_gives_the_clean_files_cells(tmp_path, name):
    assert read(tmp_path, VARIANTS[name], name) == ROWS


@given(
    st.lists(
        st.lists(
            st.text(st.characters(exclude_categories=["Cs"], min_codepoint=9)),
            min_size=2,
            max_size=2,
        ),
        max_size=4,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_text_survives(tmp_path_factory, cells, separator, encoding):
    rows = [[str(number), *row] for number, row in enumerate(cells)]
    data = table([HEADER, *rows], delimiter=separator, lineterminator="\r\n").encode(encoding)
    assert read(tmp_path_factory.mktemp("any"), data) == rows


SYMBOLS = [
    "São",
    "€5",
    "±0.3 °C",
    "😀",
    "\u03b1≤β",
    "北京",
    "Нора",
    "$$$",
    "ÀÉÎ",
    "x²",
    "→",
    "\xa0",
]


@given(st.lists(st.sampled_from(SYMBOLS), min_size=1, max_size=8).map(" ".join))
def test_short_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    assert read(tmp_path_factory.mktemp("any"), f"question,context\nq,{text}") == [["q", text]]


@pytest.mark.parametrize("text", ["\uf0b7 item " * 20, "a\u200bb\u200bc\u200bd " * 30])
def test_utf_8_full_of_odd_characters_is_still_utf_8(tmp_path, text):
    assert read(tmp_path, f"question,context\nq,{text}") == [["q", text]]


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_pandas_index_is_the_id_if_no_column_is(tmp_path, orient):
    assert read(tmp_path, pd.DataFrame(OBJECTS).set_index("id").to_json(orient=orient), "a") == ROWS


def test_windows_1252_is_read_aloud_and_another_code_page_is_refused(faults, capsys):
    ((_, row),) = read_records(faults / "cp1252_caps.csv", COLUMNS)
    assert "IRMÃ" in row["context"] and "read as Windows-1252" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"cp1251\.csv is not text in UTF-8"):
        list(read_records(faults / "cp1251.csv", COLUMNS))


def test_a_note_beside_a_workbooks_table_is_no_fault(faults):
    ((_, row),) = read_records(faults / "side_note.xlsx", COLUMNS)
    assert row["context"] == "The mill stands beside the river Avon."


@given(st.text("=+-@' \t\ra1", max_size=5))
def test_no_written_cell_is_a_formula_and_each_reads_back(text):
    written = as_csv(pd.DataFrame({"a": [text], "n": [-1.5]}), for_excel=True).decode()
    cell, number = list(csv.reader(io.StringIO(written, newline="")))[1]
    assert not cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
    assert (unguarded(cell), number) == (text, "-1.5")


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ('question\tcontext\n"Who" is it?\tMe\n', [['"Who" is it?', "Me"]]),
        ('question\tcontext\na\t"Hello\nb\t6 ft 2"\n', [["a", '"Hello'], ["b", '6 ft 2"']]),
        ('question, context\nWho, "one, two"\n', [["Who", "one, two"]]),
        (workbook([["question", "context"], ["a", "b_x000D_\nc"]]), [["a", "b\r\nc"]]),
    ],
    ids=["quote", "stray quotes", "spaces", "Excel's escape"],
)
def test_odd_quotes_and_escapes(tmp_path, data, expected):
    assert read(tmp_path, data) == expected


@pytest.mark.parametrize(
    "data", ["\ttext\n0\tA fox\n", "Text;\nn;text\n0;A fox\n", "text\nA fox\n"]
)
def test_one_required_column_is_enough_to_find_the_separator(tmp_path, data):
    assert read(tmp_path, data, columns=Columns({"text": ""}, ("text",))) == [["A fox"]]


def test_a_chosen_column_settles_a_doubt(tmp_path):
    data = "query,passage,text\nq,p,t\n"
    with pytest.raises(
        InputError, match=r"line 1: 'passage' and 'text' could .* --column context="
    ):
        read(tmp_path, data, columns=COLUMNS.choosing({}))
    assert read(tmp_path, data, columns=COLUMNS.choosing({"context": "Text"})) == [["q", "t"]]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "question,notes\nq,n\n", "line 1: no column 'context' among 'question', 'notes'"),
        ("a.csv", "question,context\nq,c\nq,one, two\n", "line 3: it has more cells"),
        ("a.csv", 'question,context\nq,c\nq,"open\nq,c\n', "line 3: a quoted cell"),
        ("a.csv", "question,context\n谁修钟表,诺拉修理钟表".encode("gbk"), "Save it as UTF-8"),
        ("a.jsonl", '{"question": "q", "context": "c"}\n{"question": \n', "line 2, column 14"),
        ("a.json", "[" * 101 + "1" + "]" * 101, "nested too deeply"),
        ("a.json", "[" * 10**5, "nested too deeply"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        ("a.csv.gz", gzip.compress(b"a" * 3 * 10**6), "over the limit of 1 MB"),
        ("a.xlsx", workbook([HEADER])[:300], "not a readable xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_fault_is_one_line_that_names_the_file(tmp_path, name, data, message):
    with pytest.raises(InputError, match=message) as error:
        read(tmp_path, data, name, limit=10**6)
    assert name in str(error.value) and "\n" not in str(error.value)
