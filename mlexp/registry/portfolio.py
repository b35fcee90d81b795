"""The models that a default `compare` runs for one class or number a row, written as in a config.

They are chosen to differ from each other, so that their ensemble beats them all, and are listed by gain for
their cost. `benchmarks/automl.py` names the tables that they were chosen on.
"""

import math
from collections.abc import Callable, Iterator
from itertools import count
from random import Random
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlexp.core.problem import Problem

type Members = dict[str, dict[str, Any]]

ROWS_OF_A_TINY_TABLE = 500
MANY_CLASSES = 6
"""From here on boosting is dear, as it grows a tree for each class."""
MOST_ROUNDS_FROM_ROWS = {80_000: 200, 250_000: 100}
"""A large table bears fewer and larger steps of boosting."""
FEWEST_COLUMNS_FOR_LASSO = 50
FOREST_MEGABYTES = 15
FOREST_TREES = 60

SMOOTH_NETWORK = {"type": "network", "ramps": 0, "epochs": 60, "weight_decay": 0.1}
WIDER = {"hidden_layer_sizes": [192, 128], "weight_decay": 0.2}
SMALL_TREES = {"type": "lightgbm", "num_leaves": 6, "colsample_bynode": 0.3, "subsample": 0.8}
LARGE_TREES = {"type": "lightgbm", "min_child_samples": 10, "colsample_bynode": 0.5}
PAIRED_TREES = LARGE_TREES | {"pairs": 12}
RANDOM_TREES = {
    "type": "lightgbm",
    "extra_trees": True,
    "num_leaves": 40,
    "min_child_samples": 3,
    "colsample_bynode": 0.7,
    "reg_lambda": 0.3,
}


def portfolio(problem: Problem) -> Members:
    """The members of the default ensemble, by name."""
    linear = "logistic_regression" if problem.task.role == "classifier" else "ridge"
    if problem.wide:
        return _for_text(problem, linear)
    classes = len(problem.truth.names)
    target = {"target_transform": "log"} if _is_skewed(problem) else {}
    members: Members = {
        linear: {"type": linear},
        "lightgbm": LARGE_TREES,
        **_lasso(problem),
        "network": {"type": "network"},
        "additive": {"type": "additive", **target},
        "kernel_ridge": {"type": "kernel_ridge", **target},
        "extra_trees": _forest(problem),
        "network_smooth": SMOOTH_NETWORK | (WIDER if classes >= MANY_CLASSES else {}),
        "lightgbm_random": RANDOM_TREES,
        "lightgbm_pairs": PAIRED_TREES,
        "lightgbm_small": SMALL_TREES,
    }
    if is_tiny(problem):
        # The textbook forest is fitted anyway, and on so few rows it is small enough to save.
        kept = (linear, "lasso", "lightgbm", "additive", "kernel_ridge")
        tiny = {name: member for name, member in members.items() if name in kept}
        return tiny | {
            "lightgbm": SMALL_TREES | {"max_rounds": 150},
            "random_forest": {"type": "random_forest"},
        }
    for fewest_rows, rounds in MOST_ROUNDS_FROM_ROWS.items():
        if _rows(problem) >= fewest_rows:
            members["lightgbm"] = LARGE_TREES | {"num_leaves": 63, "max_rounds": rounds}
    is_large = _rows(problem) >= min(MOST_ROUNDS_FROM_ROWS)
    if classes > 2 or is_large:
        del members["lightgbm_small"]
    if classes >= MANY_CLASSES or is_large or _amounts(problem) < 2:
        del members["lightgbm_pairs"]
    if classes >= MANY_CLASSES:
        del members["lightgbm_random"]
    return members


def _lasso(problem: Problem) -> Members:
    """Where columns are many for the rows, as with genes, few may matter, and an L1 penalty finds those."""
    rows = _rows(problem)
    if len(problem.columns) < max(FEWEST_COLUMNS_FOR_LASSO, rows / 4):
        return {}
    # Both penalties are near the pull that a useless column has by chance.
    if problem.task.role == "classifier":
        penalty = {"l1_ratio": 1, "solver": "newton-cd", "alpha": round(0.3 * rows**0.5, 1)}
        return {"lasso": {"type": "logistic_regression", **penalty}}
    return {"lasso": {"type": "lasso", "alpha": round(rows**-0.5, 4), "target_transform": "standard"}}


def _for_text(problem: Problem, linear: str) -> Members:
    names = ["linear_svm", linear]
    if problem.task.role == "classifier":
        names.append("naive_bayes")
    members: Members = {name: {"type": name} for name in names}
    if len(problem.columns) > 1:
        members["lightgbm"] = SMALL_TREES
    return members


def single_model(problem: Problem) -> list[Any]:
    """For the commands that take one model: the first of these that can be loaded."""
    is_classifier = problem.task.role == "classifier"
    if problem.wide:
        return ["calibrated_svm" if is_classifier else "ridge"]
    if is_tiny(problem):
        return ["logistic_regression" if is_classifier else "ridge"]
    return ["lightgbm", "gradient_boosting"]


def variations(problem: Problem) -> Iterator[tuple[str, dict[str, Any]]]:
    """Endless further members for a budget: a few that are known to pay, and then seeded draws."""
    families = TEXT_FAMILIES if problem.wide else TABLE_FAMILIES
    if not problem.wide:
        yield "network_large", {"type": "network", "hidden_layer_sizes": [256, 256, 128], "epochs": 80}
        yield "lightgbm_deep", LARGE_TREES | {"num_leaves": 100, "min_child_samples": 5, "subsample": 0.8}
        yield "kernel_ridge_large", {"type": "kernel_ridge", "landmarks": 2500}
    random = Random(problem.seed)
    for number in count(2):
        for draw in families:
            member = draw(random)
            yield f"{member['type']}_{number}", member


def _between(random: Random, low: float, high: float) -> float:
    """Drawn evenly on a log scale, to two digits."""
    return float(f"{math.exp(random.uniform(math.log(low), math.log(high))):.2g}")


def _some_network(random: Random) -> dict[str, Any]:
    return {
        "type": "network",
        "hidden_layer_sizes": random.choice([[256, 128], [128, 128, 128], [192, 96]]),
        "epochs": random.choice([60, 120]),
        "learning_rate": _between(random, 0.004, 0.02),
        "weight_decay": _between(random, 0.03, 0.5),
        "ramps": random.choice([0, 4, 16]),
        "random_state": random.randrange(1000),
    }


def _some_trees(random: Random) -> dict[str, Any]:
    return {
        "type": "lightgbm",
        "num_leaves": round(_between(random, 4, 100)),
        "min_child_samples": round(_between(random, 2, 50)),
        "colsample_bytree": random.choice([0.5, 0.8, 1.0]),
        "colsample_bynode": random.choice([0.3, 0.6, 1.0]),
        "subsample": random.choice([0.6, 0.8, 1.0]),
        "reg_lambda": _between(random, 0.03, 20),
        "extra_trees": random.random() < 0.4,
        "pairs": random.choice([0, 8, 24]),
    }


def _some_svm(random: Random) -> dict[str, Any]:
    return {"type": "linear_svm", "C": _between(random, 0.03, 10)}


TABLE_FAMILIES: list[Callable[[Random], dict[str, Any]]] = [_some_network, _some_trees]
TEXT_FAMILIES: list[Callable[[Random], dict[str, Any]]] = [_some_svm]


def _forest(problem: Problem) -> dict[str, Any]:
    """Its trees are kept small enough to save. A tree has two nodes for each leaf."""
    node_bytes = 64 + 8 * max(1, len(problem.truth.names))
    leaves = max(2, round(FOREST_MEGABYTES * 1e6 / (FOREST_TREES * 2 * node_bytes)))
    return {
        "type": "extra_trees",
        "n_estimators": FOREST_TREES,
        "max_features": 0.33,
        "max_leaf_nodes": leaves,
    }


def is_tiny(problem: Problem) -> bool:
    """Whether there are too few rows for the larger models to pay."""
    return _rows(problem) < ROWS_OF_A_TINY_TABLE


def _rows(problem: Problem) -> int:
    return int(problem.truth.known[problem.dataset.parts["train"]].sum())


def _amounts(problem: Problem) -> int:
    """How many columns are numbers, and not just indicators."""
    types = problem.dataset.types
    return sum(types[name] == "number" and problem.variety(name) > 2 for name in problem.columns)


def _is_skewed(problem: Problem) -> bool:
    """Whether the target is an amount with a long tail, such as a price, which a logarithm evens out."""
    if problem.task.role != "regressor":
        return False
    training = problem.truth[problem.dataset.parts["train"]]
    values = training.values[training.known]
    if values.min() <= 0 or values.min() == values.max():
        return False
    values = values / values.max()  # cubes of huge values overflow
    return bool((((values - values.mean()) / values.std()) ** 3).mean() > 1)
