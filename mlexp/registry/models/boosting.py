"""Gradient boosting by LightGBM, XGBoost and CatBoost."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from mlexp.errors import UserError
from mlexp.registry.entries import Call, Context, Model
from mlexp.registry.shortcuts.sizes import SHARED_ROUNDS


@cache
def why_lightgbm_cannot_load() -> str | None:
    """What the user must do to get LightGBM, or None if it works."""
    try:
        import lightgbm  # noqa: F401
    except ImportError:
        return "LightGBM is not installed. Run: pip install lightgbm"
    except OSError:
        return (
            "LightGBM cannot load, most likely because OpenMP is missing. "
            "On a Mac, run `brew install libomp`; on Debian or Ubuntu, `apt install libgomp1`."
        )
    return None


def needs_lightgbm(call: Call, context: Context) -> Call:
    if reason := why_lightgbm_cannot_load():
        raise UserError(reason, context.key)
    return with_rounds_for_classes(call, context)


def with_rounds_for_classes(call: Call, context: Context) -> Call:
    """Each class has a tree in each round, so many classes get fewer and larger steps."""
    task, classes = context.problem.task, len(context.problem.truth.names)
    if task.predicts != "class" or classes <= 2:
        return call
    return call.with_defaults(max_rounds=200 if classes <= 10 else 100)


def lightgbm_effort(parameters: Mapping[str, Any]) -> float:
    """Early stopping and the fit that follows it take about 400 rounds together."""
    rounds = parameters.get("n_estimators") or min(400, 1.5 * parameters.get("max_rounds", 400))
    for_pairs = 1.5 if parameters.get("pairs") else 1
    return for_pairs * rounds / 400 * (parameters.get("num_leaves", 31) / 31) ** 0.4


BOOSTING = Model(
    summary="",
    native_categories=True,
    native_missing=True,
    prefers_text_scores=True,
    adapt=with_rounds_for_classes,
    iterations="n_estimators",
    shortcut=SHARED_ROUNDS,
    view="boosting",
    complexity=4,
    seconds=lambda rows, columns: 0.1 + columns * 4e-3 + rows * (columns + 25) * 2e-6,
    class_factor=lambda classes: 0.45 * classes,
)
ROUNDS_AND_RATES: dict[str, list[Any]] = {
    "n_estimators": [50, 100, 300, 1000],
    "learning_rate": [0.02, 0.05, 0.1],
}

ENTRIES = {
    "lightgbm": replace(
        BOOSTING,
        summary="Gradient boosting by LightGBM, which chooses its rounds by early stopping",
        classifier="mlexp.estimators.lightgbm.LightGBMClassifier",
        regressor="mlexp.estimators.lightgbm.LightGBMRegressor",
        adapt=needs_lightgbm,
        effort=lightgbm_effort,
        why_unavailable=why_lightgbm_cannot_load,
        tune={
            "num_leaves": [6, 20, 60],
            "min_child_samples": [5, 30],
            "colsample_bynode": [0.3, 0.6, 1.0],
            "reg_lambda": [0.1, 1, 10],
            **ROUNDS_AND_RATES,
        },
        main=("num_leaves", "min_child_samples"),
    ),
    "xgboost": replace(
        BOOSTING,
        summary="Gradient boosting by XGBoost, with early stopping (an optional extra)",
        classifier="mlexp.estimators.xgboost.XGBoostClassifier",
        regressor="mlexp.estimators.xgboost.XGBoostRegressor",
        extra="boosting",
        tune={
            "max_depth": [3, 6, 9],
            "min_child_weight": [0.3, 5],
            "colsample_bynode": [0.3, 0.6, 1.0],
            "reg_lambda": [0.1, 1, 10],
            **ROUNDS_AND_RATES,
        },
        main=("max_depth", "min_child_weight"),
    ),
    "catboost": replace(
        BOOSTING,
        summary="Gradient boosting by CatBoost, with early stopping (an optional extra)",
        classifier="mlexp.estimators.catboost.CatBoostClassifier",
        regressor="mlexp.estimators.catboost.CatBoostRegressor",
        extra="catboost",
        adapt=None,
        # Its random choices depend on the number of rounds, so a longer run does not contain a shorter one.
        shortcut=None,
        needs_fresh_worker=True,
        tune={"depth": [4, 6, 8], "l2_leaf_reg": [1, 10], **ROUNDS_AND_RATES},
        main=("depth", "l2_leaf_reg"),
        seconds=lambda rows, columns: 4 * BOOSTING.seconds(rows, columns),
    ),
}
