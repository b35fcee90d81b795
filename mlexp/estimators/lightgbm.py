"""LightGBM, fitted on one thread and with the same trees on every run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le
from scipy import sparse

from mlexp.estimators.boosting import (
    PATIENCE,
    BoostedClasses,
    BoostedNumbers,
    Boosting,
    Count,
    Penalty,
    Rate,
    Rows,
    Share,
)
from mlexp.estimators.number_pairs import NumberPair, all_pairs, with_pairs

ROWS_WORTH_THREADS = 20_000
ROWS_PER_SMALLEST_LEAF = 25
"""With the usual 20 rows to a leaf, a small table could hardly be split."""
MOST_PAIRED_NUMBERS = 8
ROWS_TO_CHOOSE_PAIRS, ROUNDS_TO_CHOOSE_PAIRS, RATE_TO_CHOOSE_PAIRS = 3000, 15, 0.3


class LightGBM(Boosting):
    """The parameters have the names and meanings of `lightgbm.LGBMModel`'s, but for `pairs`.

    That adds so many differences, ratios and products of two numbers: those that a short trial uses most.
    """

    pairs_: Sequence[NumberPair] = ()

    def __init__(
        self,
        n_estimators: Count | None = None,
        learning_rate: Rate | None = None,
        max_rounds: Count = 400,
        num_leaves: Annotated[int, Ge(2), Le(131_072)] = 31,
        max_depth: Annotated[int, Ge(-1)] = -1,
        min_child_samples: Count | None = None,
        subsample: Share = 1.0,
        colsample_bytree: Share = 1.0,
        colsample_bynode: Share = 1.0,
        reg_alpha: Penalty = 0.0,
        reg_lambda: Penalty = 1.0,
        extra_trees: bool = False,
        max_bin: Annotated[int, Ge(2)] = 255,
        pairs: Annotated[int, Ge(0)] = 0,
        class_weight: Literal["balanced"] | dict[Any, float] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_rounds = max_rounds
        self.num_leaves = num_leaves
        self.max_depth = max_depth
        self.min_child_samples = min_child_samples
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.colsample_bynode = colsample_bynode
        self.reg_alpha = reg_alpha
        self.reg_lambda = reg_lambda
        self.extra_trees = extra_trees
        self.max_bin = max_bin
        self.pairs = pairs
        self.class_weight = class_weight
        self.random_state = random_state

    def with_more_features(self, rows: Rows) -> Rows:
        self.pairs_ = self._best_pairs(rows) if self.pairs and not sparse.issparse(rows.X) else ()
        return replace(rows, X=with_pairs(rows.X, self.pairs_))

    def _best_pairs(self, rows: Rows) -> list[NumberPair]:
        sample = rows[
            np.random.default_rng(self.random_state).permutation(len(rows.y))[:ROWS_TO_CHOOSE_PAIRS]
        ]
        numbers = [
            int(position)
            for position in np.argsort(-self._trial_gains(sample), kind="stable")
            if position not in self.categorical_ and len(np.unique(sample.X[:, position])) > 2
        ]
        pairs = all_pairs(numbers[:MOST_PAIRED_NUMBERS])
        gains = self._trial_gains(replace(sample, X=with_pairs(sample.X, pairs)))[rows.X.shape[1] :]
        return [pairs[position] for position in np.argsort(-gains, kind="stable")[: self.pairs]]

    def _trial_gains(self, rows: Rows) -> np.ndarray:
        return self.train(rows, ROUNDS_TO_CHOOSE_PAIRS, RATE_TO_CHOOSE_PAIRS).feature_importance("gain")

    def train(self, rows: Rows, rounds: int, learning_rate: float) -> Any:
        import lightgbm

        settings = self._settings(rows, learning_rate)
        return lightgbm.train(settings, self._dataset(rows), rounds)

    def best_round(self, rows: Rows, stopping: Rows, rounds: int, learning_rate: float) -> int:
        import lightgbm

        booster = lightgbm.train(
            self._settings(rows, learning_rate),
            self._dataset(rows),
            rounds,
            valid_sets=[self._dataset(stopping)],
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
            keep_training_booster=True,
        )
        return max(1, booster.best_iteration)

    def raw_scores(self, X: Any, rounds: int) -> np.ndarray:
        # 0 leaves the number to OpenMP, which the engine holds at one. No prediction depends on it.
        threads = 0 if X.shape[0] >= ROWS_WORTH_THREADS else 1
        X = with_pairs(X, self.pairs_)
        return self.booster_.predict(X, num_iteration=rounds, raw_score=True, num_threads=threads)

    def gains(self) -> np.ndarray:
        gains, of_pairs = np.split(self.booster_.feature_importance("gain"), [self.n_features_in_])
        for pair, gain in zip(self.pairs_, of_pairs, strict=True):
            gains[[pair.first, pair.second]] += gain / 2
        return gains

    def _dataset(self, rows: Rows) -> Any:
        import lightgbm

        return lightgbm.Dataset(rows.X, rows.y, weight=rows.weights, categorical_feature=self.categorical_)

    def _settings(self, rows: Rows, learning_rate: float) -> dict[str, Any]:
        smallest_leaf = min(20, max(2, len(rows.y) // ROWS_PER_SMALLEST_LEAF))
        return self.library_parameters() | {
            "objective": {0: "regression", 2: "binary"}.get(self.class_count, "multiclass"),
            "num_class": self.class_count if self.class_count > 2 else 1,
            "learning_rate": learning_rate,
            "min_child_samples": self.min_child_samples or smallest_leaf,
            "subsample_freq": int(self.subsample < 1),
            # LightGBM's own limits keep it from using the categories of a small table.
            "min_data_per_group": smallest_leaf,
            "max_cat_to_onehot": 8,
            # More threads would not survive a fork, and would change the order of sums.
            "num_threads": 1,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }


class LightGBMClassifier(LightGBM, BoostedClasses):
    """LightGBM for classes."""


class LightGBMRegressor(LightGBM, BoostedNumbers):
    """LightGBM for a number."""
