"""Published figures, and the promises made about findings, through the command line."""

import json

import pandas as pd
import pytest
import yaml
from sklearn.datasets import make_moons
from typer.testing import CliRunner

from mlexp.cli.app import app

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def run(tmp_path):
    def run(verb, dataset, model, evaluation, **more):
        config = tmp_path / "config.yaml"
        sections = {"dataset": dataset, "model": model, "evaluation": evaluation, **more}
        config.write_text(yaml.safe_dump(sections, sort_keys=False))
        options = ["--json", "--jobs", "1", "--runs-dir", str(tmp_path / "runs")]
        result = CliRunner().invoke(app, [verb, str(config), *options], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run


UNSCALED = {"all": {"type": "numeric", "scale": "none"}}
PLAIN = {"duplicates": "independent", "learning_curve": False}


def test_the_moons_example(run, tmp_path):
    X, y = make_moons(100, noise=0.352, random_state=1)
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y}).to_csv(tmp_path / "moons.csv", index=False)
    model = {"type": "svm", "kernel": {"grid": ["rbf", "linear"]}}
    evaluation = {"folds": 10, "repeats": 10, "metrics": ["roc_auc"], **PLAIN}
    result = run("compare", {"path": "moons.csv", "target": "y"}, model, evaluation, features=UNSCALED)
    assert [one["scores"]["roc_auc"]["mean"] for one in result["candidates"]] == pytest.approx([0.94, 0.93])
    test = result["comparisons"][0]
    assert (test["t"], test["p"]) == pytest.approx((0.750, 0.455), abs=5e-4)
    assert (test["low"], test["high"]) == pytest.approx((-0.016445, 0.036445), abs=1e-6)


@pytest.mark.parametrize(
    ("verb", "how", "score"), [("compare", "grid", 0.960349), ("crossval", "tune", 0.946835)]
)
def test_the_best_of_a_grid_and_nested_tuning_on_iris(run, verb, how, score):
    model = {"type": "svm", "C": {how: [1, 10, 100]}, "gamma": {how: [0.01, 0.1]}}
    evaluation = {"folds": 4, "stratify": False, "tuning": {"folds": 4}, **PLAIN}
    result = run(verb, {"path": "sklearn:iris"}, model, evaluation, features=UNSCALED)
    assert result["candidates"][0]["scores"]["accuracy"]["mean"] == pytest.approx(score, abs=1e-6)
    assert (result["best_corrected"]["mean"] < score - 1e-6) == (how == "grid")


def test_a_sound_model_of_clean_data_raises_no_finding(run):
    assert run("crossval", {"path": "sklearn:breast_cancer"}, "logistic_regression", {})["findings"] == []


def test_six_data_sets_against_four_models_is_one_command(run, reference_data):
    names = ["iris", "labor", "vote", "glass", "diabetes", "ionosphere"]
    dataset = {"path": {"grid": [str(reference_data / "weka" / f"{name}.arff") for name in names]}}
    models = ["naive_bayes", "knn", "decision_tree", "logistic_regression"]
    result = run("compare", dataset, {"grid": models}, {"folds": 2, "learning_curve": False})
    assert len(result["datasets"]) == result["ranks"]["datasets"] == 6
    assert sum(result["ranks"]["mean"][model] for model in models) == pytest.approx(1 + 2 + 3 + 4)
