"""The heaviest weights of a linear model or of naive Bayes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlexp.page import Chart, Table
from mlexp.results.fitted import Fitted

if TYPE_CHECKING:
    from mlexp.registry.outcomes import Truth
    from mlexp.results.evidence import Evidence

SECTION = "What the model learned"
EACH_WAY = 15
EACH_CLASS = 10
MOST_PANELS = 6
MOST_KEPT_LISTED = 1000


@dataclass(frozen=True)
class Weights:
    lines: np.ndarray
    """One for each of the estimator's classes; or a single one, for the second class or the number."""
    measure: str
    explanation: str
    per_unit: bool = False
    """Whether a weight multiplies its feature."""


def heaviest_weights(fitted: Fitted, evidence: Evidence) -> Iterator[Table]:
    weights = _linear(fitted) or _naive_bayes(fitted.estimator)
    if weights is None or not np.nan_to_num(weights.lines).any():
        return
    if len(weights.lines) > 1:
        yield from _by_class(fitted, weights, evidence.problem.truth)
        return
    truth = evidence.problem.truth
    line = weights.lines[0] * fitted.direction(truth.positive)
    raised = fitted.target_name(evidence.problem.dataset.target[0])
    if truth.names:
        classes = fitted.estimator.classes_[:: fitted.direction(truth.positive)]
        raised = repr(truth.names[classes[-1]])
    order = np.r_[_largest(line, EACH_WAY), _largest(-line, EACH_WAY)[::-1]]
    caption = f"Positive weights {'speak for' if truth.names else 'raise'} {raised}. {weights.explanation}"
    chart = Chart("bars", "weight", "feature", x_label=weights.measure)
    frame = _described(fitted, weights, order, line[order])
    yield Table("weights", "Heaviest weights", SECTION, frame, caption, chart, report_rows=2 * EACH_WAY)
    if selects_features(fitted.estimator):
        kept = _largest(np.abs(line), MOST_KEPT_LISTED)
        caption = (
            f"The L1 penalty keeps {np.count_nonzero(line):,} of {len(line):,} features; heaviest first."
        )
        frame = _described(fitted, weights, kept, line[kept])
        yield Table("kept_features", "Features that the penalty keeps", SECTION, frame, caption)


def selects_features(estimator: Any) -> bool:
    penalty = getattr(estimator, "penalty", None)
    has_ratio = bool(getattr(estimator, "l1_ratio", 0))
    return penalty == "l1" or (
        has_ratio and (penalty == "elasticnet" or not hasattr(estimator, "n_iter_no_change"))
    )


def _by_class(fitted: Fitted, weights: Weights, truth: Truth) -> Iterator[Table]:
    codes = fitted.estimator.classes_
    heaviest = [_largest(line, EACH_CLASS) for line in weights.lines]
    lines = np.repeat(np.arange(len(codes)), [len(positions) for positions in heaviest])
    positions = np.concatenate(heaviest)
    frame = _described(fitted, weights, positions, weights.lines[lines, positions])
    frame.insert(0, "class", [truth.names[code] for code in codes[lines]])
    caption = f"What speaks most for each class. {weights.explanation}"
    chart = Chart("bars", "weight", "feature", panel="class", x_label=weights.measure)
    title = "Heaviest weights of each class"
    if len(codes) <= MOST_PANELS:
        yield Table("weights", title, SECTION, frame, caption, chart, report_rows=0)
        return
    support = np.bincount(truth.values[truth.known], minlength=len(truth.names))[codes]
    drawn = np.isin(lines, np.argsort(-support, kind="stable")[:MOST_PANELS])
    largest = f"Heaviest weights of the {MOST_PANELS} largest classes"
    yield Table("weights_of_largest_classes", largest, SECTION, frame[drawn], caption, chart, report_rows=0)
    yield Table("weights", title, SECTION, frame, caption)


def _described(fitted: Fitted, weights: Weights, positions: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    meanings = fitted.meanings(positions)
    frame = pd.DataFrame({"feature": [meaning.name for meaning in meanings], "weight": values})
    scales = np.array([np.nan if meaning.derived else meaning.scale for meaning in meanings])
    if weights.per_unit and (np.abs(scales - 1) > 1e-9).any():
        frame["per_unit"] = values / scales
    return frame


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest positive values, largest first, without sorting them all."""
    positions = np.flatnonzero(values > 0)
    if len(positions) > count:
        positions = np.sort(positions[np.argpartition(-values[positions], count)[:count]])
    return positions[np.argsort(-values[positions], kind="stable")]


def _linear(fitted: Fitted) -> Weights | None:
    if (lines := fitted.coefficients()) is None:
        return None
    explanation = (
        "A weight is of the feature as the model sees it, so that of a standardised number is per standard "
        "deviation; `per_unit` is then per unit of the column."
    )
    if hasattr(fitted.estimator, "thresholds_"):
        explanation = f"They move a row up the order of the classes. {explanation}"
    return Weights(lines * fitted.target_scale, "Weight", explanation, per_unit=True)


def _naive_bayes(estimator: Any) -> Weights | None:
    if len(getattr(estimator, "classes_", ())) < 2:
        return None
    if hasattr(estimator, "theta_"):
        spread = np.sqrt(estimator.class_prior_ @ estimator.var_)
        values = estimator.theta_ / np.where(spread > 0, spread, np.nan)
        measure = "Difference of means, in standard deviations"
        explanation = "A weight is how far the class's mean lies from the others', in standard deviations."
    elif isinstance(values := getattr(estimator, "feature_log_prob_", None), np.ndarray):
        if hasattr(estimator, "binarize"):
            with np.errstate(divide="ignore"):
                values = values - np.log(-np.expm1(values))
        measure = "Log likelihood ratio"
        explanation = (
            "A weight is the evidence that the feature adds, as a log ratio against the other classes."
        )
    else:
        return None
    values = np.where(np.isfinite(values), values, np.nan)
    against_others = (values - values.mean(axis=0)) * len(values) / (len(values) - 1)
    return Weights(against_others[1:] if len(values) == 2 else against_others, measure, explanation)
