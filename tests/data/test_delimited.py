import csv
import hashlib
import io
import threading
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from mlexp.data.readers import quotes
from mlexp.data.threads import FEWEST_ROWS

CLEAN = "city,size,label\nZürich,1.5,yes\nSão Paulo,20,no\nParis,3,yes\nZürich,4,no\n"
HEADER, _, BODY = CLEAN.partition("\n")


@pytest.mark.parametrize(
    "content",
    [
        "My survey\n\n" + CLEAN,
        "My survey,,\n,,\n" + CLEAN,
        "Exported:,2024-01-31\nRows:,4\n\n" + CLEAN,
        "# made by hand, with care\n# v2\n" + CLEAN + "# the end\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Place,Measures,\n" + CLEAN,
        f"{HEADER}\n,[km],-\n{BODY}",
        f"{HEADER}\n,(km),\n{BODY}",
        f"{HEADER}\n,-,\n{BODY}",
        CLEAN + "Total,28.5,\n",
        CLEAN + ",,\n,,\n \n",
        CLEAN.replace("\n", ",,\n"),
        f"{HEADER}\n" + BODY.replace("\n", ",\n"),
        f"{HEADER},\n{BODY}",
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ", ").replace("São Paulo", ' "São Paulo" '),
        CLEAN.replace("São Paulo", "'São Paulo'"),
        CLEAN.replace(",", "   ").replace("São Paulo", '"São Paulo"'),
        CLEAN.replace("ü", "u\u0308").replace(" ", "\xa0"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
    ],
)
@pytest.mark.parametrize("target", [[], ["label"]])
def test_untidy_files_give_the_clean_result(read, content, target):
    assert_frame_equal(read(content, target=target).frame, read(CLEAN, target=target).frame)


@pytest.mark.parametrize(
    ("content", "first_row"),
    [
        ("1,x|y,4\n2,z|w,5\n", [1, "x|y", 4]),
        ("1,5;2,5\n3,5;4\n", [1.5, 2.5]),
        ('18.0   8\t"ford pinto"\n15.0   6\t"ford pinto"\n', [18, 8, "ford pinto"]),
        ("ip,x\n192.168.100.200,1.234\n10.0.0.1,2.345\n", ["192.168.100.200", 1.234]),
        ("```\na,b\n#fff,1\n#000,2\n```\n", ["#fff", 1]),
    ],
)
def test_marks_inside_cells_do_not_mislead(read, content, first_row):
    assert read(content).frame.iloc[0].tolist() == first_row


def test_a_class_given_as_the_target_does_not_become_the_header(refusal):
    assert "there is no column 'yes'" in refusal(BODY, target="yes")


def test_what_was_decided_is_one_line(read):
    dataset = read(("Title\n" + BODY.replace(",", ";").replace(".", ",")).encode("utf-16"))
    assert dataset.notes == [
        "Read rows.csv: 4 rows, 3 columns "
        "(UTF-16, semicolon-separated, line 1 above the table left out, no header, decimal comma).",
        "Types: category (c1, c3); number (c2).",
    ]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Hello', "fine", "so", "well"],
        ['"Hello', "fine", 'bye"', "well"],
        ['"Hello" he said', 'a 5" nail', "so", "well"],
    ],
)
def test_lone_quotes_swallow_no_row(read, texts):
    content = "label\ttext\n" + "".join(f"ham\t{text}\n" for text in texts)
    assert list(read(content).frame["text"]) == texts


def test_quotes_may_span_lines_or_be_escaped(read):
    assert list(read('a\tb\n1\t"x\ny"\n2\t"say ""hi"""\n').frame["b"]) == ["x\ny", 'say "hi"']
    assert list(read('a,b\n1,"say \\"hi\\", twice"\n2,x\n').frame["b"]) == ['say "hi", twice', "x"]


def test_an_unclosed_quote_is_reported_where_it_opens(refusal):
    assert "rows.csv:3: a cell opens with" in refusal('a,b\n1,"x, y"\n2,"cut, sh')


@pytest.mark.parametrize("row", ["Rome,5,no,extra", "Rome,5", "Rome"])
@pytest.mark.parametrize("line", [2, 3, 6])
def test_rows_of_another_length_are_errors(refusal, row, line):
    lines = CLEAN.splitlines()
    lines.insert(line - 1, row)
    assert f"rows.csv:{line}: this row has" in refusal("\n".join(lines))


@pytest.mark.parametrize("header", ["a,b", "a,b,c,d"])
@pytest.mark.parametrize("target", [[], ["b"]])
def test_a_header_of_another_length_shifts_no_column(refusal, header, target):
    assert "rows.csv:2: this row has 3 cells" in refusal(f"{header}\n{BODY}", target=target)


def test_a_repeated_name_is_an_error(refusal):
    assert "rows.csv:1: there are two columns called 'y'" in refusal("x,y,y\n1,0,0\n2,1,1\n", target="y")


def test_names_are_found_whatever_their_case_and_spaces(read, refusal):
    assert read("x, Label\n1,a\n2,b\n", target="label").target == ["Label"]
    assert read("label,Label\n1,a\n2,b\n", target="Label").target == ["Label"]
    assert (
        refusal(CLEAN, target="lable") == "dataset.target: there is no column 'lable'. Did you mean 'label'?"
    )


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1,2.5,a\n3,4.5,b\n", ["c1", "c2", "c3"]),
        ("ham,see you soon\nspam,win a prize\nham,on my way\n", ["c1", "c2"]),
        ("label,text\nspam,win a prize\nham,on my way\n", ["label", "text"]),
        ("0,1,2\n5.5,1,3\n6.5,2,4\n", ["0", "1", "2"]),
        ("country,2019,2020,2021\nChad,5,1,3\nPeru,6,2,4\n", ["country", "2019", "2020", "2021"]),
        ("#,name\n1,a\n2,b\n", ["#", "name"]),
        ("size\n1\n2\n", ["size"]),
    ],
)
def test_whether_there_is_a_header(read, content, names):
    assert list(read(content).types) == names


def test_columns_name_a_file_without_a_header_and_replace_one(read, refusal):
    clean, names = read(CLEAN).frame, HEADER.split(",")
    for content in (BODY, CLEAN, f"a,b,c\n{BODY}"):
        assert_frame_equal(read(content, columns=names).frame, clean)
    assert "dataset.columns: it names 2 columns, but rows.csv has 3" in refusal(BODY, columns=names[:2])


def test_the_reading_keys_override_the_guesses(read):
    dataset = read("a b\nx~y\n1~%2~3%\n", separator="~", quote="%", skip_rows=1, header=False)
    assert dataset.frame.to_numpy().tolist() == [["x", "y"], ["1", "2~3"]]
    assert list(read("x\nŁódź\n".encode("cp1250"), encoding="cp1250").frame["x"]) == ["Łódź"]


def test_an_unnamed_index_is_an_id(read):
    dataset = read(read(CLEAN).frame.to_csv())
    assert dataset.types["c1"] == "id"
    assert dataset.inputs == ["city", "size", "label"]


def test_a_long_file_is_read_on_threads_as_a_short_one_is(read, refusal, monkeypatch):
    monkeypatch.setattr(quotes, "BYTES_PER_PIECE", 100_001)
    header, rows, times = "a,b,c\n", '1.5 ,Yes,"x, y"\n,yes,Z\n3,yes,z1\n4,no,Z1\n', FEWEST_ROWS // 4
    short, threads = read(header + rows * 2), threading.active_count()
    long = read(header + rows * times)
    assert threading.active_count() == threads
    assert_frame_equal(long.frame[-8:].reset_index(drop=True), short.frame)
    assert long.notes[1:] == short.notes[1:]
    assert long.files[0]["sha256"] == hashlib.sha256(Path(long.files[0]["path"]).read_bytes()).hexdigest()
    assert f"rows.csv:{4 * times + 2}: a cell opens with" in refusal(header + rows * times + '5,no,"x, ')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_encoding_and_line_end_gives_the_same_cells(read, encoding, end):
    content = f'Survey\n{CLEAN}"Den\nHaag",5,no\n'.replace("\n", end).encode(encoding)
    assert list(read(content).frame["city"]) == ["Zürich", "São Paulo", "Paris", "Zürich", "Den\nHaag"]


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "UTF-8"), ("cp1252", "Windows-1252")])
@pytest.mark.parametrize("rows", [1, 300])
def test_a_file_that_is_dense_with_symbols_keeps_its_encoding(read, encoding, name, rows):
    dataset = read(("price,y\n" + "21€,a\n" * rows).encode(encoding))
    assert list(dataset.frame["price"]) == [21] * rows
    assert name in dataset.notes[0]


@pytest.mark.parametrize(
    ("word", "encoding"), [("Москва", "cp1251"), ("北京市", "gbk"), ("東京、", "shift_jis")]
)
def test_another_script_is_not_taken_for_windows_1252(read, refusal, word, encoding):
    content = ("city,y\n" + f"{word},1\n" * 9).encode(encoding)
    assert "name its `encoding`" in refusal(content)
    assert read(content, encoding=encoding).frame["city"][0] == word


def test_no_byte_is_replaced_in_silence(refusal, caplog):
    assert "name its `encoding`" in refusal(CLEAN.encode() + b"Bern\x81\x8d\x00\xff,5,no\n")
    assert not caplog.records


def test_the_separator_is_found_below_a_very_long_line(read):
    assert read("title\n" + "x" * 400_000 + "\na;b\n" + "u;1\nv;2\n" * 50).frame.shape == (100, 2)


def test_control_characters_are_refused_though_they_are_valid_utf8(refusal):
    assert "binary" in refusal(bytes(range(9)) * 50)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_fault_below_cells_of_several_lines_is_placed_on_its_line(refusal, end):
    content = 'a,b,n\n"x\ny","x\n\ny",1\nx,,2\n"x\ny",y,inf\n'.replace("\n", end)
    assert "rows.csv:7: column 'n' has 'inf'" in refusal(content)


ROWS = 12
PHRASES = [
    "call me, when you land",
    'he said "no" again',
    "déjà vu; all over",
    "two\nlines of it",
    "a | b or c",
]


def cells(strategy):
    return st.lists(st.none() | strategy, min_size=ROWS - 2, max_size=ROWS - 2)


@st.composite
def tables(draw):
    """The first two rows settle what would be truly ambiguous: the decimal mark, and day or month first."""
    days = [24, 25, *draw(cells(st.integers(0, 5000)))]
    return pd.DataFrame(
        {
            "amount": [
                0.25,
                1234.5,
                *draw(cells(st.integers(-(10**8), 10**8).map(lambda cents: cents / 100))),
            ],
            "count": [1.0, 2.0, *draw(cells(st.integers(0, 99_999)))],
            "day": pd.Timestamp("2001-01-01") + pd.to_timedelta(days, unit="D"),
            "code": ["007", "7", *draw(cells(st.sampled_from(["007", "7", "80"])))],
            "town": ["Zürich", "None", *draw(cells(st.sampled_from(["Zürich", "None", "La Paz"])))],
            "note": [f"{draw(st.sampled_from(PHRASES))} {row} times" for row in range(ROWS)],
            "label": ["yes", "no"] * (ROWS // 2),
        }
    )[draw(st.permutations(["amount", "count", "day", "code", "town", "note", "label"]))]


def saved(table, draw):
    """The table in a random dialect and layout."""

    def any_of(*choices):
        return draw(st.sampled_from(choices))

    marks = str.maketrans(
        dict(zip(",.", any_of(("", "."), (",", "."), ("", ","), (".", ","), (" ", ",")), strict=True))
    )
    currency, missing, padding = any_of("{}", "${}", "{} €"), any_of("", "?", "NA"), any_of("", " ")
    date_format = any_of("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y")
    spell = {
        "amount": lambda value: currency.format(f"{value:,.2f}".translate(marks)),
        "count": lambda value: f"{value:,.0f}".translate(marks),
        "day": lambda value: value.strftime(date_format),
    }
    rows = [
        [
            padding + (missing if pd.isna(value) else spell.get(name, str)(value))
            for name, value in row.items()
        ]
        for row in table.to_dict("records")
    ]
    for row in rows[:1] if missing == "NA" else []:
        rows.append([missing if name == "count" else cell for name, cell in zip(table, row, strict=True)])
    rows.insert(draw(st.integers(0, ROWS)), any_of([], [""] * 7))
    margin = [""] * any_of(0, 2)
    titles = any_of([], [["Survey of 2024"], []], [["# exported"]])
    header = [list(table)]
    header += any_of(
        [],
        [[f"What is the {name}?" for name in table]],
        [[name.title() + " given" for name in table], [f'{{"ImportId":"{name}"}}' for name in table]],
        [[{"amount": "[EUR]", "count": "(items)"}.get(name, "") for name in table]],
    )
    if any_of(False, True):
        # As where two files were joined.
        rows[8:8] = header
    footer = any_of([], [["Source: our own survey"]], [["Notes:"], [], ["1 Counts are rounded."], ["---"]])
    if table.columns[0] == "note":
        # Under a column of sentences, only a rule shows that a note is no row of data.
        footer = footer and [["---"], *footer]
    stream = io.StringIO()
    writer = csv.writer(
        stream,
        delimiter=any_of(*",;\t|"),
        quoting=any_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        lineterminator=any_of("\n", "\r\n"),
    )
    writer.writerows([*titles, *(row + margin for row in [*header, *rows]), *footer])
    return stream.getvalue().encode(any_of("utf-8", "utf-8-sig", "utf-16"))


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(tables(), st.data())
def test_any_dialect_and_layout_gives_the_same_dataset(read, table, data):
    dataset = read(saved(table, data.draw), target=data.draw(st.sampled_from([[], ["label"]])))
    kinds = {"amount": "number", "count": "number", "day": "date", "note": "text"}
    assert len(dataset.frame) in (ROWS, ROWS + 1)
    assert dataset.types == kinds | dict.fromkeys(["code", "town", "label"], "category")
    dtypes = dict.fromkeys(["code", "town", "label"], "category") | {"count": float, "day": "datetime64[us]"}
    assert_frame_equal(dataset.frame[:ROWS], table.astype(dtypes), check_exact=True)


@pytest.mark.parametrize("cell", ["New York", "Route 66", "2024-01-31 10:00"])
def test_a_space_does_not_split_the_only_row_of_a_tab_separated_file(read, cell):
    frame = read(f"place\tx\ty\n{cell}\t1\t2\n", "one.tsv").frame
    assert list(frame) == ["place", "x", "y"]
    assert frame.loc[0, ["x", "y"]].tolist() == [1, 2]
    assert str(frame.loc[0, "place"]).startswith(cell)
