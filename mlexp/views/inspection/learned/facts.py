"""Single numbers about the fitted winner: its size, and a forest's out-of-bag score."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.core.predictions import Predictions
from mlexp.page import Table
from mlexp.results.scoring import score_or_nan
from mlexp.stats.out_of_bag import out_of_bag
from mlexp.views.inspection.fitted import Fitted, training_rows
from mlexp.views.inspection.learned.weights import selects_features

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

MOST_OUT_OF_BAG_ROWS = 5000


def facts(fitted: Fitted, winner: Winner) -> Iterator[Table]:
    """A table of the facts that apply to this kind of model."""
    estimator, truth = fitted.estimator, winner.problem.truth
    found, caption = _out_of_bag(fitted, winner)
    if hasattr(estimator, "support_vectors_"):
        found["support vectors"] = len(estimator.support_)
        if truth.names:
            for code, count in zip(estimator.classes_, estimator.n_support_, strict=True):
                found[f"support vectors of {truth.names[code]}"] = count
        found["training rows"] = estimator.shape_fit_[0]
    if hasattr(estimator, "get_n_leaves"):
        found |= {"leaves": estimator.get_n_leaves(), "depth": estimator.get_depth()}
    if selects_features(estimator) and (weights := fitted.coefficients()) is not None:
        found["features kept"] = int(np.count_nonzero(weights.any(axis=0)))
        found["features in all"] = weights.shape[1]
    if found:
        frame = pd.DataFrame({"fact": list(found), "value": list(found.values())})
        title = "The winner, fitted on all the training rows"
        yield Table("model_facts", title, sections.LEARNED, frame, caption, terminal_rows=6)


def _out_of_bag(fitted: Fitted, winner: Winner) -> tuple[dict[str, float], str]:
    forest, problem = fitted.estimator, winner.problem
    # Bagging has these attributes too, but its members may each see other features.
    if not getattr(forest, "bootstrap", False) or not hasattr(forest, "criterion"):
        return {}, ""
    trees = {"trees": float(len(forest.estimators_))}
    if not fitted.can_replay or winner.evaluation.labelled:
        return trees, "There is no out-of-bag score with resampling, a tagger or hidden labels."
    training = training_rows(problem)
    chosen = np.arange(len(training))
    if len(chosen) > MOST_OUT_OF_BAG_ROWS:
        chosen = np.sort(
            np.random.default_rng(problem.seed).choice(chosen, MOST_OUT_OF_BAG_ROWS, replace=False)
        )
    votes, voted = out_of_bag(forest, fitted.training_features(winner, training[chosen]), chosen)
    if not voted.any():
        return trees, ""
    truth = problem.truth[training[chosen[voted]]]
    if truth.names:
        scores = np.zeros((len(votes), len(truth.names)))
        scores[:, forest.classes_] = votes
        predictions = Predictions(scores.argmax(axis=1), scores, probabilities=True)
    else:
        predictions = Predictions(fitted.original_target(votes))
    metric = winner.result.metric
    caption = (
        f"For the out-of-bag score, each of {len(truth):,} training rows is predicted by the trees that "
        "were not trained on it."
    )
    if truth.units is not None:
        caption += " Those trees may have seen its duplicates or its group, so trust the held-out score."
    return {f"out-of-bag {metric.name}": score_or_nan(metric, truth, predictions), **trees}, caption
