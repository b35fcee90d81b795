import numpy as np
import pandas as pd
import pytest

from mlexp.estimators.one_rule import OneRule

# Quinlan's weather data, with the numbers that Witten and Frank use to explain 1R.
WEATHER = pd.DataFrame(
    {
        "outlook": list("ssorrrossrsoor"),
        "temperature": [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71],
        "humidity": [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91],
    }
)
PLAY = np.array([0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0])


def test_the_textbook_rules():
    model = OneRule().fit(WEATHER, PLAY)
    assert (model.column_, model.score(WEATHER, PLAY)) == ("outlook", 10 / 14)
    model = OneRule(min_bucket_size=3).fit(WEATHER, PLAY)
    assert (model.column_, model.cuts_.tolist()) == ("humidity", [82.5, 95.5])
    assert OneRule(["temperature"], min_bucket_size=3).fit(WEATHER, PLAY).cuts_.tolist() == [77.5]


def test_missing_is_a_value_and_unseen_gets_the_majority():
    rows = pd.DataFrame({"colour": ["red"] * 5 + [None] * 2})
    model = OneRule().fit(rows, [1] * 5 + [0] * 2)
    probabilities = model.predict_proba(pd.DataFrame({"colour": ["red", None, "blue"]}))
    assert probabilities[:, 1] == pytest.approx([1, 0, 5 / 7])


def test_a_column_that_names_the_rows_does_not_win():
    rows = WEATHER.assign(day=list("abcdefghijklmn"), empty=np.nan)[["day", "empty", "outlook"]]
    assert OneRule().fit(rows, PLAY).column_ == "outlook"


def test_weights_choose_the_class():
    rows = pd.DataFrame({"colour": ["red"] * 4})
    assert OneRule().fit(rows, [0, 0, 0, 1], sample_weight=[1, 1, 1, 5]).predict(rows).tolist() == [1] * 4


def test_dates_are_cut_and_may_come_back_as_text():
    rows = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=20)})
    model = OneRule().fit(rows, np.arange(20) >= 10)
    assert model.predict(pd.DataFrame({"day": ["2020-01-10", "2020-01-11"]})).tolist() == [False, True]


def test_the_published_error_on_adult(reference_data):
    reading = {"header": None, "na_values": "?", "skipinitialspace": True, "comment": "|"}
    train, test = (
        pd.read_csv(reference_data / "adult" / name, **reading).dropna()
        for name in ("adult.data.gz", "adult.test")
    )
    model = OneRule().fit(train.drop(columns=14), train[14])
    assert 1 - model.score(test, test[14].str.rstrip(".")) == pytest.approx(0.1954, abs=0.002)
