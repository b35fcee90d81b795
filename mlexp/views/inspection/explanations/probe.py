"""Asking the fitted winner about rows that were altered."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.estimators.categories import MISSING
from mlexp.views.inspection.fitted import Fitted, training_rows

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from mlexp.core.predictions import Predictions
    from mlexp.results.winner import Winner

SECTION = sections.LEARNED
MOST_COLUMNS = 300
BACKGROUND_ROWS = 200
GRID_POINTS = 20
MOST_LEVELS = 12
MOST_CLASSES = 6


class NotApplicable(Exception):
    """An explanation cannot be given. The message is the reason."""


@dataclass(frozen=True)
class Probe:
    """Makes the winner predict rows in which a column was changed."""

    winner: Winner

    @cached_property
    def model(self) -> Pipeline:
        if self.winner.model is None:
            raise NotApplicable("the winner could not be fitted on all the training rows")
        return self.winner.model

    @cached_property
    def columns(self) -> list[str]:
        """The raw columns that the winner reads."""
        columns = Fitted.of(self.model).columns() or self.winner.problem.columns
        columns = [column for column in columns if column != self.winner.problem.dataset.sequence]
        if len(columns) > MOST_COLUMNS:
            raise NotApplicable(
                f"it changes each column in turn, and there are {len(columns):,}; the limit is {MOST_COLUMNS}"
            )
        return columns

    def sample(self, rows: np.ndarray, most: int) -> np.ndarray:
        if len(rows) <= most:
            return rows
        if self.winner.problem.dataset.sequence:
            return rows[:most]  # Words need their neighbours.
        return np.sort(np.random.default_rng(self.winner.problem.seed).choice(rows, most, replace=False))

    def frame(self, rows: np.ndarray) -> pd.DataFrame:
        dataset = self.winner.problem.dataset
        return dataset.frame.iloc[rows].drop(columns=dataset.target)

    def predict(self, model: Pipeline, frame: pd.DataFrame) -> Predictions:
        problem = self.winner.problem
        return problem.task.predict(model, frame.reset_index(drop=True), problem.truth)

    def require_one_target_a_row(self) -> None:
        if self.winner.study_fits.truth.several_targets:
            raise NotApplicable("it is drawn for one target, and there are several")
        if self.winner.problem.dataset.sequence:
            raise NotApplicable("in a sequence, a row's prediction depends on its neighbours too")

    @cached_property
    def dependences(self) -> tuple[dict[str, pd.DataFrame], str]:
        """For each number or category column, the mean response at each of its values; and what that is.

        The columns that move the response most come first.
        """
        self.require_one_target_a_row()
        problem = self.winner.problem
        training = training_rows(problem)
        background = self.sample(training, BACKGROUND_ROWS)
        frame, weights = self.frame(background), problem.truth[background].weights
        curves, spreads, meaning = {}, {}, ""
        for column in self.columns:
            grid, shares = _grid(problem.dataset.frame[column].iloc[training], problem.dataset.types[column])
            if len(grid) < 2:
                continue
            altered = frame.iloc[np.tile(np.arange(len(frame)), len(grid))]
            altered = altered.assign(**{column: grid.repeat(len(frame))})
            responses, names, meaning = self._responses(self.predict(self.model, altered))
            means = np.average(responses.reshape(len(grid), len(frame), -1), axis=1, weights=weights)
            curves[column] = pd.DataFrame(
                means, index=pd.Index(grid, dtype=object).fillna(MISSING), columns=names
            )
            spreads[column] = (shares @ (means - shares @ means) ** 2).sum()
        return {column: curves[column] for column in sorted(curves, key=lambda c: -spreads[c])}, meaning

    def _responses(self, predictions: Predictions) -> tuple[np.ndarray, list[str], str]:
        """A column of numbers for each class that is drawn, or one for the target."""
        problem = self.winner.problem
        truth, target = problem.truth, problem.dataset.target[0]
        if not truth.names:
            return predictions.values, [target], f"predicted {target}"
        support = np.bincount(truth.values[training_rows(problem)], minlength=len(truth.names))
        codes = np.sort(np.argsort(-support, kind="stable")[: min(MOST_CLASSES, np.count_nonzero(support))])
        if truth.positive is not None:
            codes = np.array([truth.positive])
        names = [truth.names[code] for code in codes]
        of_class = f" of class {names[0]}" if len(names) == 1 else ""
        if predictions.scores is None:
            return predictions.values[:, None] == codes, names, f"predicted share{of_class}"
        kind = "probability" if predictions.probabilities else "decision score"
        return predictions.scores[:, codes], names, kind + of_class


def _grid(cells: pd.Series, kind: str) -> tuple[Any, np.ndarray]:
    """Values that the column really takes, and roughly the share of the rows at each."""
    if kind in ("number", "time_of_day") and len(values := cells.dropna().to_numpy(dtype=float)):
        distinct = np.unique(values)
        if len(distinct) > GRID_POINTS:
            distinct = np.unique(np.quantile(values, np.linspace(0.02, 0.98, GRID_POINTS), method="nearest"))
        counts = np.bincount(np.searchsorted((distinct[1:] + distinct[:-1]) / 2, values))
        return distinct, counts / counts.sum()
    if kind in ("category", "ordered"):
        common = (
            cells.value_counts(dropna=False).loc[lambda counts: counts > 0].head(MOST_LEVELS).sort_index()
        )
        return common.index.array, common.to_numpy() / common.sum()
    return [], np.empty(0)
