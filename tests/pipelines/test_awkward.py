"""Combinations that take care: each either works, or is refused before the first fit."""

import numpy as np
import pandas as pd
import pytest

import mlexp
from mlexp.errors import UserError
from tests.tables import config_for, fits_of, houses, study_of

HOUSES = houses(60).drop(columns=["advert", "extras", "sold"])
RARE = HOUSES.assign(band=HOUSES["band"].mask(HOUSES.index == 4, "rare"))
LOPSIDED = HOUSES.assign(band=np.where(HOUSES.index % 20, "no", "yes"))
WEIGHTED = HOUSES.assign(count=HOUSES.index % 3, rent=HOUSES["size"] * 9)
SIZE = {"size": {"type": "numeric", "columns": "size"}}
WORDS = pd.DataFrame(
    {"words": [f"w{row} x{row} the same old y{row} z{row}" for row in range(3000)], "band": ["a", "b"] * 1500}
)
COUNTS = {"features": {"bag": {"type": "counts", "columns": "words"}}}


def config(frame=HOUSES, target="band", **sections):
    return config_for(frame, target, **{"model": "ridge", "evaluation": {"folds": 3}} | sections)


WORKING = {
    "calibrating a class of one row": config(RARE, model={"type": "linear_svm", "calibrate": "sigmoid"}),
    "stacking a class of one row": config(RARE, model={"type": "stacking", "estimators": ["ridge", "lda"]}),
    "a weight for a class that a fold lacks": config(
        RARE, model={"type": "svm", "class_weight": {"rare": 5}}
    ),
    "a threshold on a stump's constant scores": config(
        LOPSIDED, model={"type": "decision_tree", "min_samples_leaf": 30, "threshold": "tuned"}
    ),
    "a threshold on calibrated scores": config(
        LOPSIDED, model={"type": "ridge", "calibrate": "sigmoid", "threshold": "tuned"}
    ),
    "a weighted vote on two targets": config(
        WEIGHTED,
        ["price", "rent"],
        dataset={"weight": "count", "ignore": "band"},
        model={"type": "voting", "estimators": ["ridge", "decision_tree"]},
    ),
    "a class whose rows all weigh nothing": config(
        RARE.assign(count=(RARE["band"] != "rare") * 1), dataset={"weight": "count"}, model="linear_svm"
    ),
    "tuning qda on small classes": config(HOUSES[:24], model="qda", tune=True),
    "qda on a class of one row": config(RARE, model="qda"),
    "qda on features that add up": config(features={"where": "one_hot"}, model="qda"),
    "nmf on standardised numbers": config(
        features={"all": "numeric"}, steps=[{"type": "nmf", "n_components": 2}]
    ),
    "a variance that no feature reaches": config(steps=[{"type": "variance_threshold", "threshold": 1e9}]),
    "tuning where an inner split has one class": config(
        LOPSIDED, model={"type": "svm", "C": {"tune": [1, 10]}}, evaluation={"folds": 3, "labelled": 0.3}
    ),
    "knn on six rows": config(HOUSES[:6], "price", model="knn"),
    **{
        f"{step} of one feature": config(features=SIZE, steps=[step])
        for step in ("svd", "rfe", "forward_selection")
    },
}


@pytest.mark.parametrize("name", WORKING)
def test_every_fit_succeeds(name):
    study_fits = fits_of(study_of(WORKING[name]))
    assert [fit.error for fit in study_fits.candidates[0].fits] == [None] * 3


@pytest.mark.parametrize("step", ["pca", "svd"])
def test_too_many_components_become_all_of_them_with_a_warning(step):
    capped, plain = (
        fits_of(study_of(config(steps=steps, target="price"))).candidates[0].fits[0]
        for steps in ([{"type": step, "n_components": 500}], [])
    )
    assert "n_components is 500, but the training rows allow only" in capped.warnings[0]
    # Ridge does not mind a rotation.
    np.testing.assert_allclose(capped.held_out.values, plain.held_out.values, rtol=1e-6)


REFUSED = {
    "'words' cannot be made dense: 3,000 rows × 12,003 columns": config(WORDS, model="lda", **COUNTS),
    "'words' number 12,003, and their products": config(WORDS, steps=["polynomial"], **COUNTS),
    "n_neighbors is 50, and a training set has only 40 rows": config(
        model={"type": "knn", "n_neighbors": 50}
    ),
    "n_neighbors is 35, which takes 44 rows with inner folds": config(
        model={"type": "stacking", "estimators": ["ridge", {"type": "knn", "n_neighbors": 35}]}
    ),
    "n_neighbors is 9, so this leaves too few": config(
        model={"type": "knn", "n_neighbors": 9, "max_rows": 8}
    ),
    "an inner training set of the tuning has only 32 rows": config(
        model={"type": "knn", "n_neighbors": {"tune": [35, 38]}}
    ),
    "kmeans cannot train on a sample": config(
        dataset={"task": "clustering"}, model={"type": "kmeans", "max_rows": 20}
    ),
    "rows of split . are all 'no'": config(LOPSIDED[:20]),
    "every training row has the same 'size'": config(HOUSES.assign(size=1), features=SIZE, model="lda"),
    "KNeighborsClassifier takes no weights": config(model={"type": "adaboost", "estimator": "knn"}),
    "svm gives none": config(model={"type": "voting", "voting": "soft", "estimators": ["knn", "svm"]}),
    "rows without a label": config(model={"type": "label_spreading", "calibrate": "sigmoid"}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_work_is_refused(message, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: pd.Series({"total": 2**30}))
    with pytest.raises(UserError, match=message):
        study_of(REFUSED[message])


def test_a_models_own_threshold_is_not_the_decision_threshold():
    pipeline = mlexp.pipeline(config(RARE, model={"type": "self_training", "threshold": 0.9}))
    assert (type(pipeline[-1]).__name__, pipeline[-1].threshold) == ("SelfTraining", 0.9)
