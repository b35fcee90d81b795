"""The commands, from Python. Nothing heavy is imported until one is called."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mlexp.deprecations import deprecations_filtered
from mlexp.errors import UserError

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.pipeline import Pipeline

    from mlexp.runs.options import Options
    from mlexp.runs.run import Run

type Source = str | PathLike[str] | Mapping[str, Any] | pd.DataFrame
type Target = str | Sequence[str] | None
type Overrides = Mapping[str, Any] | Sequence[str] | str | None


@deprecations_filtered()
def analyze(
    source: Source,
    *,
    target: Target = None,
    ignore: Target = None,
    model: Any = None,
    set: Overrides = None,
    tune: bool = False,
    note: str | None = None,
    runs_dir: str | PathLike[str] = "runs",
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    figures: Literal["pdf", "svg"] | None = None,
    quiet: bool = False,
) -> Run:
    """Describe a data set with statistics, associations and plots.

    Args:
        source: A YAML config, a data file or folder, `"sklearn:NAME"`, a config as a dict, or a DataFrame.
        target: The column to relate the others to.
        ignore: A column to leave out, a pattern such as `"*mail*"`, or a list of them.
        model: Has no effect here, as nothing is fitted.
        tune: Has no effect here, as nothing is fitted.
        scheduler: Has no effect here, as nothing is fitted.
        set: Config keys to override, by dotted path: `{"evaluation.folds": 5}` or `"evaluation.folds=5"`.
        note: Your own words about the run. They are stored with it, and `mlexp runs list` shows them.
        runs_dir: The folder that holds the runs and the cache.
        jobs: How many cores to use. The default is all of them.
        cache: Whether to read and write the cache of fits and figures.
        figures: A vector format to write beside each PNG figure.
        quiet: Print no notes and no progress bar.

    Returns:
        The run, with its tables and report.

    Examples:
        ```python
        mlexp.analyze("penguins.csv", target="sex")
        ```
    """
    from mlexp import launch

    options = _options(runs_dir, jobs, scheduler, cache, figures, quiet, note)
    changes = launch.Changes(target, model, set, tune, ignore=_as_list(ignore))
    return _finished(launch.analyze(source, changes, options))


@deprecations_filtered()
def train(
    source: Source,
    *,
    target: Target = None,
    ignore: Target = None,
    model: Any = None,
    set: Overrides = None,
    tune: bool = False,
    race: bool | None = None,
    budget: float | None = None,
    note: str | None = None,
    runs_dir: str | PathLike[str] = "runs",
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    figures: Literal["pdf", "svg"] | None = None,
    quiet: bool = False,
) -> Run:
    """Fit one model, score it on held-out rows, and save it.

    Args:
        source: A YAML config, a data file or folder, `"sklearn:NAME"`, a config as a dict, or a DataFrame.
        target: The column to predict, or a list of columns.
        ignore: A column to leave out, a pattern such as `"*mail*"`, or a list of them.
        model: A name from `mlexp list models`, a dict such as `{"type": "svm", "C": 10}`, or an estimator.
        set: Config keys to override, by dotted path: `{"evaluation.folds": 5}` or `"evaluation.folds=5"`.
        tune: Tune the main parameters of each model on inner splits of the training rows.
        race: Stop fitting candidates and tuned values that cannot win. The default is to race only the
            models that mlexp chooses itself.
        budget: The seconds that the whole call may take.
        note: Your own words about the run. They are stored with it, and `mlexp runs list` shows them.
        runs_dir: The folder that holds the runs and the cache.
        jobs: How many cores to use. The default is all of them.
        scheduler: The address of a Dask scheduler that should make the fits.
        cache: Whether to read and write the cache of fits and figures.
        figures: A vector format to write beside each PNG figure.
        quiet: Print no notes and no progress bar.

    Returns:
        The run, whose `predict` applies the model to new rows.

    Examples:
        ```python
        mlexp.train("penguins.csv", target="sex", model="random_forest")
        ```
    """
    from mlexp import launch

    options = _options(runs_dir, jobs, scheduler, cache, figures, quiet, note)
    changes = launch.Changes(target, model, set, tune, race, budget, ignore=_as_list(ignore))
    return _finished(launch.train(source, changes, options))


@deprecations_filtered()
def crossval(
    source: Source,
    *,
    target: Target = None,
    ignore: Target = None,
    model: Any = None,
    set: Overrides = None,
    tune: bool = False,
    race: bool | None = None,
    budget: float | None = None,
    note: str | None = None,
    runs_dir: str | PathLike[str] = "runs",
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    figures: Literal["pdf", "svg"] | None = None,
    quiet: bool = False,
) -> Run:
    """Cross-validate one model. No model is saved.

    Args:
        source: A YAML config, a data file or folder, `"sklearn:NAME"`, a config as a dict, or a DataFrame.
        target: The column to predict, or a list of columns.
        ignore: A column to leave out, a pattern such as `"*mail*"`, or a list of them.
        model: A name from `mlexp list models`, a dict such as `{"type": "svm", "C": 10}`, or an estimator.
        set: Config keys to override, by dotted path: `{"evaluation.folds": 5}` or `"evaluation.folds=5"`.
        tune: Tune the main parameters of each model on inner splits of the training rows.
        race: Stop fitting candidates and tuned values that cannot win. The default is to race only the
            models that mlexp chooses itself.
        budget: The seconds that the whole call may take.
        note: Your own words about the run. They are stored with it, and `mlexp runs list` shows them.
        runs_dir: The folder that holds the runs and the cache.
        jobs: How many cores to use. The default is all of them.
        scheduler: The address of a Dask scheduler that should make the fits.
        cache: Whether to read and write the cache of fits and figures.
        figures: A vector format to write beside each PNG figure.
        quiet: Print no notes and no progress bar.

    Returns:
        The run, with the score of each split.

    Examples:
        ```python
        mlexp.crossval("sklearn:iris", model="knn", set={"evaluation.folds": 5})
        ```
    """
    from mlexp import launch

    options = _options(runs_dir, jobs, scheduler, cache, figures, quiet, note)
    changes = launch.Changes(target, model, set, tune, race, budget, ignore=_as_list(ignore))
    return _finished(launch.crossval(source, changes, options))


@deprecations_filtered()
def compare(
    source: Source | Run | list[Source | Run],
    *more: Source | Run,
    target: Target = None,
    ignore: Target = None,
    model: Any = None,
    set: Overrides = None,
    tune: bool = False,
    race: bool | None = None,
    budget: float | None = None,
    simplest: bool = False,
    note: str | None = None,
    runs_dir: str | PathLike[str] = "runs",
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    figures: Literal["pdf", "svg"] | None = None,
    quiet: bool = False,
) -> Run:
    """Fit candidates on shared splits, rank them, test their differences, and save the best.

    Args:
        source: A YAML config, a data file or folder, `"sklearn:NAME"`, a config as a dict, or a DataFrame.
        *more: More sources. Finished runs can be compared with each other too, without a new fit.
        model: A name from `mlexp list models`, a dict such as `{"type": "svm", "C": 10}`, or an estimator. A
            list of them makes a grid. The default is a set of models that suit the data.
        target: The column to predict, or a list of columns.
        ignore: A column to leave out, a pattern such as `"*mail*"`, or a list of them.
        set: Config keys to override, by dotted path: `{"evaluation.folds": 5}` or `"evaluation.folds=5"`.
        tune: Tune the main parameters of each model on inner splits of the training rows.
        race: Stop fitting candidates and tuned values that cannot win. The default is to race only the
            models that mlexp chooses itself.
        budget: The seconds that the whole call may take.
        simplest: Save the simplest model that is not shown to be worse, in place of the best.
        note: Your own words about the run. They are stored with it, and `mlexp runs list` shows them.
        runs_dir: The folder that holds the runs and the cache.
        jobs: How many cores to use. The default is all of them.
        scheduler: The address of a Dask scheduler that should make the fits.
        cache: Whether to read and write the cache of fits and figures.
        figures: A vector format to write beside each PNG figure.
        quiet: Print no notes and no progress bar.

    Returns:
        The run, with the leaderboard and the best model.

    Examples:
        ```python
        mlexp.compare("penguins.csv", target="sex")
        ```
    """
    from mlexp import launch

    sources = [*source, *more] if isinstance(source, list) else [source, *more]
    options = _options(runs_dir, jobs, scheduler, cache, figures, quiet, note)
    changes = launch.Changes(
        target, model, set, tune, race, budget, simplest=simplest, ignore=_as_list(ignore)
    )
    return _finished(launch.compare(sources, changes, options))


@deprecations_filtered()
def score(
    gold: Source,
    predictions: Any = (),
    *more: Any,
    target: Target = None,
    id: Target = None,
    column: Target = None,
    metric: str | Sequence[str] | None = None,
    agreement: bool = False,
    level: Literal["nominal", "ordinal", "interval"] | None = None,
    annotator: str | None = None,
    set: Overrides = None,
    note: str | None = None,
    runs_dir: str | PathLike[str] = "runs",
    jobs: int | None = None,
    cache: bool = True,
    figures: Literal["pdf", "svg"] | None = None,
    quiet: bool = False,
) -> Run:
    """Score, rank and test predictions that were made elsewhere, or measure agreement between annotators.

    Args:
        gold: The true values: a data file, a YAML config, a config as a dict, or a DataFrame. With
            `agreement`, the first annotator's labels, a table of them all, or a dict of each one's by name.
        predictions: A file, a pattern, a DataFrame or an array; a list of those; or a dict that names each.
            An array or Series is matched to the gold rows by position.
        *more: More files, DataFrames or arrays.
        target: The gold column of true values, or a list of columns. With `agreement`, the labels' columns.
        id: The column to match rows by, or a list of them. The default is an id that the files share.
        column: The column of predictions. With a list, each column is a candidate.
        metric: A name from `mlexp list metrics`, or a list of them. The first one ranks.
        agreement: Measure the agreement between all the sources, none of which is the gold standard.
        level: With `agreement`, what kind of values the labels are. The default goes by the labels.
        annotator: With `agreement`, the column that says whose label a row is.
        set: Config keys to override, by dotted path: `{"dataset.positive": "spam"}`.
        note: Your own words about the run. They are stored with it, and `mlexp runs list` shows them.
        runs_dir: The folder that holds the runs and the cache.
        jobs: How many cores to use. The default is all of them.
        cache: Whether to read and write the cache of figures.
        figures: A vector format to write beside each PNG figure.
        quiet: Print no notes.

    Returns:
        The run, with a candidate for each file. One that could not be scored has the status `failed`.

    Examples:
        ```python
        mlexp.score("gold.csv", ["ann.csv", "bob.csv"], target="label")
        mlexp.score(test, {"forest": forest.predict(X_test)}, target="label")
        ```
    """
    from mlexp import launch

    sources = _prediction_sources(predictions, more)
    changes = launch.Changes(target, set=set, ids=_as_list(id), metrics=_as_list(metric))
    options = _options(runs_dir, jobs, None, cache, figures, quiet, note)
    return launch.score(
        gold,
        sources,
        changes,
        options,
        columns=_as_list(column),
        agreement=agreement,
        level=level,
        annotator=annotator,
    )


def _prediction_sources(predictions: Any, more: Sequence[Any]) -> Any:
    """One list of all the sources, or the dict that names them."""
    if isinstance(predictions, Mapping):
        if more:
            raise UserError("put all the predictions in the dict, or give none of them a name.")
        return predictions
    if isinstance(predictions, list | tuple):
        return [*predictions, *more]
    return [predictions, *more]


def _as_list(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


@deprecations_filtered()
def pipeline(
    source: Source,
    *,
    target: Target = None,
    model: Any = None,
    set: Overrides = None,
    tune: bool = False,
) -> Pipeline:
    """Build the plain scikit-learn pipeline of a config with one candidate.

    Args:
        source: A YAML config, a data file or folder, `"sklearn:NAME"`, a config as a dict, or a DataFrame.
        tune: Must stay off, as a tuned config has many pipelines.
        target: The column to predict, or a list of columns.
        model: A name from `mlexp list models`, a dict such as `{"type": "svm", "C": 10}`, or an estimator.
        set: Config keys to override, by dotted path: `{"evaluation.folds": 5}` or `"evaluation.folds=5"`.

    Returns:
        The pipeline, not yet fitted.

    Examples:
        ```python
        mlexp.pipeline("penguins.csv", target="sex", model="svm")
        ```
    """
    from mlexp import launch

    return launch.pipeline(source, launch.Changes(target, model, set, tune))


@deprecations_filtered()
def load_run(path: str | PathLike[str], runs_dir: str | PathLike[str] = "runs") -> Run:
    """Open a stored run.

    Args:
        path: The run's folder, its name in `runs_dir`, or `"latest"`.
        runs_dir: The folder that holds the runs.
    """
    from mlexp.runs import run

    return run.load_run(str(path), str(runs_dir))


def _options(
    runs_dir: str | PathLike[str],
    jobs: int | None,
    scheduler: str | None,
    cache: bool,
    figures: str | None,
    quiet: bool,
    note: str | None,
) -> Options:
    from mlexp.report.terminal import Screen
    from mlexp.runs.options import Options

    # The caller prints the Run, if they wish.
    screen = Screen(quiet=quiet, results=False).showing_downloads()
    return Options(Path(runs_dir), jobs, scheduler, cache, figures, screen, note=note)


def _finished(run: Run) -> Run:
    if run.status == "interrupted":
        raise KeyboardInterrupt(f"what was finished is in {run.path}")
    return run
