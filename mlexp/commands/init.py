"""`mlexp init`: a commented config to start from."""

from pathlib import Path
from typing import Any

import pandas as pd

from mlexp.config import yaml_io
from mlexp.config.experiment import Experiment
from mlexp.core.problem import Problem
from mlexp.data.dataset import Dataset
from mlexp.data.load import load
from mlexp.data.times import as_clock
from mlexp.plan.diagnose import diagnose
from mlexp.registry.tasks import infer_task
from mlexp.report.cells import shortened, visible
from mlexp.report.terminal import Screen

MOST_COLUMNS_LISTED = 200
LONGEST_EXAMPLE = 24
COMMENT_COLUMN = 34


def starter_config(experiment: Experiment, screen: Screen) -> str:
    """A config that, unedited, does what `compare` does without one."""
    config = next(iter(experiment.datasets().values()))
    with experiment.located():
        dataset = load(config, used=(), to_learn=False)
        left_out = diagnose(dataset).left_out
        task = truth = None
        if dataset.target or config.task:
            task = infer_task(dataset, config.task)
            truth = task.encode(dataset, config.positive)
    for note in dataset.notes:
        screen.note(note)
    given = _relative(experiment.resolved()["dataset"])
    lines = ["# Save this in the working directory and run: mlexp compare FILE.yaml", "dataset:"]
    lines += [_setting(key, value) for key, value in given.items() if key != "types"]
    if "target" not in given:
        lines.append(_suggestion("target", _target_guess(dataset), "the column to predict"))
    if task and "task" not in given:
        lines.append(_suggestion("task", task.family, "as inferred"))
    if truth and truth.positive is not None and "positive" not in given:
        lines.append(_suggestion("positive", truth.names[truth.positive], "the class that f1 is about"))
    lines += _roles(given) + _types(dataset, given.get("types", {}), left_out)
    problem = Problem(dataset, task, truth, left_out) if task and truth else None
    return "\n".join([*lines, "", *_pipeline(problem), "", *_evaluation(problem), "", "seed: 0", ""])


def _relative(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _relative(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_relative(item) for item in value]
    if isinstance(value, str) and Path(value).is_relative_to(Path.cwd()):
        return Path(value).relative_to(Path.cwd()).as_posix()  # every system reads forward slashes
    return value


def _target_guess(dataset: Dataset) -> Any:
    names = dataset.target or list(dataset.types)[-1:]
    return names[0] if len(names) == 1 else names


def _line(text: str, comment: str = "") -> str:
    return f"{text:<{COMMENT_COLUMN}} # {visible(comment)}" if comment else text


def _setting(key: str, value: Any) -> str:
    if key == "target" and isinstance(value, list) and len(value) == 1:
        value = value[0]
    return f"  {key}: {yaml_io.inline(value)}"


def _suggestion(key: str, value: Any, comment: str) -> str:
    return _line(f"  # {key}: {yaml_io.inline(value)}", comment)


def _roles(given: dict[str, Any]) -> list[str]:
    roles = {
        "test": ("test.csv", "a file that is scored, and never trained on"),
        "id": (["COLUMN"], "copied into the predictions"),
        "ignore": (["COLUMN"], "never used as features"),
        "group": ("COLUMN", "rows that share this value stay on one side of a split"),
    }
    return [_suggestion(key, *role) for key, role in roles.items() if key not in given]


def _types(dataset: Dataset, declared: dict[str, Any], left_out: dict[str, str]) -> list[str]:
    """The `types` section. Inferred types are written as comments, so that the config changes nothing.

    A declared type would make upper and lower case differ, and would keep an identifier as a feature.
    """
    lines = [_line("  types:", "as inferred; uncomment a line to change it")]
    lines += [f"    {yaml_io.inline(name)}: {yaml_io.inline(kind)}" for name, kind in declared.items()]
    inferred = [name for name in dataset.types if name not in declared]
    for name in inferred[:MOST_COLUMNS_LISTED]:
        values, kind = dataset.frame[name], dataset.types[name]
        about = f"left out: it {left_out[name]}" if name in left_out else _described(values, kind)
        written = list(values.cat.categories) if kind == "ordered" else kind
        lines.append(_line(f"    # {yaml_io.inline(name)}: {yaml_io.inline(written)}", about))
    if len(inferred) > MOST_COLUMNS_LISTED:
        lines.append(f"    # and {len(inferred) - MOST_COLUMNS_LISTED:,} more columns")
    return lines


def _described(values: pd.Series, kind: str) -> str:
    present = values.dropna()
    if present.empty:
        return "empty"
    if kind == "number":
        about = f"{present.min():g} to {present.max():g}"
    elif kind == "time_of_day":
        about = f"{as_clock(present.min())} to {as_clock(present.max())}"
    elif kind == "vector":
        about = f"{len(present.iloc[0]):,} numbers each"
    elif kind == "date":
        about = f"{present.min():%Y-%m-%d} to {present.max():%Y-%m-%d}"
    else:
        about = f"{present.nunique():,} values, such as {shortened(str(present.iloc[0]), LONGEST_EXAMPLE)}"
    missing = len(values) - len(present)
    return f"{about}; {missing:,} missing" if missing else about


def _pipeline(problem: Problem | None) -> list[str]:
    models = problem.task.models(problem) if problem else ["logistic_regression", "random_forest"]
    return [
        _line("features: auto", "by column type and model; see `mlexp list features`"),
        "",
        _line("# steps: [scale, pca]", "between features and model; see `mlexp list steps`"),
        "",
        "# Without `model`, these are compared, except any that are too slow. See `mlexp list models`.",
        "# model:",
        "#   grid:",
        *(f"#     - {yaml_io.inline(model)}" for model in models),
    ]


def _evaluation(problem: Problem | None) -> list[str]:
    lines = ["evaluation:"]
    if problem:
        lines.append(_suggestion("scheme", problem.task.scheme, "see `mlexp list schemes`"))
        metrics = problem.task.metrics(problem.truth)
        lines.append(_suggestion("metrics", metrics, "the first one ranks; see `mlexp list metrics`"))
    return [*lines, _suggestion("folds", 10, "for kfold")]
