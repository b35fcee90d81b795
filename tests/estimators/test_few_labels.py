import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from mlexp.estimators.few_labels import LabelSpreading, SelfTraining


def test_self_training_without_unlabelled_rows_is_its_estimator():
    X, y = np.arange(10.0)[:, None], np.arange(10) // 5
    expected = LogisticRegression().fit(X, y).predict_proba(X)
    assert SelfTraining(LogisticRegression()).fit(X, y).predict_proba(X) == pytest.approx(expected)


def test_an_island_without_labels_gets_the_class_shares():
    X = np.array([0, 1, 2, 50, 51, 52, 900, 901, 902.0])[:, None]
    model = LabelSpreading("knn", n_neighbors=3).fit(X, [0, 0, 0, 1, -1, -1, -1, -1, -1])
    assert model.predict_proba([[52], [901]]) == pytest.approx(np.array([[0, 1], [0.75, 0.25]]))
