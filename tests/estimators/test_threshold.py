import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, StratifiedKFold, cross_val_predict

from mlexp.estimators.threshold import Threshold

X, Y = make_classification(40, n_features=4, weights=[0.7], flip_y=0.3, random_state=0)
SCORES = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1": metrics.f1_score,
    "kappa": metrics.cohen_kappa_score,
    "mcc": metrics.matthews_corrcoef,
}


@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_fixed_threshold_predicts_as_scikit_learns(model, positive):
    expected = FixedThresholdClassifier(model, threshold=0.3, pos_label=positive).fit(X, Y).predict(X)
    assert (Threshold(model, 0.3, positive).fit(X, Y).predict(X) == expected).all()


@pytest.mark.parametrize("aim", SCORES)
def test_no_threshold_beats_the_tuned_one_on_the_cross_fitted_scores(aim):
    weights, folds = np.arange(len(Y)) % 3 + 1.0, StratifiedKFold(3)
    tuned = Threshold(LogisticRegression(), "tuned", 1, aim, folds).fit(X, Y, weights)
    scores = cross_val_predict(
        LogisticRegression(), X, Y, cv=folds, method="predict_proba", params={"sample_weight": weights}
    )[:, 1]

    def merit(threshold):
        return SCORES[aim](Y, (scores >= threshold).astype(int), sample_weight=weights)

    assert merit(tuned.threshold_) == pytest.approx(max(map(merit, np.sort(scores)[1:])))
