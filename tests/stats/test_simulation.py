import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.simulation import features
from benchmarks.simulation_learners import DEPTH, linear, tree


def test_the_simulations_learners_are_scikit_learns():
    random = np.random.default_rng(0)
    y = random.integers(2, size=500)
    X = features(random.normal(size=(500, 4)), y, 0.6)
    training = np.array([random.permutation(500)[:450] for _ in range(5)])
    # Trees break ties between equally good splits in their own ways.
    oracles = [
        (linear, RidgeClassifier(1e-9), 1),
        (tree, DecisionTreeClassifier(max_depth=DEPTH, random_state=0), 0.98),
    ]
    for learner, oracle, agreement in oracles:
        expected = [oracle.fit(X[rows], y[rows]).predict(X) for rows in training]
        assert np.mean(learner(X, y, training) == expected) >= agreement
