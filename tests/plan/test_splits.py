"""Splits and scores on the awkward data that trips other tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit, train_test_split

import mlexp
from mlexp import UserError
from mlexp.plan.splits import all_splits, one_split
from tests.tables import config_for, fits_of, houses, study_of

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def run(tmp_path):
    def compare(frame, target="y", model="logistic_regression", **sections):
        sections["evaluation"] = {"learning_curve": False, **sections.get("evaluation", {})}
        return mlexp.compare(
            config_for(frame, target, model=model, **sections), runs_dir=tmp_path, quiet=True
        )

    return compare


def noise(rows, columns=3, classes=("a", "b")):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=random.permutation(np.resize(classes, rows)))


def score(run, metric="accuracy"):
    return run.metrics["candidates"][0]["scores"][metric]["mean"]


def findings(run, code):
    return [finding for finding in run.metrics["findings"] if finding["code"] == code]


def splits_of(frame, target="y", dataset=None, splits=all_splits, **evaluation):
    config = config_for(frame, target, dataset=dataset or {}, model="ridge", evaluation=evaluation)
    return [(list(one.train), list(one.held_out)) for one in study_of(config, splits).split_plan.splits]


def as_lists(pairs):
    return [(list(train), list(held_out)) for train, held_out in pairs]


def test_schemes_are_scikit_learns():
    frame = noise(60).assign(site=np.arange(60) % 12, day=np.arange(60.0)[::-1] / 2, fold=np.arange(60) % 3)
    shuffled = {"shuffle": True, "random_state": 0}
    assert splits_of(frame) == as_lists(StratifiedKFold(10, **shuffled).split(frame, frame["y"]))
    assert splits_of(frame, "x0") == as_lists(KFold(10, **shuffled).split(frame))
    grouped = GroupKFold(4, **shuffled).split(frame, groups=frame["site"])
    assert splits_of(frame, "x0", {"group": "site"}, folds=4) == as_lists(grouped)
    held = train_test_split(np.arange(60), test_size=0.2, stratify=frame["y"], random_state=0)
    assert splits_of(frame, splits=one_split) == splits_of(frame, scheme="holdout") == as_lists([held])
    backwards = [(59 - past, 59 - coming) for past, coming in TimeSeriesSplit(3).split(frame)]
    assert splits_of(frame, dataset={"time": "day"}, scheme="time_series", folds=3) == as_lists(backwards)
    assert [held for _, held in splits_of(frame, fold_column="fold")] == [
        list(range(n, 60, 3)) for n in range(3)
    ]
    assert [held for _, held in splits_of(frame, scheme="leave_one_out")] == [[row] for row in range(60)]


@pytest.mark.parametrize("size", [1, 3])
def test_a_rare_class_is_named_and_scores_stay_aligned(run, size):
    frame = noise(90, classes=("b", "c"))
    frame.loc[: size - 1, "y"] = "a"
    frame["x0"] += 8 * (frame["y"] == "c")
    done = run(frame)
    assert "'a'" in findings(done, "rare-class")[0]["message"]
    own = done.predictions.query("candidate != 'baseline' and truth == 'c'")
    assert own["probability_c"].min() > 0.5


def test_six_rows(run):
    with pytest.raises(UserError, match=r"evaluation\.folds: 10 folds need"):
        run(noise(6), evaluation={"folds": 10})
    assert "There are only 6 rows, so there are 6 folds." in run(noise(6)).page.notes


def test_a_class_and_a_level_seen_only_in_the_test_file(run):
    test = noise(10).assign(level="new")
    test.loc[0, "y"] = "z"
    done = run(noise(60).assign(level=list("pq") * 30), dataset={"test": test})
    scored = done.predictions.query("part == 'test' and candidate != 'baseline'")
    assert len(scored) == 10
    right = scored["truth"].astype(str) == scored["prediction"].astype(str)
    assert done.metrics["candidates"][0]["test"]["accuracy"] == pytest.approx(right.mean())
    matrices = [table for name, table in done.tables.items() if "confusion" in name and "test" in name]
    assert "z" in list(matrices[0].iloc[:, 0])


def test_test_labels_spelled_otherwise(run):
    with pytest.raises(UserError, match="relabel"):
        run(noise(40), dataset={"test": noise(10, classes=("a.", "b."))})


def test_rows_without_a_target_change_nothing(run):
    frame = noise(60)
    extra = noise(20).assign(y=None, x0=lambda rows: rows["x0"] + 500)
    done = run(pd.concat([frame, extra]))
    assert done.metrics["candidates"] == run(frame).metrics["candidates"]
    assert any("20 rows have no target" in note for note in done.page.notes)


def test_a_model_without_probabilities(run):
    done = run(houses(), "band", "linear_svm", evaluation={"metrics": ["roc_auc", "log_loss"]})
    assert score(done, "roc_auc") > 0.9
    assert score(done, "log_loss") is None
    assert any("log_loss" in note and "probabilities" in note for note in done.page.notes)


def test_respelled_labels_change_no_score(run):
    numbered, worded = (run(noise(80, classes=pair)) for pair in [(0, 1), ("no", "yes")])
    assert numbered.metrics["candidates"] == worded.metrics["candidates"]


@pytest.mark.parametrize(
    ("frame", "sections"),
    [
        (noise(100, 5000), {"steps": [{"type": "select_k_best", "k": 20}]}),
        (
            noise(200, classes=list("aaab")),
            {"steps": ["oversample"], "model": {"type": "knn", "n_neighbors": 1}},
        ),
        (noise(200).assign(key=[f"k{n // 2}" for n in range(200)]), {"features": "target_encoding"}),
        (noise(200).sort_values("y").assign(number=range(200)), {"model": "decision_tree"}),
        (noise(200).assign(copy=lambda rows: rows["y"].map({"a": 7, "b": 3})), {"model": "decision_tree"}),
        (pd.concat([noise(100)] * 3), {"model": {"type": "knn", "n_neighbors": 1}}),
    ],
    ids=["selection", "oversampling", "target encoding", "row number", "copy of the target", "twins"],
)
def test_random_labels_score_at_chance(run, frame, sections):
    done = run(frame, evaluation={"metrics": ["balanced_accuracy"], "folds": 5}, **sections)
    assert score(done, "balanced_accuracy") < 0.62
    assert findings(done, "no-better-than-baseline")


def test_twins_by_chance_split_plainly():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.choice(list("pqr"), 500) for name in ("u", "v", "y")})
    assert splits_of(frame) == splits_of(frame, duplicates="independent")
    assert splits_of(frame) != splits_of(frame, duplicates="together", folds=5)


def test_no_group_straddles_an_outer_or_inner_split():
    frame = noise(120).assign(site=np.arange(120) % 20)
    design = study_of(config_for(frame, "y", dataset={"group": "site"}, model="ridge")).split_plan
    for outer in design.splits:
        crossfit = [(outer.train[a], outer.train[b]) for a, b in design.splitter.partition(outer.train)]
        inner = [(one.train, one.held_out) for one in design.splitter.inner(outer, 5)]
        assert len(inner) == len(crossfit) == 5
        for train, held_out in [(outer.train, outer.held_out), *inner, *crossfit]:
            assert not set(train % 20) & set(held_out % 20)
            assert set(train) <= set(outer.train)


def test_target_encoding_and_forward_selection_learn_nothing_from_a_rows_own_group(run):
    site = np.arange(400) % 40
    frame = noise(400, 1).assign(
        site=site, street=[f"s{one}" for one in site], y=np.where(site % 2, "a", "b")
    )
    frame["x0"] = frame["x0"] + 3 * (frame["y"] == "a")
    sections = {"dataset": {"group": "site"}, "evaluation": {"folds": 2}}
    numbers = {"type": "numeric", "columns": "x0"}
    # A street gives its rows' class away, but only within its own group.
    encoded = {"numbers": numbers, "street": {"type": "target_encoding", "columns": "street"}}
    assert (
        score(run(frame, model={"type": "decision_tree", "max_depth": 1}, features=encoded, **sections)) > 0.9
    )

    raw = {"numbers": numbers, "street": {"type": "numeric", "columns": "street"}}
    frame["street"] = np.random.default_rng(0).permutation(40)[site]
    steps = [{"type": "forward_selection", "estimator": "knn", "n_features_to_select": 1}]
    assert score(run(frame, features=raw, steps=steps, **sections)) > 0.9


def test_learning_curve_subsets_of_a_sorted_file_are_stratified():
    design = study_of(
        config_for(noise(300, classes=list("aab")).sort_values("y"), "y", model="ridge")
    ).split_plan
    subset = design.splitter.smaller(design.splits[0], 0.1).train
    assert (len(subset), sum(subset >= 200)) == (27, 9)
    assert subset[subset < 200].max() > 100


@pytest.mark.parametrize(
    "model", ["logistic_regression", "naive_bayes", {"type": "gradient_boosting", "max_iter": 3}]
)
def test_a_column_that_is_empty_in_one_training_set(model):
    frame = noise(60).assign(number=[1.5] + [None] * 59, level=["p"] + [None] * 59)
    assert fits_of(study_of(config_for(frame, "y", model=model))).candidates[0].error is None


def test_ordered_classes_keep_their_own_scores(run):
    levels, frame = ["low", "mid", "high"], noise(150)
    frame["y"] = np.array(levels)[np.digitize(frame["x0"], [-0.5, 0.5])]
    done = run(
        frame, dataset={"types": {"y": levels}}, evaluation={"metrics": ["log_loss"], "scheme": "holdout"}
    )
    own = done.predictions.query("candidate != 'baseline'")
    expected = log_loss(own["truth"].astype(str), own[[f"probability_{name}" for name in sorted(levels)]])
    assert score(done, "log_loss") == pytest.approx(expected)
    assert expected < 0.5


@pytest.mark.parametrize("model", ["logistic_regression", "gradient_boosting", "lda", "random_forest"])
def test_a_category_with_very_many_levels_is_never_dense(model):
    frame = noise(20_000).assign(key=[f"k{row % 5000}" for row in range(20_000)])
    study = study_of(config_for(frame, "y", model=model))
    features = (
        study.candidates[0].blueprints[0].pipeline[:-1].fit_transform(frame, study.problem.truth.values)
    )
    assert features.size <= 4 * len(frame)  # of a sparse matrix, its stored values


def test_a_users_metric_that_breaks_is_missing(run, tmp_path, monkeypatch):
    (tmp_path / "percent.py").write_text(
        "def error(truth, said):\n    return abs((said - truth) / truth).mean()\n"
    )
    monkeypatch.chdir(tmp_path)
    frame = noise(40).assign(y=[0.0, 0.0, 0.0, 1.5] * 10)
    evaluation = {"metrics": ["rmse", "percent.error"], "folds": 2}
    done = run(frame, model="ridge", evaluation=evaluation)
    assert score(done, "percent.error") is None
    assert score(done, "rmse") > 0


def test_rows_with_a_time_are_not_shuffled_unless_asked():
    frame, timed = noise(60).assign(day=np.arange(60.0) / 2), {"time": "day"}
    assert all(max(train) < min(held_out) for train, held_out in splits_of(frame, dataset=timed))
    assert splits_of(frame, dataset=timed, scheme="kfold") == splits_of(frame)


def test_every_fold_holds_every_author_where_each_has_few_books():
    frame = noise(120).assign(book=np.arange(120) % 12, y=np.resize(list("abc"), 120))
    splits = splits_of(frame, dataset={"group": "book"})
    assert [set(frame["y"][held_out]) for _, held_out in splits] == [set("abc")] * 4


@pytest.mark.parametrize("model", ["svm", "linear_svm", "sgd"])
def test_a_huge_target_is_scaled_under_given_features_too(run, model):
    assert score(run(houses(), "price", model, features="numeric", evaluation={"folds": 2}), "r2") > 0.4


def test_a_glob_passes_over_columns_with_a_role():
    features = {"all": {"type": "numeric", "columns": "x*"}}
    config = config_for(noise(40), "x0", dataset={"ignore": ["x1", "y"]}, features=features, model="ridge")
    assert study_of(config).candidates[0].blueprints[0].columns == ["x2"]


def test_tuned_values_that_fail_are_named_and_never_scored():
    def fit(*sizes):
        config = config_for(noise(40), "y", model={"type": "knn", "n_neighbors": {"tune": list(sizes)}})
        return fits_of(study_of(config | {"evaluation": {"scheme": "holdout"}})).candidates[0].fits[0]

    assert fit(30, 3).tuned == {"model.n_neighbors": 3}
    assert "passed over" in fit(30, 3).warnings[0]
    with pytest.raises(UserError, match="inner training set of the tuning has only 25 rows"):
        fit(30, 31)
