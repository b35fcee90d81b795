"""From a command's sources to its function in `commands/`: the way in for the command line and for Python.

A command is imported only after its config has been checked, because scikit-learn takes a second to import
and a spelling mistake should be reported at once. Meanwhile the painter's process imports matplotlib.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlexp.config.experiment import Experiment, load_experiment
from mlexp.errors import UserError, no_such
from mlexp.registry.lookup import check_names, tunable
from mlexp.registry.metrics import get_metric
from mlexp.registry.schemes import SCHEMES
from mlexp.runs.folder import RECORD, RunFolder, find_run, names_containing
from mlexp.runs.options import Options
from mlexp.runs.run import Run


@dataclass(frozen=True)
class Changes:
    """What options such as `--target` and `--set` change in a config."""

    target: str | Sequence[str] | None = None
    model: Any = None
    set: Mapping[str, Any] | Sequence[str] | str | None = None
    tune: bool = False
    race: bool | None = None
    budget: float | None = None
    ids: Sequence[str] = ()
    metrics: Sequence[str] = ()
    simplest: bool = False
    ignore: Sequence[str] = ()

    def applied_to(self, source: Any) -> Experiment:
        """The experiment that `source` describes, with these changes."""
        overrides = [self.set] if isinstance(self.set, str) else self.set
        models = self.model
        if not isinstance(models, list | tuple):
            models = [] if models is None else [models]
        experiment = load_experiment(
            source, self.target, overrides or (), models, self.tune, self.race, self.budget
        )
        if self.simplest:
            experiment = experiment.with_evaluation(save="simplest")
        if self.ids:
            dataset = experiment.resolved()["dataset"] | {"id": list(self.ids)}
            experiment = experiment.with_section("dataset", dataset)
        if self.ignore:
            experiment = _ignoring(experiment, self.ignore)
        if self.metrics:
            experiment = experiment.with_evaluation(metrics=",".join(self.metrics))
        return experiment


def _ignoring(experiment: Experiment, columns: Sequence[str]) -> Experiment:
    """The columns are added to those that the config ignores, so that none becomes a feature again."""
    dataset = experiment.resolved()["dataset"]
    ignored = dataset.get("ignore") or []
    if "path" not in dataset or isinstance(ignored, Mapping):
        raise UserError("this config has a grid here. List the columns under `ignore` in it.", ("dataset",))
    if not isinstance(ignored, list):
        ignored = [ignored]
    return experiment.with_section("dataset", dataset | {"ignore": [*ignored, *columns]})


def analyze(source: Any, changes: Changes, options: Options) -> Run:
    """Describe the data of a config or file."""
    experiment = _read(source, changes, options)
    with options.painter.helped():
        from mlexp.commands.analyze import analyze

        return analyze(experiment, options)


def train(source: Any, changes: Changes, options: Options) -> Run:
    """Fit, score and save one model."""
    experiment = _checked(_read(source, changes, options))
    with options.painter.helped():
        from mlexp.commands.train import train

        return train(experiment, options)


def crossval(source: Any, changes: Changes, options: Options) -> Run:
    """Cross-validate one model."""
    experiment = _checked(_read(source, changes, options))
    with options.painter.helped():
        from mlexp.commands.crossval import crossval

        return crossval(experiment, options)


def compare(sources: list[Any], changes: Changes, options: Options) -> Run:
    """Rank the candidates of configs or files, or else the stored runs."""
    # With a target or a model, a source is meant as data, even if it is also part of a run's name.
    by_part = not changes.target and not changes.model
    folders = [folder for source in sources if (folder := _stored_run(source, options.runs_dir, by_part))]
    if len(folders) == len(sources):
        return _compare_runs(folders, changes, options)
    experiments = [_checked(_read(source, changes, options)) for source in sources]
    with options.painter.helped():
        from mlexp.commands.compare import compare

        return compare(experiments, options)


def score(
    gold: Any,
    files: Any,
    changes: Changes,
    options: Options,
    *,
    columns: Sequence[str] = (),
    agreement: bool = False,
    level: Any = None,
    annotator: str | None = None,
) -> Run:
    """`files` is a list of sources, or a dict that names them. With `agreement`, `gold` is one more."""
    if agreement:
        if columns or changes.metrics:
            raise UserError("--agreement takes no --column or --metric. Name the labels with --target.")
        return _agreement(gold, files, changes, options, level, annotator)
    if level or annotator:
        raise UserError("--level and --annotator go with --agreement.")
    if not files:
        raise UserError("give one or more files of predictions after the gold file, or use --agreement.")
    experiment = _checked(_read(gold, changes, options))
    with options.painter.helped():
        from mlexp.commands.score import score

        return score(experiment, files, options, columns)


def _agreement(
    first: Any, others: Any, changes: Changes, options: Options, level: Any, annotator: str | None
) -> Run:
    from mlexp.commands.agreement import agreement
    from mlexp.plan.submissions.sources import named_sources

    if isinstance(first, Mapping) or isinstance(others, Mapping):
        sources = named_sources(first if isinstance(first, Mapping) else [first]) | named_sources(others)
    else:
        sources = named_sources([first, *others])
    experiment = changes.applied_to(next(iter(sources.values()), None))
    return agreement(experiment, sources, options, level, annotator)


def pipeline(source: Any, changes: Changes) -> Any:
    """The unfitted scikit-learn pipeline of a config's one candidate."""
    experiment = _checked(changes.applied_to(source))
    from mlexp.plan.study import plan_one_model

    return plan_one_model(experiment).plain_pipeline()


def _read(source: Any, changes: Changes, options: Options) -> Experiment:
    if folder := _stored_run(source, options.runs_dir):
        raise UserError(f"this is a run, which can only be compared with other runs. {folder.how_to_repeat}")
    return changes.applied_to(source)


def _checked(experiment: Experiment) -> Experiment:
    """Check the names of the models, features, steps, metrics and scheme."""
    with experiment.located():
        candidates = next(iter(experiment.candidates(tunable).values()))
        for candidate in candidates:
            for recipe in candidate.recipes:
                check_names(recipe)
        for name in experiment.evaluation.metrics:
            get_metric(name, experiment.folder)
        scheme = experiment.evaluation.scheme
        if scheme and scheme.lower() not in SCHEMES:
            raise no_such("scheme", scheme, SCHEMES, ("evaluation", "scheme"))
    return experiment


def _stored_run(source: Any, runs_dir: Path, by_part: bool = False) -> RunFolder | None:
    if isinstance(source, Run):
        return source.folder
    if not isinstance(source, str | os.PathLike):
        return None
    folders = (os.path.expanduser(source), runs_dir / source)  # noqa: PTH111 (Path's raises on `~name`)
    is_run = source == "latest" or any(Path(folder, RECORD).is_file() for folder in folders)
    if by_part and not Path(folders[0]).exists():
        is_run |= bool(names_containing(os.fspath(source), runs_dir))
    return find_run(os.fspath(source), runs_dir) if is_run else None


def _compare_runs(folders: list[RunFolder], changes: Changes, options: Options) -> Run:
    """Stored predictions can be ranked and tested again, but nothing that needs a fit can change."""
    from mlexp.commands.runs.compare import compare_runs

    placeholder = {"dataset": {"path": "stored"}}
    changed = changes.applied_to(placeholder)
    resolved = changed.resolved()
    for allowed in ("metrics", "reference"):
        resolved["evaluation"].pop(allowed, None)
    resolved.pop("plugins", None)
    if resolved != Changes().applied_to(placeholder).resolved():
        message = "runs are compared as they were fitted: only evaluation.metrics and .reference can be set."
        raise UserError(message)
    return compare_runs(folders, options, changed.evaluation.reference, changed.evaluation.metrics)
