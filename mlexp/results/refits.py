"""Further fits that a view of the winner needs. Like every fit, they are made by the engine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from mlexp.core.fit import NO_ROWS, Fit, Split
from mlexp.engine.jobs import Request
from mlexp.results.winner import Winner


class FitFailed(Exception):
    """A fit that a view needs has failed, or was interrupted."""


class FeatureRecorder(BaseEstimator):
    """Takes a model's place in a pipeline, to keep the features that the model would be fitted on."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.recorded_ = X
        return self


def refit(winner: Winner, pipelines: Sequence[Pipeline], rows: np.ndarray) -> list[Fit]:
    """Fit variants of the winner's pipeline on `rows`, and keep their models."""
    assert winner.blueprint and winner.engine
    entry = replace(winner.blueprint.entry, shortcut=None, inner_splits=False)
    split = Split(train=rows, held_out=NO_ROWS)
    requests = [
        Request(replace(winner.blueprint, pipeline=pipeline, entry=entry), split, keep_model=True)
        for pipeline in pipelines
    ]
    fits = winner.engine.fit(requests, "Explaining the best")
    for fit in fits:
        if fit.error:
            raise FitFailed(fit.error)
    return fits


def features_at_fitting(winner: Winner, features: Any, rows: np.ndarray) -> Any:
    """What a pipeline's `features` step makes of `rows` while it is being fitted on them."""
    pipeline = Pipeline([("features", clone(features)), ("model", FeatureRecorder())])
    (fit,) = refit(winner, [pipeline], rows)
    return fit.model[-1].recorded_
