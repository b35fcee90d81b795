"""What a comparison does by default with skewed classes, hidden labels and extreme numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

import mlexp
from mlexp.errors import UserError
from mlexp.estimators.temperature import best_temperature
from mlexp.results.result import rank
from mlexp.views import curves
from tests.tables import config_for, fits_of, study_of
from tests.views.winners import shown, winner_of


def rows_with(labels):
    random = np.random.default_rng(0)
    codes = pd.factorize(np.asarray(labels))[0]
    return pd.DataFrame(
        {"a": codes + random.normal(0, 0.7, len(codes)), "b": random.normal(size=len(codes)), "y": labels}
    )


@pytest.mark.parametrize(
    ("sizes", "metric"),
    [((60, 40), "accuracy"), ((89, 11), "roc_auc"), ((40, 30, 30), "accuracy"), ((85, 8, 7), "f1_macro")],
)
def test_the_majority_cannot_win_the_default_metric(sizes, metric):
    rows = rows_with(np.repeat(list("pqr")[: len(sizes)], sizes))
    study = study_of({"dataset": {"path": rows, "target": "y"}})
    assert study.metrics[0].name == metric
    assert "accuracy" in [one.name for one in study.metrics]


@pytest.mark.parametrize("classes", ["pq", "pqr"])
def test_a_winner_with_decision_scores_is_saved_with_probabilities(classes, tmp_path):
    rows = rows_with(list(classes) * 50)
    config = {
        "dataset": {"path": rows, "target": "y"},
        "model": {"grid": ["linear_svm", "ridge"]},
        "evaluation": {"folds": 3, "learning_curve": False},
    }
    predicted = mlexp.compare(config, runs_dir=tmp_path, jobs=1).predict(rows)
    probabilities = predicted[[f"probability_{name}" for name in classes]].to_numpy()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert [classes[best] for best in probabilities.argmax(axis=1)] == predicted["prediction"].tolist()
    assert log_loss(rows["y"], probabilities) < 0.9 * np.log(len(classes))


def test_the_temperature_that_made_the_labels_is_found():
    random = np.random.default_rng(0)
    scores = random.normal(0, 4, size=(3000, 3))
    labels = random.random(scores.shape) < expit(scores / 2.5)
    assert best_temperature(scores, labels, np.ones(3000)) == pytest.approx(2.5, rel=0.05)


def test_a_richer_model_is_not_advised_when_one_has_just_lost():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(300, 3)), columns=["a", "b", "y"]).eval("y = y + 0.5 * a")
    evaluation = {"folds": 3, "learning_curve": True}
    alone, compared = (
        shown(curves, winner_of(rows, "y", model, evaluation=evaluation))["high-bias"].message
        for model in ("ridge", {"grid": ["ridge", "decision_tree"]})
    )
    assert "richer model" in alone
    assert "richer model" not in compared and "decision_tree fitted the training rows" in compared


@pytest.mark.parametrize("labels", [["p", "q"] * 30, [0, 1] * 30, np.linspace(0.5, 9, 60)])
def test_test_labels_that_are_all_minus_one_are_hidden(labels, tmp_path):
    rows = rows_with(labels)
    rows.to_csv(tmp_path / "train.csv", index=False)
    (rows[["a", "b"]][:9] + 0.1).assign(y=-1).to_csv(tmp_path / "test.csv", index=False)
    paths = {"path": str(tmp_path / "train.csv"), "test": str(tmp_path / "test.csv")}
    study = study_of({"dataset": {**paths, "target": "y"}})
    assert study.problem.truth.known.tolist() == [True] * 60 + [False] * 9
    assert any("hidden" in note for note in study.notes)


@pytest.mark.parametrize("column", ["a", "y"])
def test_huge_numbers_are_refused_before_any_fit(column):
    rows = rows_with(np.linspace(0.5, 9, 60))
    rows[column] *= 1e200
    with pytest.raises(UserError, match=f"column '{column}' has the value .*too large"):
        study_of({"dataset": {"path": rows, "target": "y"}})


@pytest.mark.parametrize("has_classes", [True, False])
def test_the_few_columns_that_matter_are_found_among_many(has_classes):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 300))).add_prefix("x")
    signal = 1000 * (frame["x0"] + frame["x1"])
    frame["y"] = np.where(signal > 0, "high", "low") if has_classes else signal
    result = rank(fits_of(study_of(config_for(frame, "y", evaluation={"folds": 3}))))
    names = [ranked.name for ranked in result.ranking]
    assert names.index("lasso") < names.index("logistic_regression" if has_classes else "ridge")
    assert result.favours_first(result.against_baseline)
