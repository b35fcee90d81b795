"""What the boosting libraries share: choosing the number of rounds, classes, weights and importances."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from annotated_types import Ge, Gt, Le
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlexp.estimators.folds import early_stopping_folds
from mlexp.estimators.row_weights import row_weights

type Count = Annotated[int, Ge(1)]
type Rate = Annotated[float, Gt(0)]
type Share = Annotated[float, Gt(0), Le(1)]
type Penalty = Annotated[float, Ge(0)]

TRIAL_RATE = 0.2
"""Early stopping runs at this learning rate, at which it takes few rounds."""
PATIENCE = 15
LOWEST_RATE = 0.03
RATE_WITH_FIXED_ROUNDS = 0.1
ENOUGH_STOPPING_ROWS = 400
MOST_TRIALS = 3
LONGER_ON_ALL_ROWS = 1.2
"""More rows and smaller steps both bear more boosting than the trial did."""
MOST_ROUNDS = 10_000
INPUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": float, "ensure_all_finite": "allow-nan"}


@dataclass(frozen=True)
class Rows:
    """Features, targets and weights, as a library is given them."""

    X: Any
    y: np.ndarray
    weights: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Rows:
        return Rows(self.X[rows], self.y[rows], self.weights[rows])


class Boosting(BaseEstimator):
    """Boosted trees from a library, on one thread. A subclass for each library makes the calls.

    Without `n_estimators`, a quick trial on four fifths of the rows stops early on the other fifth. That
    tells how far to boost, and the model is then fitted on all the rows in smaller steps. Without a
    `learning_rate`, the steps are as small as `max_rounds` allows.
    """

    n_estimators: int | None
    learning_rate: float | None
    max_rounds: int
    class_weight: Any
    random_state: int | None
    importance_meaning = "the fall in the training loss"

    def train(self, rows: Rows, rounds: int, learning_rate: float) -> Any:
        """The library's model after so many rounds."""
        raise NotImplementedError

    def best_round(self, rows: Rows, stopping: Rows, rounds: int, learning_rate: float) -> int:
        """After how many rounds the loss on the `stopping` rows is least."""
        raise NotImplementedError

    def raw_scores(self, X: Any, rounds: int) -> np.ndarray:
        """The sum of the first rounds' trees: log odds, or the predicted number."""
        raise NotImplementedError

    def gains(self) -> np.ndarray:
        """How much the splits on each feature reduced the loss."""
        raise NotImplementedError

    def library_parameters(self) -> dict[str, Any]:
        """The parameters that the library is given as they are."""
        ours = ("n_estimators", "learning_rate", "max_rounds", "pairs", "class_weight")
        given = self.get_params().items()
        return {name: value for name, value in given if name not in ours and value is not None}

    @property
    def class_count(self) -> int:
        """0 for a numeric target."""
        return len(getattr(self, "classes_", ()))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Columns of the pandas type `category` are split by their levels. NaN is a missing value."""
        is_category = [dtype == "category" for dtype in X.dtypes] if isinstance(X, pd.DataFrame) else []
        self.categorical_ = np.flatnonzero(is_category).tolist()
        X, y = validate_data(self, _with_codes(X), y, **INPUT)
        rows = self.encoded(Rows(X, y, row_weights(sample_weight, len(y))))
        rows = self.with_more_features(rows)
        self.n_rounds_, self.learning_rate_ = self._schedule(rows)
        self.booster_ = self.train(rows, self.n_rounds_, self.learning_rate_)
        return self

    def encoded(self, rows: Rows) -> Rows:
        """The rows with the target as the library needs it."""
        raise NotImplementedError

    def with_more_features(self, rows: Rows) -> Rows:
        """The rows with any features that the model makes for itself."""
        return rows

    def _schedule(self, rows: Rows) -> tuple[int, float]:
        """The number of rounds and the learning rate."""
        if self.n_estimators:
            return self.n_estimators, self.learning_rate or RATE_WITH_FIXED_ROUNDS
        trial_rate = max(TRIAL_RATE, self.learning_rate or 0)
        distance = self._rounds_in_trials(rows, trial_rate) * trial_rate * LONGER_ON_ALL_ROWS
        rate = self.learning_rate or max(LOWEST_RATE, distance / self.max_rounds)
        return min(math.ceil(round(distance / rate, 6)), MOST_ROUNDS), rate

    def _rounds_in_trials(self, rows: Rows, rate: float) -> float:
        # One trial is too noisy on a small table.
        folds = early_stopping_folds(rows.y, is_classifier(self), self.random_state)
        best, stopping_rows = [], 0
        for train, stopping in folds[:MOST_TRIALS]:
            if stopping_rows < ENOUGH_STOPPING_ROWS:
                best.append(self.best_round(rows[train], rows[stopping], -(-self.max_rounds // 2), rate))
                stopping_rows += len(stopping)
        return float(np.mean(best)) if best else 1.0

    def scores_after(self, X: Any, rounds: int | None = None) -> np.ndarray:
        """`raw_scores` for features in any form, by default after all the rounds."""
        check_is_fitted(self)
        X = validate_data(self, _with_codes(X), reset=False, **INPUT)
        return np.asarray(self.raw_scores(X, rounds or self.n_rounds_), dtype=float)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the gain."""
        gains = np.asarray(self.gains(), dtype=float)
        return gains / (gains.sum() or 1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags


class BoostedClasses(ClassifierMixin, Boosting):
    """The part of a boosting classifier that no library changes."""

    predicts_the_likeliest = True

    def encoded(self, rows: Rows) -> Rows:
        check_classification_targets(rows.y)
        self.classes_, codes = np.unique(rows.y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("the training rows have only one class")
        weights = rows.weights
        if self.class_weight is not None:
            weights = compute_sample_weight(self.class_weight, rows.y) * weights
        return Rows(rows.X, codes, weights)

    def predict_proba(self, X: Any, rounds: int | None = None) -> np.ndarray:
        """With `rounds`, as the model stood after so many."""
        scores = self.scores_after(X, rounds)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        return special.softmax(scores, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]


class BoostedNumbers(RegressorMixin, Boosting):
    """The part of a boosting regressor that no library changes."""

    def encoded(self, rows: Rows) -> Rows:
        # The libraries hold targets in single precision, which would blur those far from zero.
        y = rows.y.astype(float)
        self.offset_, self.scale_ = y.mean(), y.std() or 1.0
        return Rows(rows.X, (y - self.offset_) / self.scale_, rows.weights)

    def predict(self, X: Any, rounds: int | None = None) -> np.ndarray:
        """With `rounds`, as the model stood after so many."""
        return self.scores_after(X, rounds) * self.scale_ + self.offset_


def _with_codes(X: Any) -> Any:
    """Each category becomes its code, and an unseen one is missing."""
    if sparse.issparse(X):
        return sparse.csr_matrix(X)
    if not isinstance(X, pd.DataFrame):
        return X
    codes = {
        name: column.cat.codes.replace(-1, np.nan) if column.dtype == "category" else column
        for name, column in X.items()
    }
    return pd.DataFrame(codes)
