"""A data set's config to a Problem: the rows, the task, the target, and what is wrong with them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from mlexp.config.candidate import Recipe
from mlexp.config.experiment import Experiment
from mlexp.config.schema import DatasetConfig
from mlexp.core.problem import Problem
from mlexp.data.dataset import Dataset
from mlexp.data.load import load
from mlexp.data.names import match_columns
from mlexp.engine.splitter import group_codes
from mlexp.pipelines.feature_groups import column_patterns
from mlexp.plan.costs import with_costs
from mlexp.plan.diagnose import Diagnosis, diagnose
from mlexp.plan.diagnose.structure import freedom_of
from mlexp.plan.diagnose.time_order import names_a_series
from mlexp.plan.huge_numbers import refuse_huge_numbers
from mlexp.plan.splits import choose_scheme
from mlexp.registry.metrics import METRICS
from mlexp.registry.schemes import SCHEMES, Scheme
from mlexp.registry.tasks import infer_task
from mlexp.stats.column import column_of


def load_problem(
    config: DatasetConfig, experiment: Experiment, recipes: list[Recipe]
) -> tuple[Problem, Diagnosis]:
    """Read the rows, and pose them as a task with the structure that they show."""
    evaluation = experiment.evaluation
    family = config.task or _family_of(evaluation.metrics)
    ignored = [*config.ignore, *filter(None, [evaluation.fold_column])]
    named, automatic = _named_columns(recipes)
    config = config.model_copy(update={"task": family, "ignore": ignored})
    dataset = load(config, used=None if automatic else [*named, *evaluation.slices], seed=experiment.seed)
    task = infer_task(dataset, family)
    columns = {name for pattern in named for name in match_columns(pattern, dataset.types)}
    refuse_huge_numbers(dataset, [*dataset.target, *(dataset.inputs if automatic else sorted(columns))])
    freedom = replace(freedom_of(config, evaluation), columns=automatic)
    diagnosis = diagnose(dataset, evaluation.duplicates, columns, freedom, supervised=task.supervised)
    dataset = replace(dataset, group=diagnosis.group, time=diagnosis.time)
    duplicates = _for_all_parts(diagnosis.duplicates, dataset)
    groups = group_codes(dataset.frame, dataset.group or dataset.sequence)
    scheme = SCHEMES[choose_scheme(dataset, task, evaluation)]
    truth = replace(
        task.encode(dataset, config.positive),
        weights=dataset.frame[dataset.weight].fillna(1).to_numpy(dtype=float) if dataset.weight else None,
        units=duplicates if groups is None else groups,
        sequences=group_codes(dataset.frame, dataset.sequence),
        times=_times(dataset, scheme),
    )
    truth = with_costs(truth, task, evaluation.costs)
    series = None if truth.times is None else _series(dataset)
    problem = Problem(
        dataset,
        task,
        truth,
        diagnosis.left_out,
        experiment.seed,
        duplicates,
        series,
        is_stream=scheme.streams,
        revisions=experiment.revisions,
    )
    return problem, diagnosis


def task_note(problem: Problem) -> str:
    """The task and its classes, in words."""
    task, truth, target = problem.task, problem.truth, problem.dataset.target
    words = [f"Task: {task.name}" + (f" of {target[0]!r}" if len(target) == 1 and task.supervised else "")]
    if truth.names and task.supervised:
        words.append(f"{len(truth.names):,} {'targets' if truth.several_targets else 'classes'}")
    if truth.positive is not None and task.supervised:
        words.append(f"positive class {truth.names[truth.positive]!r}")
    unknown = int((~truth.known[problem.dataset.parts["train"]]).sum()) if task.supervised else 0
    if unknown:
        words.append(f"{unknown:,} rows have no target, and are never scored")
    return "; ".join(words) + "."


def _family_of(metrics: list[str]) -> str | None:
    """Metrics for regression make whole numbers a quantity."""
    known = [METRICS[name] for name in metrics if name in METRICS]
    return "regression" if known and all(metric.families == ["regression"] for metric in known) else None


def _named_columns(recipes: Iterable[Recipe]) -> tuple[list[str], bool]:
    """The columns that the config lists, and whether anything reads columns that it does not list."""
    named: dict[str, None] = {}
    automatic = False
    for recipe in recipes:
        listed = [column_patterns(group) for group in (recipe.features or {}).values()]
        named |= dict.fromkeys(pattern for patterns in listed for pattern in patterns)
        automatic |= not listed or not all(listed)
    return list(named), automatic or not named


def _for_all_parts(duplicates: np.ndarray | None, dataset: Dataset) -> np.ndarray | None:
    """The codes of the training rows, and a code of its own for each row of `dev` and `test`."""
    if duplicates is None:
        return None
    return pd.factorize(np.concatenate([duplicates, np.arange(len(duplicates), len(dataset.frame))]))[0]


def _series(dataset: Dataset) -> str | None:
    if not dataset.time:
        return None
    times = dataset.time_steps[dataset.parts["train"]]
    names = [name for name in dataset.inputs if name not in dataset.time]
    return next((name for name in names if names_a_series(column_of(dataset, name), times)), None)


def _times(dataset: Dataset, scheme: Scheme) -> np.ndarray | None:
    """Without a time column, a scheme in time order takes the order of the file."""
    if dataset.time and scheme.holds_rows_out and not scheme.shuffles:
        return dataset.time_steps
    return np.arange(len(dataset.frame)) if scheme.ordered_in_time else None
