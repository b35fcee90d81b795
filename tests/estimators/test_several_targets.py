import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from mlexp.estimators.few_labels import SelfTraining
from mlexp.estimators.several_targets import MultiLabel

X, Y = make_multilabel_classification(80, 8, n_classes=3, random_state=0)
WITH_CONSTANTS = np.column_stack([np.zeros(80), Y, np.ones(80)])


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (LogisticRegression(), "predict_proba"),
        (KNeighborsClassifier(), "predict_proba"),
        (LinearSVC(), "decision_function"),
        (RidgeClassifier(), "decision_function"),
        (RidgeClassifier(class_weight="balanced"), "decision_function"),
    ],
)
def test_it_is_one_against_the_rest_and_keeps_constant_labels(estimator, method):
    ours, theirs = MultiLabel(estimator).fit(X, WITH_CONSTANTS), OneVsRestClassifier(estimator).fit(X, Y)
    assert (ours.predict(X) == np.column_stack([np.zeros(80), theirs.predict(X), np.ones(80)])).all()
    scores = getattr(ours, method)(X)
    assert scores[:, 1:4] == pytest.approx(getattr(theirs, method)(X))
    assert scores[:, 0].max() <= scores.min()
    assert scores[:, 4].min() >= scores.max()


def test_weights_reach_each_model():
    weights = 1 + 9 * Y[:, 0]
    expected = LogisticRegression().fit(X, Y[:, 0], weights).predict_proba(X)[:, 1]
    assert MultiLabel(LogisticRegression()).fit(X, Y, weights).predict_proba(X)[:, 0] == pytest.approx(
        expected
    )


def test_unlabelled_rows_do_not_make_a_label_vary():
    hidden = np.where(np.arange(80)[:, None] < 50, WITH_CONSTANTS, -1)
    inner = SelfTraining(LogisticRegression())
    predicted = MultiLabel(inner).fit(X, hidden).predict(X)
    assert predicted[:, [0, 4]].mean(axis=0).tolist() == [0, 1]
    assert (predicted[:, 1] == clone(inner).fit(X, hidden[:, 1]).predict(X)).all()
