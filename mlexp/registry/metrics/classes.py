"""Metrics of predicted classes. All that they need of a confusion matrix is its diagonal and its margins."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mlexp.core.predictions import Predictions, Truth
from mlexp.registry.metrics.metric import ANY_CLASSES, ONE_CLASS_A_ROW, Blocks, Metric

HITS, ACTUAL, PREDICTED, COVERED = range(4)
"""The rows of a tally. A macro average takes the classes whose `COVERED` is not zero."""
UNTAGGED = "(untagged)"
"""The prediction for a word that a scored file has no tag for. It is wrong, but is no class of its own."""

type Ratio = Callable[[np.ndarray], np.ndarray]


def right(truth: Truth, predictions: Predictions) -> np.ndarray:
    """Which rows are predicted correctly. With several labels, all of them must be."""
    equal = truth.values == predictions.values
    return equal if equal.ndim == 1 else equal.all(axis=1)


def wrong(truth: Truth, predictions: Predictions) -> np.ndarray:
    """Which rows are predicted wrongly."""
    return ~right(truth, predictions)


def share_right(truth: Truth, predictions: Predictions, blocks: Blocks) -> np.ndarray:
    """The tally of wrong rows (column 0) and right rows (column 1)."""
    return blocks.count(right(truth, predictions), 2)


def accuracy(sums: np.ndarray) -> np.ndarray:
    """Right rows / all rows."""
    return sums[:, 1] / sums.sum(axis=1)


def wrong_labels(truth: Truth, predictions: Predictions, blocks: Blocks) -> np.ndarray:
    """The tally of the share of each row's labels that is wrong."""
    return blocks.average((truth.values != predictions.values).reshape(len(truth), -1).mean(axis=1))


def margins(truth: Truth, predictions: Predictions, blocks: Blocks) -> np.ndarray:
    """The confusion matrix's diagonal and margins, indexed by block, `HITS` to `COVERED`, and class."""
    if truth.several_targets:
        y_true = truth.values == 1
        y_pred = predictions.values == 1
        return blocks.add(y_true & y_pred, y_true, y_pred, np.ones_like(y_true))
    classes = len(truth.names)
    outcomes = blocks.count(truth.values + np.intp(classes) * right(truth, predictions), 2 * classes)
    hits = outcomes[:, classes:]
    actual = outcomes[:, :classes] + hits
    predicted = blocks.count(predictions.values, classes)
    covered = actual + predicted
    if UNTAGGED in truth.names:
        covered[:, truth.names.index(UNTAGGED)] = 0
    return np.stack([hits, actual, predicted, covered], axis=1)


def positive_margins(truth: Truth, predictions: Predictions, blocks: Blocks) -> np.ndarray:
    """`HITS`, `ACTUAL` and `PREDICTED` of the positive class, and then the number of rows."""
    cells = 2 * (truth.values == truth.positive) + (predictions.values == truth.positive)
    return blocks.count(cells, 4) @ _FROM_TWO_BY_TWO


_FROM_TWO_BY_TWO = np.array([[0, 0, 0, 1], [0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]])


def precision(sums: np.ndarray) -> np.ndarray:
    """True positives / predicted positives."""
    return sums[:, HITS] / sums[:, PREDICTED]


def recall(sums: np.ndarray) -> np.ndarray:
    """True positives / actual positives."""
    return sums[:, HITS] / sums[:, ACTUAL]


def f1(sums: np.ndarray) -> np.ndarray:
    """The harmonic mean of precision and recall."""
    return 2 * sums[:, HITS] / (sums[:, ACTUAL] + sums[:, PREDICTED])


def specificity(sums: np.ndarray) -> np.ndarray:
    """True negatives / actual negatives."""
    hits, actual, predicted, rows = sums.T
    return 1 - (predicted - hits) / (rows - actual)


def _average(by_class: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # A class that is never predicted counts as 0: leaving it out would reward ignoring it.
    return (np.where(np.isnan(by_class), 0, by_class) * weights).sum(axis=1) / weights.sum(axis=1)


def macro(ratio: Ratio, sums: np.ndarray) -> np.ndarray:
    """The ratio's mean over the classes, each counting equally."""
    return _average(ratio(sums), sums[:, COVERED] > 0)


def weighted(ratio: Ratio, sums: np.ndarray) -> np.ndarray:
    """The ratio's mean over the classes, weighted by their sizes."""
    return _average(ratio(sums), sums[:, ACTUAL])


def micro(ratio: Ratio, sums: np.ndarray) -> np.ndarray:
    """The ratio of the counts of all the classes together."""
    return ratio(sums.sum(axis=2))


def balanced_accuracy(sums: np.ndarray) -> np.ndarray:
    """The mean recall of the classes that occur."""
    return _average(recall(sums), sums[:, ACTUAL] > 0)


def _shares(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The accuracy, and each class's share of the truth and of the predictions."""
    rows = sums[:, ACTUAL].sum(axis=1, keepdims=True)
    predicted_rows = sums[:, PREDICTED].sum(axis=1, keepdims=True)
    return sums[:, HITS].sum(axis=1) / rows[:, 0], sums[:, ACTUAL] / rows, sums[:, PREDICTED] / predicted_rows


def kappa(sums: np.ndarray) -> np.ndarray:
    """Cohen's kappa: the agreement beyond what the class shares alone would give."""
    agreement, actual, predicted = _shares(sums)
    expected = (actual * predicted).sum(axis=1)
    return (agreement - expected) / (1 - expected)


def mcc(sums: np.ndarray) -> np.ndarray:
    """Matthews' correlation coefficient, for any number of classes."""
    agreement, actual, predicted = _shares(sums)
    actual_spread = 1 - (actual**2).sum(axis=1)
    predicted_spread = 1 - (predicted**2).sum(axis=1)
    correlation = (agreement - (actual * predicted).sum(axis=1)) / np.sqrt(actual_spread * predicted_spread)
    # As predictions approach a constant the correlation tends to 0, which is the baseline's score.
    return np.where(actual_spread > 0, np.where(predicted_spread > 0, correlation, 0), np.nan)


def needs_positive(name: str, truth: Truth) -> str | None:
    """Why a metric of the positive class cannot be used, or None if there is such a class."""
    if truth.positive is not None:
        return None
    averaged = "balanced_accuracy" if name == "specificity" else f"{name}_macro"
    also = "" if name == "f1" else " or f1_macro"
    return (
        f"{name} needs two classes, one of them positive, but there are {len(truth.names)}. "
        f"Use {averaged}{also}, or name one class as dataset.positive."
    )


_RATIOS: dict[str, tuple[Ratio, str, str]] = {
    "precision": (
        precision,
        "Share of the predicted positives that are right",
        "nothing is predicted positive",
    ),
    "recall": (recall, "Share of the positives that are found", "no row is positive"),
    "f1": (f1, "Harmonic mean of precision and recall", "no row is positive, and none is predicted to be"),
}
_AVERAGES = {
    "macro": (macro, "averaged over the classes"),
    "micro": (micro, "from the counts of all classes together"),
    "weighted": (weighted, "averaged over the classes by their size"),
}
_counted = partial(Metric, row_by_row=True)
_of_positive = partial(_counted, tasks=ONE_CLASS_A_ROW, tally=positive_margins, check=needs_positive)
_of_classes = partial(
    _counted, tasks=ONE_CLASS_A_ROW, tally=margins, undefined="the rows have only one class"
)
_of_rows = partial(_counted, tasks=ANY_CLASSES, tally=share_right, finish=accuracy, successes=right)

ENTRIES = [
    _of_rows(name="accuracy", summary="Share of the rows that are right"),
    _of_rows(
        name="error_rate",
        summary="Share of the rows that are wrong",
        finish=lambda sums: accuracy(sums[:, ::-1]),
        successes=wrong,
        higher_is_better=False,
    ),
    _of_classes(name="balanced_accuracy", summary="Mean recall of the classes", finish=balanced_accuracy),
    *(
        _of_positive(name=name, summary=summary, finish=ratio, undefined=undefined)
        for name, (ratio, summary, undefined) in _RATIOS.items()
    ),
    *(
        _of_classes(
            name=f"{name}_{kind}",
            summary=f"{name.capitalize()} {how}",
            tasks=ANY_CLASSES,
            finish=partial(average, ratio),
            undefined=undefined,
        )
        for name, (ratio, _, undefined) in _RATIOS.items()
        for kind, (average, how) in _AVERAGES.items()
    ),
    _of_positive(
        name="specificity",
        summary="Share of the negatives that are predicted negative",
        finish=specificity,
        undefined="no row is negative",
    ),
    _of_classes(name="kappa", summary="Cohen's agreement beyond chance", finish=kappa, bounds=(-1, 1)),
    _of_classes(
        name="mcc", summary="Matthews correlation of truth and prediction", finish=mcc, bounds=(-1, 1)
    ),
    Metric(
        name="hamming_loss",
        summary="Share of the single labels that are wrong",
        tasks=ANY_CLASSES,
        tally=wrong_labels,
        higher_is_better=False,
    ),
    _of_rows(name="subset_accuracy", summary="Share of the rows with every label right", tasks=("labels",)),
]
