"""The models that are run when the config names none."""

from collections.abc import Callable
from typing import Any

from mlexp.registry.automatic import MOST_DENSE_LEVELS, TYPICAL_TERMS_IN_A_TEXT
from mlexp.registry.models import MODELS
from mlexp.registry.problem import Problem

SLOWEST_FIT = 15
"""In seconds, as the entries estimate them."""
FEWEST_MODELS = 3


def default_models(verb: str, problem: Problem, rows: int, say: Callable[[str], None]) -> Any:
    """The `model` section: for `compare`, the task's models less the slow ones; otherwise the first."""
    models = problem.task.models(problem)
    if verb != "compare":
        return models[0]
    names = [model if isinstance(model, str) else model["type"] for model in models]
    costs = [MODELS[name].seconds(rows, _width(problem)) for name in names]
    limit = max(SLOWEST_FIT, *sorted(costs)[:FEWEST_MODELS])
    if slow := dict.fromkeys(name for name, cost in zip(names, costs, strict=True) if cost > limit):
        say(f"Skipped as too slow for {rows:,} rows: {', '.join(slow)}. Use --model to run them.")
    return {"grid": [model for model, cost in zip(models, costs, strict=True) if cost <= limit]}


def _width(problem: Problem) -> int:
    """Roughly how many values automatic features give a row."""
    types = problem.dataset.types
    dense = [name for name in problem.columns if name not in problem.sparse_columns]
    levels = [problem.variety(name) for name in dense if types[name] == "category"]
    texts = sum(types[name] == "text" for name in dense) + bool(problem.sparse_columns)
    return len(dense) + sum(n for n in levels if n <= MOST_DENSE_LEVELS) + texts * TYPICAL_TERMS_IN_A_TEXT
