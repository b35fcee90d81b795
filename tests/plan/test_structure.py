"""Rows that depend on each other are found from the data, and sound data is left alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold

from tests.tables import config_for, study_of


@pytest.fixture
def random():
    return np.random.default_rng(0)


def planned(frame, dataset=None, features=None, **evaluation):
    sections = {"features": features} if features else {}
    return study_of(
        config_for(
            frame, "y", dataset=dataset or {}, model="decision_tree", evaluation=evaluation, **sections
        )
    )


def codes(study):
    return {finding.code: finding.columns for finding in study.diagnosis.findings}


def share_leaked(study, units):
    """Of the held-out rows, the share whose unit is also among the training rows."""
    units = np.asarray(units)
    leaked = [np.isin(units[one.held_out], units[one.train]) for one in study.split_plan.splits]
    return np.concatenate(leaked).mean()


def assert_left_alone(study):
    assert study.split_plan.summary == {"name": "kfold", "group": None, "time": None}
    assert study.problem.truth.units is None
    assert not study.problem.left_out


def noise(random, rows, columns=4):
    return pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")


def clustered(random, count, size, spread, columns=6, numeric=False):
    """`count` units of `size` shuffled rows round a centre, with a random target each; and the units."""
    units = random.permutation(np.arange(count).repeat(size))
    centres = noise(random, count, columns).iloc[units].reset_index(drop=True)
    frame = centres + spread * noise(random, len(units), columns)
    targets = random.normal(size=count) if numeric else random.permutation(np.resize(["a", "b"], count))
    return frame.assign(y=targets[units]), units


@pytest.mark.parametrize(
    ("count", "size", "spread", "columns"),
    [(150, 3, 1e-3, 8), (40, 2, 1e-4, 3), (30, 10, 0.01, 5), (300, 2, 0.1, 60), (1500, 3, 0.02, 12)],
)
@pytest.mark.parametrize("numeric", [False, True])
def test_near_copies_stay_on_one_side(random, count, size, spread, columns, numeric):
    frame, units = clustered(random, count, size, spread, columns, numeric)
    study = planned(frame.assign(x0=frame["x0"] * 1e6))
    assert "duplicate-rows" in codes(study)
    assert share_leaked(study, units) < 0.02


def test_a_few_near_copies_among_sound_rows(random):
    frame = noise(random, 900).assign(y=random.choice(["a", "b"], 900), kind=random.choice(list("pq"), 900))
    frame = pd.concat([frame, frame[:100].assign(x0=frame["x0"][:100].round(3))])
    assert share_leaked(planned(frame), frame.index) == 0


@pytest.mark.parametrize(
    ("alphabet", "space"),
    [("abcdefghij", " "), ("абвгдежзик", " "), ("".join(map(chr, range(0x4E00, 0x4F00))), "")],
)
def test_reposts_stay_on_one_side(random, alphabet, space):
    def text():
        return space.join("".join(random.choice(list(alphabet), 4)) for _ in range(12))

    rows = []
    for unit in range(100):
        original, label = text(), random.choice(["a", "b"])
        reposts = [f"RT @user{random.integers(9999)}: {original}", f"{original.upper()}!! #news"]
        rows += [(one, label, unit) for one in [original, *reposts]]
    frame = pd.DataFrame(rows, columns=["text", "y", "unit"])
    assert share_leaked(planned(frame[["text", "y"]]), frame["unit"]) < 0.02


@pytest.mark.parametrize(
    "settings",
    [
        {"dataset": {"ignore": ["source"]}},
        {"dataset": {"group": "source"}},
        {"dataset": {"weight": "source"}},
        {"features": {"numbers": {"type": "numeric", "columns": "x*"}}},
    ],
)
def test_only_what_a_model_sees_tells_rows_apart(random, settings):
    frame, units = clustered(random, 100, 2, spread=0)
    study = planned(frame.assign(source=random.integers(1, 20, 200)), **settings)
    assert share_leaked(study, units) == 0


@pytest.mark.parametrize("columns", [1, 2, 10])
@pytest.mark.parametrize("rows", [60, 1500])
def test_a_smooth_target_has_no_near_copies(random, rows, columns):
    frame = noise(random, rows, columns)
    assert_left_alone(planned(frame.assign(y=np.sin(3 * frame["x0"]))))


def test_tight_classes_are_no_near_copies(random):
    frame, units = clustered(random, 20, 10, spread=0.01)
    assert_left_alone(planned(frame.assign(y=[f"class {unit}" for unit in units])))


@pytest.mark.parametrize(("count", "size"), [(12, 30), (50, 8), (200, 2)])
@pytest.mark.parametrize("spell", [lambda unit: f"Пациент{unit}", lambda unit: 1000 + 7 * unit])
@pytest.mark.parametrize("numeric", [False, True])
def test_units_that_share_their_target_become_the_group(random, count, size, spell, numeric):
    frame, units = clustered(random, count, size, spread=0.7, numeric=numeric)
    study = planned(frame.assign(кто=[spell(unit) for unit in units]))
    assert codes(study)["grouped-rows"] == ["кто"]
    assert study.split_plan.summary["group"] == "кто"
    assert "кто" not in study.candidates[0].blueprints[0].columns
    assert share_leaked(study, units) == 0


def test_units_with_noisy_labels_or_numbered_by_class_or_ignored(random):
    frame, units = clustered(random, 60, 8, spread=0.7)
    frame["who"] = units + 100 * (frame["y"] == "a")
    assert share_leaked(planned(frame), units) == 0
    assert share_leaked(planned(frame, {"ignore": ["who"]}), units) == 0
    noisy = frame.assign(who=units, y=frame["y"].mask(random.random(480) < 0.1, "a"))
    assert share_leaked(planned(noisy), units) == 0


def test_queries_are_groups_whatever_their_labels(tmp_path, random):
    lines = [f"{random.integers(2)} qid:{row // 5} 1:{random.random():.4f}" for row in range(100)]
    (tmp_path / "ranks.svm").write_text("\n".join(lines))
    config = {"dataset": {"path": str(tmp_path / "ranks.svm")}, "model": "knn"}
    study = study_of(config)
    assert share_leaked(study, np.arange(100) // 5) == 0
    plain = study_of(config | {"evaluation": {"duplicates": "independent"}})
    assert plain.problem.truth.units is None
    assert codes(study) == codes(plain) == {"grouped-rows": ["qid"]}


def test_predictors_are_no_units(random):
    frame, level = noise(random, 900), random.integers(12, size=900)
    age, user = random.integers(18, 80, 900), random.integers(60, size=900)
    assert_left_alone(planned(frame.assign(age=age, y=age > 50)))
    assert_left_alone(planned(frame.assign(age=age, y=age + frame["x0"]).sort_values("age")))
    assert_left_alone(planned(frame.assign(job=[f"job{one}" for one in level], y=level % 3)))
    stars = random.normal(size=60)[user] / 2 + random.normal(size=900)
    assert_left_alone(planned(frame.assign(user=[f"u{one}" for one in user], y=stars)))


def test_the_config_undoes_grouping(random):
    frame, units = clustered(random, 50, 8, spread=1)
    frame["who"] = [f"S{unit}" for unit in units]
    assert_left_alone(planned(frame, {"group": "none"}))
    study = planned(frame, scheme="kfold", duplicates="independent")
    expected = StratifiedKFold(10, shuffle=True, random_state=0).split(frame, frame["y"])
    assert [list(one.held_out) for one in study.split_plan.splits] == [list(test) for _, test in expected]
    assert "grouped-rows" in codes(study)


def drifting(random, rows=300, regular=True):
    days = np.arange(rows) if regular else np.sort(random.uniform(0, 900, rows)).round(3)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")
    return noise(random, rows).assign(Datum=dates, y=random.normal(size=rows).cumsum())


@pytest.mark.parametrize("regular", [True, False])
@pytest.mark.parametrize("order", ["rising", "falling", "shuffled"])
@pytest.mark.parametrize("rows", [150, 1000])
def test_a_date_along_which_the_target_drifts_becomes_the_time(random, regular, order, rows):
    frame = drifting(random, rows, regular)
    frame = {"rising": frame, "falling": frame[::-1], "shuffled": frame.sample(frac=1, random_state=0)}[order]
    study = planned(frame)
    assert codes(study) == {"time-order": ["Datum"]}
    dates = frame["Datum"].to_numpy()
    assert all(dates[one.train].max() < dates[one.held_out].min() for one in study.split_plan.splits)


def test_a_number_that_counts_days_becomes_the_time(random):
    frame = drifting(random).assign(Datum=random.integers(1, 60, 300).cumsum())
    assert planned(frame).split_plan.summary["time"] == "Datum"


def test_shops_that_drift_are_forecast_and_not_grouped(random):
    shops = [drifting(random, 80).assign(shop=f"s{shop}") for shop in range(25)]
    frame = pd.concat(one.assign(y=one["y"] + 20 * random.normal()) for one in shops)
    assert planned(frame).split_plan.summary == {"name": "time_series", "group": None, "time": "Datum"}


def test_the_config_undoes_time_order(random):
    frame = drifting(random)
    assert_left_alone(planned(frame, {"time": "none"}))
    shuffled = planned(frame, scheme="kfold")
    assert_left_alone(shuffled)
    assert "time-order" in codes(shuffled)


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("rows", [200, 5000])
def test_a_date_of_birth_is_no_time(random, is_sorted, rows):
    age = random.uniform(18, 80, rows)
    born = (pd.Timestamp("2024-01-01") - pd.to_timedelta(365 * age, unit="D")).normalize()
    for y in (age.round(), age > 65, (age - 50) ** 2 + 100 * random.normal(size=rows)):
        frame = noise(random, rows).assign(born=born, y=y)
        study = planned(frame.sort_values("born") if is_sorted else frame)
        assert study.split_plan.summary == {"name": "kfold", "group": None, "time": None}


def test_a_date_that_says_nothing_is_no_time(random):
    assert_left_alone(planned(drifting(random).assign(y=random.normal(size=300))))


@pytest.mark.parametrize(("rows", "classes"), [(60, "ab"), (2000, "abcde")])
def test_a_serial_number_in_a_sorted_file_is_left_out(random, rows, classes):
    frame = noise(random, rows).assign(y=np.sort(random.choice(list(classes), rows)))
    frame["番号"] = random.integers(1, 500, rows).cumsum()
    assert list(planned(frame).problem.left_out) == ["番号"]


def test_a_column_filled_in_for_one_class_is_left_out(random):
    frame = noise(random, 300).assign(y=random.choice(["a", "b", "complaint"], 300))
    frame["reason"] = pd.Series(random.choice(["late", "rude"], 300)).where(frame["y"] == "complaint")
    frame["rash"] = pd.Series(["yes"] * 300).where((frame["y"] == "a") & (frame["x0"] > 0))
    assert list(planned(frame).problem.left_out) == ["reason"]
    assert not planned(frame, {"types": {"reason": "category"}}).problem.left_out


def test_near_copies_that_differ_in_a_category_stay_on_one_side(random):
    frame, units = clustered(random, count=100, size=3, spread=1e-3)
    assert share_leaked(planned(frame.assign(source=random.choice(list("pqr"), 300))), units) == 0


def test_short_reposts_with_a_changed_word_stay_on_one_side(random):
    vocabulary = np.array(["".join(random.choice(list("abcdefgh"), 6)) for _ in range(3000)])
    units = np.arange(100).repeat(3)
    words = random.choice(vocabulary, (100, 8))[units]
    words[np.arange(300), random.integers(8, size=300)] = random.choice(vocabulary, 300)
    frame = pd.DataFrame({"text": map(" ".join, words), "y": random.choice(["a", "b"], 100)[units]})
    assert share_leaked(planned(frame), units) < 0.02


def test_a_year_a_month_and_a_day_become_the_time(random):
    days = pd.date_range("2020-01-01", periods=500)
    frame = noise(random, 500).assign(den=days.day, rok=days.year, mesic=days.month)
    drifting = planned(frame.assign(y=random.normal(size=500).cumsum()))
    assert drifting.split_plan.summary["time"] == ["rok", "mesic", "den"]
    assert_left_alone(planned(frame.assign(y=random.normal(size=500))))
