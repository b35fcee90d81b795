"""Importance from one small extra fit: how much worse it predicts unseen rows with a column shuffled.

The saved model has usually seen every row, so a column that it merely memorised would seem to help it.
"""

import math
import sys
import time
import warnings
from dataclasses import dataclass, replace
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mlexp import sections
from mlexp.core.fit import NO_ROWS, Split
from mlexp.core.predictions import Predictions, Truth
from mlexp.engine.budget import SECONDS_FOR_REPORT, OutOfTime
from mlexp.engine.jobs import Request
from mlexp.engine.workers import parallel_map
from mlexp.page import Table
from mlexp.stats.intervals import critical_t
from mlexp.views.inspection.explanations.importance import predict_shuffled
from mlexp.views.inspection.explanations.probe import NotApplicable, Probe

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from mlexp.results.winner import Winner

MOST_COLUMNS = 100
MOST_TRAINING_ROWS = 5000
FEWEST_ROWS, USUAL_ROWS, MOST_ROWS = 10, 200, 2000
MOST_SHUFFLES = 3
TERMINAL_ROWS, REPORT_ROWS = 5, 20
PREDICTIONS = 8000
PREDICTIONS_WITH_TEXT = 4000
"""How many rows to predict in all, over the columns and shuffles."""
BATCH_SAVING = 0.5
"""Copies of the rows are predicted several at a time, which takes about this share of the time."""
LIBRARIES_WITH_THREADS = ("catboost", "onnxruntime", "xgboost")
LEAST_TRAINING_SHARE = 2 / 3
SHARE_OF_RUN, LEAST_SECONDS = 0.1, 4
"""It may take this share of the time of all the candidates' fits, or else these seconds."""


@dataclass(frozen=True)
class ShuffleLimits:
    """The time that the fit may take, and that the predictions may take again."""

    seconds: float
    deadline: float | None
    """Under a budget, by `time.monotonic`."""

    @classmethod
    def of(cls, winner: Winner) -> ShuffleLimits:
        assert winner.engine
        spent = sum(fit.seconds for candidate in winner.study_fits.candidates for fit in candidate.fits)
        budget = winner.engine.resources.budget
        deadline = budget.end - SECONDS_FOR_REPORT if budget else None
        return cls(max(LEAST_SECONDS, SHARE_OF_RUN * spent), deadline)

    def require(self, seconds: float) -> None:
        """Raise OutOfTime unless there are so many seconds left."""
        is_late = self.deadline is not None and time.monotonic() + seconds > self.deadline
        if is_late or seconds > self.seconds:
            raise OutOfTime


def by_shuffling(winner: Winner, columns: list[str]) -> Table:
    """Raises NotApplicable, with the reason, where this cannot be done or would be slow."""
    if winner.model is None:
        raise NotApplicable("there is no fitted model")
    if winner.study_fits.splits[0].stream:
        raise NotApplicable("a stream leaves no row unseen")
    if len(columns) > MOST_COLUMNS:
        raise NotApplicable(f"{len(columns):,} columns are too many to shuffle one by one")

    assert winner.engine
    probe, split = Probe(winner), winner.study_fits.splits[0]
    # Scored on a dev or test file, the saved model itself has rows that it never saw.
    needs_fit = not np.array_equal(split.train, winner.engine.splitter.final().train)
    if needs_fit:
        split = _one_split(winner)
    has_text = any(winner.problem.dataset.types[name] == "text" for name in columns)
    per_column = (PREDICTIONS_WITH_TEXT if has_text else PREDICTIONS) // len(columns)
    unseen = split.held_out[winner.problem.truth.known[split.held_out]]
    rows = probe.sample(unseen, int(np.clip(per_column, USUAL_ROWS, MOST_ROWS)))
    if len(rows) < FEWEST_ROWS:
        raise NotApplicable("too few rows are held out to shuffle them")
    shuffles = int(np.clip(per_column // len(rows), 1, MOST_SHUFFLES))

    allowance = ShuffleLimits.of(winner)
    try:
        model = _fit(winner, split, allowance) if needs_fit else winner.model
        increases = _increases_in_error(probe, model, rows, columns, shuffles, allowance)
    except OutOfTime:
        raise NotApplicable("shuffling each column would take too long") from None

    mean = increases.mean(axis=1)
    margin = (
        critical_t(len(rows) - 1, intervals=len(columns)) * increases.std(axis=1, ddof=1) / len(rows) ** 0.5
    )
    frame = pd.DataFrame({"column": columns, "importance": mean, "low": mean - margin, "high": mean + margin})
    caption = (
        "Importance is how much the model's squared error grows when a column is shuffled, where 1 is the "
        "whole error of a simple guess. The 95% intervals hold for all the columns together. A column whose "
        f"interval includes 0 is not shown to matter. Measured on {len(rows):,} unseen rows, with the model "
        f"fitted on {len(split.train):,} others. It shows what the model relies on, and not causes."
    )
    frame = frame.sort_values("importance", ascending=False, kind="stable")
    return Table(
        "column_importance",
        "Which columns matter",
        sections.FIRST_SCREEN,
        frame,
        caption,
        terminal_rows=TERMINAL_ROWS,
        report_rows=REPORT_ROWS,
    )


def _one_split(winner: Winner) -> Split:
    """Several of the run's splits merged, so that one fit has enough held-out rows.

    It trains only on rows that all of them train on, so groups stay apart and time runs forward.
    """
    assert winner.engine
    splits = winner.study_fits.splits
    # Leave-one-out lists its splits as the file does, which may be class by class.
    order = np.random.default_rng(winner.problem.seed).permutation(len(splits))
    first, *others = sorted((splits[position] for position in order), key=lambda split: -len(split.train))
    train, held_out, unlabelled = first.train, first.held_out, first.unlabelled
    for split in others:
        if len(held_out) >= MOST_ROWS:
            break
        shared = train[np.isin(train, split.train)]
        if len(shared) < LEAST_TRAINING_SHARE * len(first.train):
            break
        train, held_out = shared, np.union1d(held_out, split.held_out)
        unlabelled = np.intersect1d(unlabelled, split.unlabelled)
    if len(train) > MOST_TRAINING_ROWS:
        train = winner.engine.splitter.subset(train, MOST_TRAINING_ROWS / len(train))
    unlabelled = Probe(winner).sample(unlabelled, MOST_TRAINING_ROWS)
    return Split(train, held_out, unlabelled=unlabelled)


def _fit(winner: Winner, split: Split, allowance: ShuffleLimits) -> Pipeline:
    assert winner.engine and winner.blueprint
    seconds_per_row = winner.candidate.fits[-1].seconds / len(winner.study_fits.splits[-1].train)
    allowance.require(seconds_per_row * len(split.train))
    request = Request(winner.blueprint, replace(split, held_out=NO_ROWS), keep_model=True)
    with winner.engine.until(allowance.deadline):
        (fit,) = winner.engine.fit([request], "Finding the columns that matter")
    if fit.error:
        raise NotApplicable(f"a fit on fewer rows failed: {fit.error}")
    return fit.model


def _increases_in_error(
    probe: Probe,
    model: Pipeline,
    rows: np.ndarray,
    columns: list[str],
    shuffles: int,
    allowance: ShuffleLimits,
) -> np.ndarray:
    """For each column and row, how much the squared error grows, over that of always guessing the mean.

    Squared error varies less from sample to sample than a count of mistakes does, so few rows will do.
    """
    truth, frame = probe.winner.problem.truth[rows], probe.frame(rows)
    y_true = as_numbers(truth.values, truth)
    weights = np.ones(len(rows)) if truth.weights is None else truth.weights
    weights = weights / (weights.mean() or 1)
    guessing = weights @ (y_true - weights @ y_true / len(rows)) ** 2 / len(rows)
    if not guessing.any():
        raise NotApplicable("the held-out rows all have the same target")
    # Several numbers may each have their own unit, whereas classes and labels share one.
    scale = np.where(guessing > 0, guessing * len(guessing), np.inf)
    if probe.winner.problem.task.family == "classification":
        scale = guessing.sum()

    def errors(predictions: Predictions) -> np.ndarray:
        y_pred = predictions.scores if predictions.probabilities else as_numbers(predictions.values, truth)
        return weights * ((y_pred - y_true) ** 2 / scale).sum(axis=1)

    random = np.random.default_rng(probe.winner.problem.seed)
    orders = [random.permutation(len(rows)) for _ in range(shuffles)]

    def shuffled_errors(some: list[str]) -> np.ndarray:
        each = [errors(predictions) for predictions in predict_shuffled(probe, model, frame, some, orders)]
        return np.reshape(each, (len(some), shuffles, len(rows))).mean(axis=1)

    cores = _cores_to_predict_on(probe.winner)
    # One thread, as in every fit. The model's warnings were reported with its held-out predictions.
    with threadpool_limits(limits=1), warnings.catch_warnings(action="ignore"):
        try:
            allowance.require(0)
            started = time.process_time()  # unlike the clock, it does not depend on what else is running
            intact = errors(probe.predict(model, frame))
            allowance.require((time.process_time() - started) * len(columns) * shuffles * BATCH_SAVING)
            parts = [list(part) for part in batched(columns, math.ceil(len(columns) / cores), strict=False)]
            increases = np.vstack(parallel_map(shuffled_errors, parts, cores)) - intact
        except OutOfTime:
            raise
        except Exception as error:  # a user's own step may refuse the rows that shuffling makes
            raise NotApplicable(f"the model failed on shuffled rows: {error}") from error
    if not np.isfinite(increases).all():
        raise NotApplicable("the errors on shuffled rows are too large to add up")
    return increases


def _cores_to_predict_on(winner: Winner) -> int:
    """Workers are forked once the model has predicted here, which a library's threads would not survive."""
    assert winner.engine and winner.blueprint
    if winner.blueprint.foreign or any(name in sys.modules for name in LIBRARIES_WITH_THREADS):
        return 1
    return winner.engine.resources.cores


def as_numbers(values: np.ndarray, truth: Truth) -> np.ndarray:
    """True or predicted values as a matrix: a column for each target, or one of 0 and 1 for each class."""
    if truth.names and not truth.several_targets:
        return (values[:, None] == np.arange(len(truth.names))).astype(float)
    return values.reshape(len(values), -1).astype(float)
