"""Which splits a command uses."""

from dataclasses import dataclass, replace

import numpy as np

from mlexp.config.schema import Evaluation
from mlexp.engine.fit import Split
from mlexp.engine.splits import Splitter
from mlexp.errors import UserError
from mlexp.registry.problem import Problem
from mlexp.registry.schemes import SCHEMES

KEY = ("evaluation", "scheme")


@dataclass(frozen=True)
class Design:
    splitter: Splitter
    scheme: str
    splits: list[Split]
    test: Split | None
    """The test file, unless it is what `splits` holds."""
    notes: list[str]


def design(verb: str, problem: Problem, evaluation: Evaluation, twins: np.ndarray | None) -> Design:
    scheme = _scheme(problem, evaluation)
    if verb == "train" and scheme not in ("all", "time_series"):
        scheme = "dev" if "dev" in problem.dataset.parts else "holdout"
        evaluation = evaluation.model_copy(update={"repeats": 1})
    splitter = Splitter(problem, evaluation, scheme, twins)
    test = splitter.test() if scheme != "all" else None
    if verb == "train" and test and len(labelled := splitter.rows_of("test")):
        only = replace(test, held_out=labelled)
        return Design(
            splitter, "holdout", [only], None, [f"Scored on the {len(labelled):,} rows of the test file."]
        )
    if verb == "train" and scheme == "time_series":
        share = (
            evaluation.test_size
            if evaluation.test_size < 1
            else evaluation.test_size / len(splitter.rows_of("train"))
        )
        splitter = replace(
            splitter, evaluation=evaluation.model_copy(update={"folds": max(2, round(1 / share) - 1)})
        )
        return Design(splitter, scheme, splitter.outer()[-1:], test, splitter.notes)
    return Design(splitter, scheme, splitter.outer(), test, list(dict.fromkeys(splitter.notes)))


def _scheme(problem: Problem, evaluation: Evaluation) -> str:
    dataset, task = problem.dataset, problem.task
    given = {key for key in ("folds", "repeats", "test_size", "fold_column") if _is_set(evaluation, key)}
    usual = "dev" if "dev" in dataset.parts and task.supervised else task.scheme
    # `test_size` alone, say, can only mean a hold-out.
    implied = next((name for name in [usual, *SCHEMES] if given <= set(SCHEMES[name].keys)), usual)
    name = (evaluation.scheme or implied).lower()
    for key in sorted(given - set(SCHEMES[name].keys) - {"folds", "test_size"}):
        raise UserError(f"the scheme {name} does not take this.", ("evaluation", key))
    if name == "dev" and "dev" not in dataset.parts:
        raise UserError("this scheme needs the file `dataset.dev`.", KEY)
    if name == "predefined" and not evaluation.fold_column:
        raise UserError("this scheme needs `evaluation.fold_column`.", KEY)
    if name == "all" and task.supervised:
        raise UserError("`all` scores the rows that were trained on, so it is only for clustering.", KEY)
    if evaluation.labelled and not task.stratified:
        raise UserError(f"this hides class labels, and the task is {task.name}.", ("evaluation", "labelled"))
    return name


def _is_set(evaluation: Evaluation, key: str) -> bool:
    return getattr(evaluation, key) != Evaluation.model_fields[key].default
