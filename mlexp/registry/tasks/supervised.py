"""One class or one number for each row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlexp.core.class_balance import is_skewed
from mlexp.core.predictions import Predictions, Truth
from mlexp.errors import no_such
from mlexp.registry.tasks.task import Task

if TYPE_CHECKING:
    from mlexp.core.problem import Problem
    from mlexp.data.dataset import Dataset

OBVIOUS_PAIRS = [
    ("0", "1"),
    ("0.0", "1.0"),
    ("no", "yes"),
    ("n", "y"),
    ("false", "true"),
    ("-1", "+1"),
    ("-1", "1"),
]
LOWEST_SCORE = -1e30
PREDICT_THE_LIKELIEST = ("RandomForest", "ExtraTrees", "HistGradientBoosting", "KNeighbors", "Multinomial")
"""Models whose `predict` would only work out their probabilities a second time."""


def encode_classes(dataset: Dataset, positive: str | None) -> Truth:
    labels = dataset.frame[dataset.target[0]].cat.remove_unused_categories()
    codes, names = labels.cat.codes.to_numpy(dtype=np.intp), tuple(labels.cat.categories)
    training = codes[dataset.parts["train"]]
    counts = np.bincount(training[training >= 0], minlength=len(names))
    return Truth(codes, codes >= 0, names, positive_class(names, counts, positive))


def positive_class(names: tuple[str, ...], counts: np.ndarray, wanted: str | None) -> int | None:
    folded = [name.casefold() for name in names]
    if wanted is not None:
        if wanted.casefold() not in folded:
            raise no_such("class", wanted, names, ("dataset", "positive"))
        return names.index(wanted) if wanted in names else folded.index(wanted.casefold())
    present = np.flatnonzero(counts).tolist()
    if len(present) != 2:
        return None
    for pair in OBVIOUS_PAIRS:
        if set(pair) == {folded[code] for code in present}:
            return folded.index(pair[1])
    return min(reversed(present), key=lambda code: counts[code])


def predict_classes(model: Any, X: Any, truth: Truth) -> Predictions:
    probabilities = hasattr(model, "predict_proba")
    if not hasattr(model, "classes_") or not (probabilities or hasattr(model, "decision_function")):
        return Predictions(_codes(model.predict(X)))
    seen = np.asarray(model.classes_, dtype=int)
    given = np.asarray(model.predict_proba(X) if probabilities else model.decision_function(X))
    if np.isnan(given).any():
        raise ValueError("the model's class scores are not numbers (NaN)")
    if given.ndim == 1:
        given = np.column_stack([-given, given])
    values = _codes(seen[given.argmax(axis=1)] if _predicts_the_likeliest(model) else model.predict(X))
    scores = np.full((len(values), len(truth.names)), 0.0 if probabilities else LOWEST_SCORE)
    scores[:, seen] = given[:, : len(seen)]
    predictions = Predictions(values, scores, probabilities)
    return decided_by_cost(predictions, truth) if decides_by_cost(model, truth) else predictions


def _predicts_the_likeliest(model: Any) -> bool:
    """Whether `predict` would only work out the class scores again, and take the highest."""
    kind = type(model)
    if kind.__module__.startswith("sklearn."):
        return kind.__name__.startswith(PREDICT_THE_LIKELIEST)
    return kind.__module__.startswith("mlexp.") and getattr(kind, "predicts_the_likeliest", False)


def decides_by_cost(model: Any, truth: Truth) -> bool:
    """Whether there are costs, and the model has probabilities for them and no rule of its own."""
    return (
        bool(truth.costs) and hasattr(model, "predict_proba") and not getattr(model, "decides_itself", False)
    )


def decided_by_cost(predictions: Predictions, truth: Truth) -> Predictions:
    """With costs, each row's class becomes the one with the least expected cost under its probabilities."""
    if not truth.costs or predictions.scores is None:
        return predictions
    from mlexp.estimators.least_cost import cheapest_classes

    return replace(predictions, values=_codes(cheapest_classes(predictions.scores, truth.costs)))


def with_cost_decisions(model: Any, truth: Truth, labels: Sequence[Any]) -> Any:
    """The model, made to decide by itself as `predict_classes` does for it. `labels` are its classes."""
    from mlexp.estimators.least_cost import LeastCost

    return LeastCost(model, truth.costs, labels) if decides_by_cost(model, truth) else model


def _codes(predicted: Any) -> np.ndarray:
    return np.asarray(predicted).ravel().astype(np.int32)


def spell_classes(model: Any, truth: Truth) -> Any:
    from mlexp.estimators.wrappers import SpelledClasses

    return SpelledClasses(with_cost_decisions(model, truth, tuple(range(len(truth.names)))), truth.names)


def class_metrics(truth: Truth) -> list[str]:
    """The default metrics. The first one ranks, so on skewed classes the majority must not win it."""
    skewed = is_skewed(np.bincount(truth.values[truth.known]))
    if truth.positive is None:
        return ["f1_macro", "accuracy"] if skewed else ["accuracy", "f1_macro"]
    if skewed:
        return ["roc_auc", "f1", "precision", "recall", "accuracy"]
    return ["accuracy", "f1", "precision", "recall", "roc_auc"]


def encode_numbers(dataset: Dataset, positive: str | None) -> Truth:
    values = dataset.frame[dataset.target[0]].to_numpy(dtype=float)
    return Truth(values, ~np.isnan(values))


def predict_numbers(model: Any, X: Any, truth: Truth) -> Predictions:
    values = np.asarray(model.predict(X), dtype=float).reshape(-1, *truth.values.shape[1:])
    if not np.isfinite(values).all():
        raise ValueError("the model predicted infinite or missing values")
    return Predictions(values)


def classifiers(problem: Problem) -> list[str]:
    if problem.has_media:
        return ["logistic_regression", "linear_svm", "svm", "knn"]
    if problem.wide:
        return ["naive_bayes", "logistic_regression", "linear_svm", "sgd", "knn"]
    trees = ["decision_tree", "random_forest", "gradient_boosting"]
    return ["logistic_regression", "naive_bayes", "knn", "svm", *trees]


def regressors(problem: Problem) -> list[str]:
    if problem.has_media:
        return ["ridge", "svm", "knn"]
    if problem.wide:
        return ["ridge", "linear_svm", "sgd", "knn", "gradient_boosting"]
    return ["ridge", "knn", "svm", "decision_tree", "random_forest", "gradient_boosting"]


ENTRIES = {
    "classification": Task(
        name="classification",
        summary="One class for each row",
        predicts="class",
        role="classifier",
        fits=lambda dataset: [dataset.types[name] for name in dataset.target] in (["category"], ["ordered"]),
        encode=encode_classes,
        predict=predict_classes,
        deliver=spell_classes,
        metrics=class_metrics,
        models=classifiers,
        has_portfolio=True,
        stratified=True,
        views=("classification", "decisions", "mistakes", "inspection.learned", "inspection.explanations"),
    ),
    "regression": Task(
        name="regression",
        summary="One number for each row",
        predicts="number",
        role="regressor",
        fits=lambda dataset: [dataset.types[name] for name in dataset.target] == ["number"],
        encode=encode_numbers,
        predict=predict_numbers,
        metrics=lambda truth: ["rmse", "mae", "r2"],
        models=regressors,
        has_portfolio=True,
        views=("regression", "mistakes", "inspection.learned", "inspection.explanations"),
    ),
}
