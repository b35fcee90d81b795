import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

MEASUREMENTS = [f"{number / 4}" for number in range(300)]


def column(*cells):
    """A file whose column `x` has these cells."""
    return "x\trow\n" + "".join(f"{cell}\t{row}\n" for row, cell in enumerate(cells))


def values(dataset, name="x"):
    return [None if value is pd.NaT or value != value else value for value in dataset.frame[name]]


def test_none_null_and_nan_are_levels_among_words(read):
    words = ["None", "NULL", "nan", "brick", "None"]
    assert values(read(column(*words))) == words
    assert values(read(column(*words), target="x")) == words


@pytest.mark.parametrize("mark", ["?", "NA", "N/A", "null", "-", "", "nan", "#DIV/0!"])
def test_marks_are_missing_among_numbers_and_dates(read, mark):
    assert values(read(column("1.5", mark, "2"))) == [1.5, None, 2]
    assert values(read(column("2021-03-04", mark))) == [pd.Timestamp("2021-03-04"), None]


def test_na_is_a_level_unless_the_numbers_of_the_file_use_it(read):
    regions = "region,size\nEU,1\nNA,2\n?,3\n,4\nAPAC,{}\n"
    assert values(read(regions.format(5), target="region"), "region") == ["EU", "NA", None, None, "APAC"]
    dataset = read(regions.format("NA"))
    assert values(dataset, "region") == ["EU", None, None, None, "APAC"]
    assert "NA is missing" in dataset.notes[0]


def test_na_stays_a_level_in_a_test_file_whose_numbers_use_it(read, write):
    dataset = read("region,size\nEU,1\nNA,2\n", test=write("test.csv", "region,size\nNA,NA\nEU,3\n"))
    assert values(dataset, "region") == ["EU", "NA", "NA", "EU"]


def test_six_question_marks_leave_a_number_column(read):
    dataset = read(column(*MEASUREMENTS, *"??????"))
    assert dataset.types["x"] == "number"
    assert dataset.frame["x"].isna().sum() == 6


def test_a_stray_word_is_reported_with_column_line_and_value(refusal):
    message = refusal(column(*MEASUREMENTS[:40], "twelve", *MEASUREMENTS[40:]))
    assert "rows.csv:42: column 'x' has 'twelve'" in message


def test_a_stray_word_is_found_far_into_a_file_and_under_long_cells(refusal):
    assert "rows.csv:30002:" in refusal(column(*MEASUREMENTS * 100, "twelve"))
    assert "rows.csv:7:" in refusal('x,y\n1,"a\nb"\n\n2,c\n3,d\ntwelve,e\n')


def test_a_frequent_word_among_measurements_is_reported_too(refusal, read):
    content = column(*MEASUREMENTS, *["unknown"] * 60)
    assert "'unknown', which is not a number (60 such rows)" in refusal(content)
    assert read(content, missing=["unknown"]).frame["x"].isna().sum() == 60


def test_a_short_scale_with_an_open_end_is_a_category_and_said_so(read):
    dataset = read(column(*["2", "3", "4", "5more"] * 10))
    assert dataset.types["x"] == "category"
    assert any("'5more'" in note for note in dataset.notes)


@pytest.mark.parametrize("cells", [[*MEASUREMENTS, "twelve"], ["03/04/2021", "05/06/2021"], ["1", "inf"]])
def test_faults_in_columns_that_are_not_used_stop_nothing(read, refusal, cells):
    assert refusal(column(*cells), used=["X"])
    assert values(read(column(*cells), ignore=["x"])) == cells
    assert values(read(column(*cells), used=["row"])) == cells


def test_codes_keep_their_spelling(read):
    assert values(read(column("02134", "2134", "90210"))) == ["02134", "2134", "90210"]
    assert values(read(column(*range(1, 9000), "02134")))[-1] == "02134"
    assert values(read(column("12345678901234567891", "5"))) == ["12345678901234567891", "5"]


def test_numbers_declared_as_categories_keep_their_spelling_and_sort_by_value(read):
    dataset = read(column("10", "9", "1.50", "100"), types={"x": "category"})
    assert list(dataset.frame["x"].cat.categories) == ["1.50", "9", "10", "100"]
    assert values(dataset) == ["10", "9", "1.50", "100"]
    assert dataset.declared == {"x"}


@pytest.mark.parametrize("labels", [["-1", "+1"], ["True", "False"], ["007", "8"], ["0.0", "1.0"]])
def test_classes_keep_their_spelling(read, labels):
    assert values(read(column(*labels * 2), target="x")) == labels * 2


def test_spellings_of_one_level_are_merged_and_said_so(read):
    dataset = read(column("Yes", "yes ", "YES", "yes", "no"), target="x")
    assert values(dataset) == ["yes"] * 4 + ["no"]
    assert any("is read as 'yes'" in note for note in dataset.notes)
    assert values(read(column("1", "1.0", "1", "0"), target="x")) == ["1", "1", "1", "0"]


def test_a_later_file_takes_the_training_spelling(read, write):
    test = write("test.csv", "X,Member\nYES,1\nYES,0\n")
    dataset = read("x,member\nyes,TRUE\nno,FALSE\n", test=test)
    assert values(dataset) == ["yes", "no", "yes", "yes"]
    assert values(dataset, "member") == ["TRUE", "FALSE", "TRUE", "FALSE"]


def test_case_is_data_in_letters_text_tokens_and_declared_columns(read):
    assert values(read(column("a", "A", "b"))) == ["a", "A", "b"]
    assert values(read(column("Yes", "yes"), types={"x": "category"})) == ["Yes", "yes"]
    assert values(read(column("It is so", "it is SO"))) == ["It is so", "it is SO"]
    tokens = ["The", "the", "?", "NA", '"', "7"]
    assert values(read(column(*tokens), sequence="row")) == tokens


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "-1,000,000", "7"], [1234.5, -1e6, 7]),
        (["1.234,5", "0,25", "1.000"], [1234.5, 0.25, 1000]),
        (["1 234,5", "12\xa0000"], [1234.5, 12000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$1,200.50", "-$3", "$-4", "($5.00)"], [1200.5, -3, -4, -5]),
        (["12,5 €", "3 EUR", "7 kr."], [12.5, 3, 7]),
        (["12.5%", "7 %", "-.5%"], [12.5, 7, -0.5]),
        (["−3", "4-", "1e-3", "+2.5E+2"], [-3, -4, 0.001, 250]),
    ],
)
def test_numbers_as_people_write_them(read, cells, expected):
    assert values(read(column(*cells), encoding="utf-8")) == expected


def test_a_mark_that_may_be_either_is_settled_by_the_file_or_asked_about(read, refusal):
    assert "Set `decimal`" in refusal("x;y\n1.234;a\n980;b\n")
    assert "Set `decimal`" in refusal("x;y\n1,234;a\n980;b\n")
    assert values(read("x;y\n1.234;a\n980;b\n", decimal=",")) == [1234, 980]
    assert values(read("x;y\n1.234;0,5\n980;2\n")) == [1234, 980]
    assert values(read("x;y\n1.234;0.5\n980;2\n")) == [1.234, 980]
    assert values(read("x,y\n1.234,a\n980,b\n")) == [1.234, 980]
    assert values(read('x,y\n"1,234",a\n980,b\n')) == [1234, 980]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%d %b %Y", "%d-%b-%y"),
        *("%B %d, %Y", "%A, %B %d, %Y", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%SZ", "%m/%d/%Y %I:%M %p"),
        *("%d.%m.%Y %H:%M", "%a, %d %b %Y %H:%M:%S +0000"),
    ],
)
def test_dates_as_people_write_them(read, spelling):
    dates = pd.to_datetime(["2021-03-04 15:30", "2020-09-25 09:05", "1999-12-01 00:00"])
    dates = dates if "%M" in spelling else dates.normalize()
    assert values(read(column(*dates.strftime(spelling)))) == list(dates)


def test_times_with_a_zone_are_given_in_utc(read):
    dataset = read(column("2021-03-04T12:00:00+02:00", "2021-03-04T12:00:00-05:00"))
    assert list(dataset.frame["x"].dt.hour) == [10, 17]


def test_an_unclear_day_and_month_ask_for_date_format(read, refusal):
    content = column("03/04/2021", "05/06/2021")
    assert "date_format" in refusal(content)
    assert values(read(content, date_format="%m/%d/%Y"))[0] == pd.Timestamp("2021-03-04")


def test_a_later_file_takes_the_order_of_the_training_dates(read, write):
    dataset = read(column("12/25/2021", "01/02/2021"), test=write("test.tsv", column("03/04/2021")))
    assert values(dataset)[-1] == pd.Timestamp("2021-03-04")


@pytest.mark.parametrize("cell", ["20210304", "44259", "1614816000", "1614816000000"])
def test_numbers_declared_as_dates(read, cell):
    assert values(read(column(cell, ""), types={"x": "date"})) == [pd.Timestamp("2021-03-04"), None]


def test_an_impossible_date_is_reported(refusal):
    assert ":3: column 'x' has '2021-02-30'" in refusal(column("2021-02-27", "2021-02-30"))


def test_lists_are_told_from_names_with_commas(read):
    tags = read(column("war,drama", "drama", "", "comedy, war", "drama,comedy"))
    assert values(tags) == [("war", "drama"), ("drama",), (), ("comedy", "war"), ("drama", "comedy")]
    assert values(read(column("1,2", "2,3,4", "4,1")))[0] == ("1", "2")
    assert values(read(column("['a', 'b']", "[]"))) == [("a", "b"), ()]
    assert values(read(column("a|b", "c"), types={"x": "list"})) == [("a", "b"), ("c",)]
    assert read(column("Lee, Ann", "Ray, Ann", "Lee, Bob", "Ray, Cy")).types["x"] == "category"


def test_prose_is_text_and_repeated_phrases_are_levels(read):
    assert read(column("call me when you land", "?", "free prize for you")).types["x"] == "text"
    assert read(column("这部电影非常好看", "我不喜欢这个故事的结尾")).types["x"] == "text"
    assert (
        read(column(*["less than one hour a day", "more than one hour a day"] * 5)).types["x"] == "category"
    )


def test_ordered_levels(read, refusal):
    types = {"x": ["low", "mid", "high"]}
    ordered = read(column("high", "?", "low"), types=types).frame["x"]
    assert ordered.cat.ordered
    assert list(ordered.cat.categories) == types["x"]
    assert list(ordered.cat.codes) == [2, -1, 0]
    assert ":3: column 'x' has 'top'" in refusal(column("low", "top"), types=types)


@pytest.mark.parametrize(
    ("cells", "task", "expected"),
    [
        (range(10), None, "category"),
        (range(11), None, "number"),
        (["0.5", "1"], None, "number"),
        (range(3), "regression", "number"),
        (range(30), "classification", "category"),
        (range(30), "clustering", "category"),
        (["a long class name", "another long class name"], None, "category"),
    ],
)
def test_the_type_of_the_target(read, cells, task, expected):
    assert read(column(*cells), target="x", task=task).types["x"] == expected


def test_measurements_are_no_classes(refusal):
    assert "dataset.task: 'x' has 300" in refusal(column(*MEASUREMENTS), target="x", task="classification")


def test_a_missing_mark_that_is_a_number_is_found_with_decimals_too(read):
    assert values(read(column("-999", "-999.0", "3"), missing=["-999"])) == [None, None, 3]


def test_numbered_classes_have_the_missing_marks_of_numbers(read):
    assert values(read(column("0", "null", "1", "-"), target="x")) == ["0", None, "1", None]


def test_several_targets(read, refusal):
    content = "x,tag_a,tag_b,size,cost\n1,0,1,2,5\n2,1,1,3,6\n"
    labels = read(content, target="tag_*")
    assert {name: labels.types[name] for name in labels.target} == {"tag_a": "category", "tag_b": "category"}
    outputs = read(content, target="size..cost", ignore=["TAG_A..tag_b"])
    assert_array_equal(outputs.frame[outputs.target], np.array([[2.0, 5], [3, 6]]), strict=True)
    assert outputs.inputs == ["x"]
    assert read("a*,ab\n1,2\n3,4\n", target="a*").target == ["a*"]
    assert "all numbers or all labels" in refusal("a,b\nx,1.5\ny,2.5\n", target=["a", "b"])
