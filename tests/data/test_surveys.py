"""Exports of surveys: answers on scales, codes among words, and questions as headers."""

import pandas as pd
import pytest

from mlexp.data.files import expand
from mlexp.data.load import load_like
from mlexp.data.names import find_column, match_columns
from mlexp.errors import UserError

AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
QUESTIONS = ["Overall, how satisfied are you?", "Rate it [Price]", "Rate it [Service]", "Average grade"]


def answers(*cells):
    return "x\tage\n" + "".join(f"{cell}\t{20 + row % 9}\n" for row, cell in enumerate(cells))


def values(dataset):
    return [None if pd.isna(value) else value for value in dataset.frame["x"]]


@pytest.mark.parametrize(
    "scale",
    [
        AGREEMENT,
        ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Somewhat satisfied", "Very satisfied"],
        ["Not at all important", "Not very important", "Slightly important", "Very important"],
        ["disagree strongly", "disagree slightly", "agree slightly", "agree strongly"],
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["3 - Disagree", "2 - Neutral", "1 - Agree"],
    ],
)
def test_answers_on_a_scale_are_put_in_order(read, scale):
    dataset = read(answers(*sorted(scale) * 3))
    assert dataset.types["x"] == "ordered"
    assert list(dataset.frame["x"].cat.categories) == scale


@pytest.mark.parametrize(
    "words",
    [
        ["Agree", "Disagree"],
        ["Fair", "Good", "Very Good", "Premium"],
        ["Agree", "Never", "Excellent"],
        ["Fairly easy", "Quite easy", "Difficult", "Very easy"],
    ],
)
def test_other_words_stay_a_category(read, words):
    assert read(answers(*words * 3)).types["x"] == "category"


def test_spellings_are_merged_and_what_is_no_answer_is_missing(read):
    content = answers(*AGREEMENT * 3, "AGREE", "-99", "n/a", "Don’t know", "Prefer not to say")
    dataset = read(content, target="x")
    assert values(dataset) == [*AGREEMENT * 3, "Agree", None, None, None, None]
    assert any("'Strongly disagree' to 'Strongly agree' in 'x'" in note for note in dataset.notes)
    assert "Don’t know" in values(read(content, types={"x": "category"}))


def test_new_rows_may_have_answers_that_no_training_row_has(read, write):
    layout = read(answers(*AGREEMENT[1:] * 3)).layout
    new = load_like(write("new.csv", answers("agree", "Strongly disagree", "-99")), layout, ["x"])
    assert values(new) == ["Agree", "Strongly disagree", None]


def test_where_follows_the_order_of_a_scale(read, refusal):
    content = answers(*AGREEMENT * 3)
    assert set(values(read(content, where={"x": {"min": "agree"}}))) == {"Agree", "Strongly agree"}
    assert "is not a value" in refusal(content, where={"x": {"min": "Maybe"}})


def test_a_negative_code_among_words_is_no_class(read, write):
    content = answers(*["Yes", "No"] * 5, "-99")
    dataset = read(content, target="x")
    assert list(dataset.frame["x"].cat.categories) == ["No", "Yes"]
    assert [finding.code for finding in dataset.findings] == ["missing-code"]
    assert values(load_like(write("new.csv", answers("No", "-99")), dataset.layout, ["x"])) == ["No", None]
    assert "-99" in values(read(content, missing=[]))
    assert "-9" in values(read(answers(*["UTC", "-9", "-5"] * 3)))


def test_na_in_lower_case_is_missing_where_the_numbers_use_it(read):
    assert values(read("x,age\nLaw,20\nn/a,n/a\nN/A,22\nArts,23\n")) == ["Law", None, None, "Arts"]


def test_long_options_of_one_question_are_a_list(read):
    options = ["To get a better job", "To meet new people here", "Because my parents wanted it"]
    cells = [", ".join(options[start:end]) for start in range(3) for end in range(start + 1, 4)]
    dataset = read(answers(*cells * 3))
    assert set(dataset.frame["x"].explode()) == set(options)


def test_the_message_on_words_among_numbers_has_the_option_to_paste(refusal):
    content = answers(*range(100), "twenty", "21 years", "none given")
    message = refusal(content, missing=["none given"])
    assert """--set "dataset.missing=['none given', 'twenty', '21 years']".""" in message
    assert "--set" not in refusal(answers(*range(100), "$(a command)"))


@pytest.mark.parametrize("word", ["satisfied", "satisfaction", "Overall,"])
def test_one_word_of_a_question_suggests_the_question(word):
    with pytest.raises(UserError, match="Did you mean 'Overall, how satisfied are you"):
        find_column(word, QUESTIONS)


def test_brackets_in_a_pattern_are_first_taken_as_written():
    assert match_columns("*[Price]", [*QUESTIONS, "age"]) == ["Rate it [Price]"]
    assert match_columns("q[12]", ["q1", "q2", "q3"]) == ["q1", "q2"]


def test_a_file_name_that_was_split_at_a_space_is_suggested(write, tmp_path):
    write("Student survey (responses).csv", "x\n1\n")
    with pytest.raises(UserError, match="Put quotes around"):
        expand(tmp_path / "Student", ())
