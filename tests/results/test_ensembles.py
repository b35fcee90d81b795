"""The ensemble: its weights never see the rows that score them, and it is stored and saved like any model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import mlexp
from mlexp.errors import UserError
from mlexp.report.terminal import Screen
from mlexp.results.alternatives import to_save
from mlexp.results.ensembles import Combination
from mlexp.results.result import rank
from mlexp.runs.folder import RunFolder
from mlexp.runs.refit import refit
from mlexp.stats.ensemble_selection import greedy_weights
from tests.tables import config_for, fits_of, study_of

pytestmark = pytest.mark.usefixtures("undrawn")
TREES = {"type": "lightgbm", "n_estimators": 30, "num_leaves": 6}
MODELS = {"grid": ["ridge", TREES, "ensemble"]}


def table(rows=300):
    """A line plus a step, so that a linear model and trees each get a part right."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 6))).add_prefix("x")
    signal = frame.sum(axis=1) + 3 * (frame["x0"].abs() > 0.7) + random.normal(0, 0.3, rows)
    return frame.assign(price=signal, band=np.where(signal > 1.5, "dear", "cheap"))


def run_of(tmp_path, target="price", frame=None, model=MODELS, dataset=None, explain=(), **evaluation):
    frame = table() if frame is None else frame
    config = config_for(frame, target, model=model, dataset=dataset or {}, explain=list(explain))
    config["evaluation"] = {"folds": 3, **evaluation}
    return mlexp.compare(config, runs_dir=tmp_path, cache=False, quiet=True, jobs=1)


def test_greedy_selection_finds_the_weights_that_cancel_two_errors():
    error = np.random.default_rng(0).normal(size=100)
    residuals = np.array([error, -3 * error, error + 5])
    assert greedy_weights(residuals, np.square, np.ones(100), 1, 0).tolist() == [0.75, 0.25, 0]


def predictions_with_changed_targets(evaluation, changed, dataset=None):
    """The ensemble's held-out predictions before and after some targets change. The members' stay."""
    frame = table().assign(day=pd.date_range("2020-01-01", periods=300))
    dataset = dataset or {"time": "none"}
    study = study_of(config_for(frame, "price", model=MODELS, evaluation=evaluation, dataset=dataset))
    fits = {one: own.fits for one, own in zip(study.candidates, fits_of(study).candidates, strict=True)}
    values = study.problem.truth.values.copy()
    values[changed(study.split_plan.splits)] *= -20
    other = replace(study, problem=replace(study.problem, truth=replace(study.problem.truth, values=values)))
    return [
        [fit.held_out.values for fit in Combination.of(study.candidates[-1], one, fits).on_splits()]
        for one in (study, other)
    ]


@pytest.mark.parametrize("evaluation", [{"folds": 3}, {"folds": 3, "repeats": 2}])
def test_a_splits_own_targets_do_not_reach_its_weights(evaluation):
    before, after = predictions_with_changed_targets(evaluation, lambda splits: splits[0].held_out)
    np.testing.assert_array_equal(before[0], after[0])
    assert not np.array_equal(before[1], after[1])


def test_with_one_split_a_rows_own_target_does_not_reach_its_weights():
    (before,), (after,) = predictions_with_changed_targets({"scheme": "holdout"}, lambda s: s[0].held_out[:1])
    assert before[0] == after[0]
    assert not np.array_equal(before, after)


def test_in_time_order_only_earlier_splits_choose():
    evaluation = {"scheme": "time_series", "folds": 3}
    before, after = predictions_with_changed_targets(evaluation, lambda s: s[1].held_out, {"time": "day"})
    np.testing.assert_array_equal(before[0], after[0])
    np.testing.assert_array_equal(before[1], after[1])
    assert not np.array_equal(before[2], after[2])


@pytest.mark.parametrize("target", ["price", "band"])
def test_it_wins_and_its_saved_model_repeats_its_test_predictions(target, tmp_path):
    frame = table(700)
    metrics = ["rmse" if target == "price" else "log_loss"]
    explain = ["permutation_importance", "partial_dependence", "regularization_path"]
    run = run_of(
        tmp_path, target, frame[:600], dataset={"test": frame[600:]}, explain=explain, metrics=metrics
    )
    assert (run.status, run.metrics["best"]) == ("finished", "ensemble")
    assert set(run.tables["ensemble"]["member"]) == {"ridge", "lightgbm"}
    assert run.tables["ensemble"]["weight"].sum() == pytest.approx(1)
    assert {"learning_curve", "gain", "permutation_importance"} <= run.tables.keys()

    stored = run.predictions.query("candidate == 'ensemble' and part == 'test'")
    again = mlexp.load_run(run.path).predict(frame[600:].drop(columns=target))
    column = "prediction" if target == "price" else "probability_dear"
    np.testing.assert_allclose(again[column], stored[column], atol=1e-9)


def test_the_saved_estimator_can_be_fitted_again(tmp_path):
    frame, model = table(), run_of(tmp_path).model
    np.testing.assert_allclose(clone(model).fit(frame, frame["price"]).predict(frame), model.predict(frame))


def test_a_race_keeps_a_member_that_loses_alone_and_drops_the_rest(tmp_path):
    model = {
        "grid": ["ridge", TREES, "decision_tree", {"type": "ensemble", "members": ["ridge", "lightgbm"]}]
    }
    run = run_of(tmp_path, frame=table(900), model=model, race=True, folds=5, learning_curve=False)
    statuses = {one["name"]: one["status"] for one in run.metrics["candidates"]}
    assert statuses == {"ensemble": "ok", "ridge": "ok", "lightgbm": "ok", "decision_tree": "dropped"}


def test_each_choice_of_features_has_its_own_ensemble():
    features = {"grid": ["numeric", "splines"]}
    study = study_of(config_for(table(), "price", model=MODELS, features=features))
    for ensemble, members in study.members.items():
        assert [one.name.split(", ")[1] for one in members] == [ensemble.name.split(", ")[1]] * 2
    assert len(study.members) == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("ensemble", "there are none"),
        ({"grid": ["ridge", {"type": "ensemble", "members": ["rigde"]}]}, "rigde"),
        ({"grid": ["ridge", {"type": "ensemble", "weights": [1]}]}, "takes only `members`"),
        ({"type": "voting", "estimators": ["ridge", "ensemble"]}, "stands on its own"),
    ],
)
def test_a_faulty_ensemble_is_refused(model, message):
    with pytest.raises(UserError, match=message):
        study_of(config_for(table(), "price", model=model))


def test_with_costs_it_predicts_the_cheapest_class():
    evaluation = {"folds": 2, "costs": {"dear": {"cheap": 9}}}
    study = study_of(config_for(table(), "band", model=MODELS, evaluation=evaluation))
    predictions = fits_of(study).candidates[-1].fits[0].held_out
    np.testing.assert_array_equal(predictions.values, predictions.scores[:, 1] > 0.1)


def test_the_simplest_model_that_is_not_worse_is_named_and_can_be_saved(tmp_path):
    frame = table(120)
    frame["price"] = frame["x1"] + 0.8 * (frame["x0"].abs() > 0.7) + frame.pop("x5")
    run = run_of(tmp_path, frame=frame, model={"grid": ["ridge", "additive", "baseline"]}, save="simplest")
    assert (run.metrics["best"], run.metrics["simplest"]) == ("additive", "ridge")
    ridge = mlexp.train(config_for(frame, "price", model="ridge"), runs_dir=tmp_path, quiet=True)
    pd.testing.assert_frame_equal(run.predict(frame), ridge.predict(frame))


def test_an_ensemble_that_ties_is_saved_only_for_better_probabilities():
    def saved(target, member):
        model = {"grid": [member, {"type": "ensemble", "members": [member]}]}
        result = rank(fits_of(study_of(config_for(table(), target, model=model, evaluation={"folds": 3}))))
        return [to_save(result, wanted).name for wanted in ("best", "ensemble")]

    assert saved("band", "linear_svm") == ["linear_svm", "ensemble"]
    assert saved("price", "ridge") == ["ridge", "ridge"]


def test_on_noise_it_seldom_claims_to_beat_the_baseline():
    model = {"grid": ["ridge", "knn", "decision_tree", "ensemble"]}
    claims = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(100, 3))).add_prefix("x")
        frame["band"] = random.choice(["dear", "cheap"], 100)
        result = rank(fits_of(study_of(config_for(frame, "band", model=model, evaluation={"folds": 4}))))
        claims += result.favours_first(result.against_baseline)
    assert claims <= 2


def test_a_budgeted_run_repeats_and_can_be_compared_and_refitted(tmp_path):
    table().drop(columns="band").to_csv(tmp_path / "table.csv", index=False)
    config = {
        "dataset": {"path": str(tmp_path / "table.csv"), "target": "price"},
        "model": MODELS,
        "evaluation": {"folds": 3, "learning_curve": False},
    }
    options = {"runs_dir": tmp_path, "cache": False, "quiet": True}
    run = mlexp.compare(config, budget=10_000, jobs=2, **options)
    again = mlexp.compare(run.path / "config.yaml", jobs=1, **options)
    assert run.metrics["best"] == "ensemble"
    assert again.metrics["candidates"] == run.metrics["candidates"]
    assert mlexp.compare(run, again, **options).metrics["best"].startswith("ensemble")

    refitted, _ = refit(RunFolder(run.path), "", Screen(quiet=True))
    np.testing.assert_allclose(refitted.predict(table()), run.model.predict(table()))


def test_an_ensemble_in_the_winners_place_is_described_and_predicts(tmp_path):
    model = {"grid": ["linear_svm", "ensemble"]}
    run = run_of(tmp_path, "band", table().drop(columns="price"), model, save="ensemble")
    assert (run.metrics["best"], run.metrics["saved"]) == ("linear_svm", "ensemble")
    assert run.tables["ensemble"]["member"].tolist() == ["linear_svm"]
    assert len(run.predict(table(5))) == 5
