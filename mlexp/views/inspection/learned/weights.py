"""The heaviest weights of a linear model or of naive Bayes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from mlexp import sections
from mlexp.page import Chart, Table
from mlexp.views.inspection.fitted import Fitted, training_rows
from mlexp.views.inspection.learned.polynomial import to_column_units

if TYPE_CHECKING:
    from mlexp.core.predictions import Truth
    from mlexp.core.problem import Problem
    from mlexp.results.winner import Winner

EACH_WAY = 15
EACH_CLASS = 10
MOST_PANELS = 6
MOST_LISTED = 2000
MOST_LEVELS = 3
LEVEL_OF = "level_of"
BY_EFFECT = (
    "They are ordered by effect: the weight times the feature's standard deviation in the training rows, "
    "so a rare level counts for little."
)


@dataclass(frozen=True)
class Weights:
    """A model's weights, and how to read them."""

    lines: np.ndarray
    """One for each of the estimator's classes; or a single one, for the second class or the number."""
    measure: str
    explanation: str
    per_unit: bool = False
    """Whether a weight multiplies its feature."""
    spreads: np.ndarray | None = None
    """Each feature's standard deviation, where effects order the weights."""

    @property
    def sizes(self) -> np.ndarray:
        return self.lines if self.spreads is None else self.lines * self.spreads

    @property
    def size_column(self) -> str:
        return "weight" if self.spreads is None else "effect"


def heaviest_weights(fitted: Fitted, winner: Winner) -> Iterator[Table]:
    """The features with the largest weights, for each class if there are several."""
    weights = _linear(fitted, winner) or _naive_bayes(fitted.estimator)
    if weights is None or not np.nan_to_num(weights.sizes).any():
        return
    if len(weights.lines) > 1:
        yield from _by_class(fitted, weights, winner.problem.truth)
    else:
        yield from _both_ways(fitted, weights, winner.problem.truth, winner.problem.dataset.target[0])


def selects_features(estimator: Any) -> bool:
    """Whether the model has an L1 penalty, which sets some weights to zero."""
    penalty = getattr(estimator, "penalty", None)
    has_ratio = bool(getattr(estimator, "l1_ratio", 0))
    return penalty == "l1" or (
        has_ratio and (penalty == "elasticnet" or not hasattr(estimator, "n_iter_no_change"))
    )


def _both_ways(fitted: Fitted, weights: Weights, truth: Truth, target: str) -> Iterator[Table]:
    direction = fitted.direction(truth.positive)
    weights = replace(weights, lines=weights.lines * direction)
    line, sizes = weights.lines[0], weights.sizes[0]
    effect = f"raise {fitted.target_name(target)}"
    if truth.names:
        effect = f"favour the class {truth.names[fitted.estimator.classes_[::direction][-1]]!r}"
    positions = np.r_[_largest(sizes, MOST_LISTED // 2), _largest(-sizes, MOST_LISTED // 2)]
    listed = _described(fitted, weights, 0, positions)
    drawn = _varied(listed, listed["weight"] > 0, EACH_WAY).sort_values(weights.size_column, ascending=False)
    caption = f"Positive weights {effect}. {weights.explanation}"
    chart = Chart("bars", weights.size_column, "feature", x_label=weights.measure)
    yield Table("weights", "Heaviest weights", sections.LEARNED, drawn, caption + _few_levels(listed), chart)
    listed = listed.drop(columns=LEVEL_OF)
    listed = listed.sort_values(weights.size_column, ascending=False, key=abs, kind="stable")
    name, title, report_rows = "more_weights", "Weights, heaviest first", 0
    if selects_features(fitted.estimator):
        name, title, report_rows = "kept_features", "Features that the penalty keeps", 20
        caption = f"It keeps {np.count_nonzero(line):,} of {len(line):,} features. {caption}"
    yield Table(name, title, sections.LEARNED, listed, caption, report_rows=report_rows)


def _by_class(fitted: Fitted, weights: Weights, truth: Truth) -> Iterator[Table]:
    codes = fitted.estimator.classes_
    # The words that count against a class tell little, whereas in a table such weights matter as much.
    sizes = np.abs(weights.sizes) if weights.lines.shape[1] <= MOST_LISTED else weights.sizes
    heaviest = [_largest(line, max(MOST_LISTED // len(codes), EACH_CLASS)) for line in sizes]
    lines = np.repeat(np.arange(len(codes)), [len(positions) for positions in heaviest])
    positions = np.concatenate(heaviest)
    listed = _described(fitted, weights, lines, positions)
    listed.insert(0, "class", [truth.names[code] for code in codes[lines]])
    support = np.bincount(truth.values[truth.known], minlength=len(truth.names))[codes]
    largest = listed[np.isin(lines, np.argsort(-support, kind="stable")[:MOST_PANELS])]
    largest = largest[(largest["weight"] > 0) | largest[LEVEL_OF].isna()]
    which = f"each of the {MOST_PANELS} largest classes" if len(codes) > MOST_PANELS else "each class"
    yield Table(
        "weights",
        "Heaviest weights",
        sections.LEARNED,
        _varied(largest, largest["class"], EACH_CLASS),
        f"The features that count most for or against {which}. {weights.explanation}{_few_levels(listed)}",
        Chart("bars", weights.size_column, "feature", panel="class", x_label=weights.measure),
        report_rows=0,
    )
    if len(codes) > MOST_PANELS:
        positive = listed[listed["weight"] > 0]
        varied = _varied(positive, positive["class"], EACH_CLASS // 2)
        frame = varied.groupby("class", sort=False, as_index=False).agg(features=("feature", ", ".join))
        yield Table(
            "features_by_class",
            "The features that most favour each class",
            sections.LEARNED,
            frame,
            "Heaviest first.",
        )
    title = "Weights, heaviest first"
    yield Table(
        "more_weights",
        title,
        sections.LEARNED,
        listed.drop(columns=LEVEL_OF),
        weights.explanation,
        report_rows=0,
    )


def _polynomial_weights(fitted: Fitted, weights: Weights) -> np.ndarray | None:
    """After a polynomial step, the weights of the terms in the columns' own units."""
    matrix = to_column_units(fitted)
    if matrix is None:
        return None
    scales = [meaning.scale for meaning in fitted.meanings(range(weights.lines.shape[1]))]
    return (weights.lines / scales) @ matrix[1:, 1:].T


def _described(
    fitted: Fitted, weights: Weights, lines: np.ndarray | int, positions: np.ndarray
) -> pd.DataFrame:
    """A row for each of the weights at these lines and positions, under its feature's name."""
    values = weights.lines[lines, positions]
    meanings = fitted.meanings(positions)
    frame = pd.DataFrame({"feature": [meaning.name for meaning in meanings], "weight": values})
    if weights.spreads is not None:
        frame.insert(1, "effect", values * weights.spreads[positions])
    scales = np.array([np.nan if meaning.derived else meaning.scale for meaning in meanings])
    if weights.per_unit and (polynomial := _polynomial_weights(fitted, weights)) is not None:
        frame["per_unit"] = polynomial[lines, positions]
    elif weights.per_unit and (np.abs(scales - 1) > 1e-9).any():
        frame["per_unit"] = values / scales
    columns = pd.Series(
        [None if meaning.level is None else meaning.column for meaning in meanings], dtype="str"
    )
    return frame.assign(**{LEVEL_OF: columns if columns.nunique(dropna=False) > 1 else None})


def _varied(listed: pd.DataFrame, sides: pd.Series, count: int) -> pd.DataFrame:
    """The first of each side, where the rare levels of one column may not crowd out the other columns."""
    place = listed.groupby([sides, LEVEL_OF], dropna=False).cumcount()
    varied = listed[listed[LEVEL_OF].isna() | (place < MOST_LEVELS)]
    return varied.groupby(sides[varied.index]).head(count).drop(columns=LEVEL_OF)


def _few_levels(listed: pd.DataFrame) -> str:
    if (listed[LEVEL_OF].value_counts() > MOST_LEVELS).any():
        return (
            " Only the heaviest levels of each column are drawn; the run's other table of weights has more."
        )
    return ""


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest positive values, largest first, without sorting them all."""
    positions = np.flatnonzero(values > 0)
    if len(positions) > count:
        positions = np.sort(positions[np.argpartition(-values[positions], count)[:count]])
    return positions[np.argsort(-values[positions], kind="stable")]


def _linear(fitted: Fitted, winner: Winner) -> Weights | None:
    lines, problem = fitted.coefficients(), winner.problem
    if lines is None:
        return None
    explanation = "A standardised number's weight is per standard deviation of its column."
    if not any(hasattr(group.transformer, "scaler_") for group in fitted.groups):
        explanation = "A weight multiplies its feature as the model sees it."
    if hasattr(fitted.estimator, "thresholds_"):
        explanation = f"A positive weight favours the later classes in their order. {explanation}"
    lines = lines * fitted.target_scale
    # Under an L1 penalty, the levels that it drops are already the reference of the others.
    if not selects_features(fitted.estimator) and (levels := _levels_by_column(fitted, problem)):
        lines = _as_contrasts(lines, levels, fitted, winner)
        explanation += " A level's weight compares it with the average row."
    if not _reads_a_table(fitted, problem):
        return Weights(lines, "Weight", explanation, per_unit=True)
    features = fitted.training_features(winner, training_rows(problem))
    return Weights(
        lines,
        measure="Effect (weight × standard deviation)",
        explanation=f"{explanation} {BY_EFFECT}",
        per_unit=True,
        spreads=np.sqrt(_means_and_variances(features)[1]),
    )


def _means_and_variances(features: Any) -> tuple[np.ndarray, np.ndarray]:
    if sparse.issparse(features):
        return mean_variance_axis(features.tocsr().astype(float), axis=0)
    features = np.asarray(features, dtype=float)
    return features.mean(axis=0), features.var(axis=0)


def _levels_by_column(fitted: Fitted, problem: Problem) -> list[list[int]]:
    """For each category column, the positions of the features that indicate its levels."""
    categories = {name for name in fitted.columns() if problem.dataset.types[name] in ("category", "ordered")}
    if not categories or problem.dataset.sequence:
        return []
    positions = defaultdict(list)
    for position, meaning in enumerate(fitted.meanings(range(fitted.estimator.coef_.shape[-1]))):
        if meaning.level is not None and meaning.column in categories:
            positions[meaning.column].append(position)
    return [levels for levels in positions.values() if len(levels) > 1]


def _as_contrasts(lines: np.ndarray, columns: list[list[int]], fitted: Fitted, winner: Winner) -> np.ndarray:
    """Take from each level's weight the mean weight of its column over the training rows.

    Every row has one level of a column, so what the levels' weights have in common is only a piece of the
    intercept. Left in, it can make both `Male` and `Female` seem to lower an income.
    """
    means, _ = _means_and_variances(fitted.training_features(winner, training_rows(winner.problem)))
    meanings = iter(fitted.meanings(chain.from_iterable(columns)))
    contrasts = lines.copy()
    for positions in columns:
        scales, offsets = np.array([(one.scale, one.offset) for one in islice(meanings, len(positions))]).T
        shares = means[positions] * scales + offsets
        average = (lines[:, positions] / scales) @ shares
        contrasts[:, positions] -= np.outer(average, scales)
    return contrasts


def _reads_a_table(fitted: Fitted, problem: Problem) -> bool:
    """Among words, a rare one with a heavy weight is just what a reader looks for."""
    columns = fitted.columns()
    texts = sum(problem.dataset.types[name] == "text" or name in problem.sparse_columns for name in columns)
    return 2 * texts < len(columns) and not problem.dataset.sequence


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
