"""The commands. Each imports its work only when it is called, which keeps `--help` quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, Typer

import mlexp
from mlexp.cli import parameters as shared
from mlexp.cli import runs
from mlexp.cli.outcome import STATUS_OF_RUN, Outcome, reported
from mlexp.cli.parameters import RUNS, examples

if TYPE_CHECKING:
    from mlexp.runs.run import Run

app = Typer(
    help=mlexp.__doc__,
    epilog=examples(
        "compare sklearn:wine", "compare data.csv --target y --open", "predict latest new.csv -o labels.csv"
    ),
    no_args_is_help=True,
    # Importing Rich would double the time that help takes.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mlexp {mlexp.__version__}")
        raise Exit


@app.callback()
def _main_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _end_with(run: Run, outcome: Outcome, open_report: bool) -> None:
    outcome.status = STATUS_OF_RUN[run.status]
    outcome.summary = {"run": str(run.path), **run.metrics}
    if open_report:
        runs.open_in_browser(run.path)


@app.command(epilog=examples("analyze data.csv --target y", "analyze sales.xlsx --set analysis.by=shop"))
def analyze(
    source: shared.Source,
    target: shared.Target = None,
    ignore: shared.Ignore = None,
    overrides: shared.Overrides = None,
    note: shared.Note = None,
    open_report: shared.Open = False,
    figures: shared.Figures = None,
    runs_dir: shared.RunsDir = RUNS,
    jobs: shared.Jobs = None,
    no_cache: shared.NoCache = False,
    as_json: shared.Json = False,
    quiet: shared.Quiet = False,
    debug: shared.Debug = False,
) -> None:
    """Statistics, associations and plots of a data set."""
    with reported(debug, as_json) as outcome:
        from mlexp import launch

        options = shared.options(
            runs_dir, as_json, quiet, jobs=jobs, cache=not no_cache, figures=figures, note=note
        )
        changes = launch.Changes(target, set=overrides, ignore=ignore or ())
        _end_with(launch.analyze(source, changes, options), outcome, open_report)


def _add_fitting_command(name: str, sources: object, summary: str, *usages: str) -> None:
    """`train`, `crossval` and `compare` take the same options, and differ in how many sources they take."""

    def command(
        source: shared.Source,
        target: shared.Target = None,
        ignore: shared.Ignore = None,
        models: shared.Models = None,
        overrides: shared.Overrides = None,
        tune: shared.Tune = False,
        race: shared.Race = None,
        budget: shared.Budget = None,
        simplest: shared.Simplest = False,
        note: shared.Note = None,
        open_report: shared.Open = False,
        figures: shared.Figures = None,
        runs_dir: shared.RunsDir = RUNS,
        jobs: shared.Jobs = None,
        scheduler: shared.Scheduler = None,
        no_cache: shared.NoCache = False,
        as_json: shared.Json = False,
        quiet: shared.Quiet = False,
        debug: shared.Debug = False,
    ) -> None:
        with reported(debug, as_json) as outcome:
            from mlexp import launch

            changes = launch.Changes(
                target, models, overrides, tune, race, budget, simplest=simplest, ignore=ignore or ()
            )
            options = shared.options(
                runs_dir,
                as_json,
                quiet,
                jobs=jobs,
                scheduler=scheduler,
                cache=not no_cache,
                figures=figures,
                note=note,
            )
            _end_with(getattr(launch, name)(source, changes, options), outcome, open_report)

    command.__annotations__["source"] = sources
    if sources is shared.Source:  # one model is its own simplest
        command.__annotations__["simplest"] = Annotated[bool, Option("--simplest", hidden=True)]
    app.command(name, help=summary, epilog=examples(*usages))(command)


_add_fitting_command(
    "train",
    shared.Source,
    "Fit one model, score it on held-out rows, and save it.",
    "train data.csv --target y --model random_forest",
    "train spam.yaml --set model.C=10",
)
_add_fitting_command(
    "crossval",
    shared.Source,
    "Cross-validate one model.",
    "crossval sklearn:iris --model knn --set evaluation.folds=5",
    "crossval data.csv --target y --model svm --tune",
)
_add_fitting_command(
    "compare",
    shared.Sources,
    "Rank models, test their differences, and save the winner.",
    "compare data.csv --target y",
    "compare data.csv --target y --model svm --model knn --tune",
    "compare data.csv --target y --budget 60",
    'compare survey.xlsx --target "*satisfied*" --ignore "*recommend*"',
    "compare grid.yaml --race --open",
    "compare runs/FIRST runs/SECOND",
)


@app.command(
    epilog=examples(
        "score gold.csv students/*.csv --target label",
        "score test.conll crf.conll bert.conll",
        "score reference.txt system_a.txt system_b.txt --metric chrf",
        "score --agreement ann.csv bob.csv --target label",
    )
)
def score(
    files: shared.ScoredFiles,
    target: shared.GoldTarget = None,
    ids: shared.Ids = None,
    columns: shared.PredictedColumns = None,
    metrics: shared.Metrics = None,
    agreement: shared.Agreement = False,
    level: shared.Level = None,
    annotator: shared.Annotator = None,
    overrides: shared.Overrides = None,
    note: shared.Note = None,
    open_report: shared.Open = False,
    figures: shared.Figures = None,
    runs_dir: shared.RunsDir = RUNS,
    jobs: shared.Jobs = None,
    no_cache: shared.NoCache = False,
    as_json: shared.Json = False,
    quiet: shared.Quiet = False,
    debug: shared.Debug = False,
) -> None:
    """Score, rank and test predictions that were made elsewhere."""
    with reported(debug, as_json) as outcome:
        from mlexp import launch

        changes = launch.Changes(target, set=overrides, ids=ids or (), metrics=metrics or ())
        options = shared.options(
            runs_dir, as_json, quiet, jobs=jobs, cache=not no_cache, figures=figures, note=note
        )
        gold, *predictions = files
        run = launch.score(
            gold,
            predictions,
            changes,
            options,
            columns=columns or (),
            agreement=agreement,
            level=level,
            annotator=annotator,
        )
        _end_with(run, outcome, open_report)


@app.command(
    epilog=examples(
        "predict latest new.csv --output labels.csv",
        "predict latest new.csv --top 3",
        "predict latest new.csv --interval 0.9 --explain 3",
        "predict latest test.csv --labels-only -o submission.csv",
    )
)
def predict(
    run: shared.RunName,
    data: Annotated[str, Argument(metavar="DATA", help="Raw rows, with the columns that the model needs.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write .csv, .parquet or .jsonl; for a tagger also .conll(u). Default: print the rows.",
        ),
    ] = None,
    top: Annotated[
        int | None, Option("--top", metavar="K", min=1, help="List the K likeliest classes of each row.")
    ] = None,
    labels_only: Annotated[
        bool, Option("--labels-only", help="Only the ids and the prediction, under the target's name.")
    ] = False,
    interval: Annotated[
        float | None,
        Option("--interval", metavar="SHARE", help="Add a range or set of classes that is right this often."),
    ] = None,
    explain: Annotated[
        int | None,
        Option("--explain", metavar="K", min=1, help="Add the K columns or words that moved each most."),
    ] = None,
    least_sure: Annotated[
        int | None,
        Option("--least-sure", metavar="N", min=1, help="Only the N rows most worth labelling next."),
    ] = None,
    runs_dir: shared.RunsDir = RUNS,
    as_json: shared.Json = False,
    quiet: shared.Quiet = False,
    debug: shared.Debug = False,
) -> None:
    """Apply a saved model to raw rows. Where they have labels, they are scored too."""
    with reported(debug, as_json) as outcome:
        from mlexp.commands.predict import predict_command
        from mlexp.report.terminal import Screen
        from mlexp.runs.predicting import PredictOptions

        screen = Screen(quiet, results=not as_json).showing_downloads()
        options = PredictOptions(
            top=top, labels_only=labels_only, interval=interval, explain=explain, least_sure=least_sure
        )
        outcome.summary = predict_command(run, data, output, options, runs_dir, screen)


@app.command(epilog=examples("export latest churn-model"))
def export(
    run: shared.RunName,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder, or an earlier export.")],
    runs_dir: shared.RunsDir = RUNS,
    as_json: shared.Json = False,
    quiet: shared.Quiet = False,
    debug: shared.Debug = False,
) -> None:
    """Write a folder that predicts without mlexp, with a model card. MLflow can serve it."""
    with reported(debug, as_json) as outcome:
        from mlexp.commands.export import export_command

        outcome.summary = export_command(run, folder, shared.options(runs_dir, as_json, quiet))


@app.command(epilog=examples("init data.csv --target y > experiment.yaml"))
def init(
    data: Annotated[str, Argument(metavar="DATA", help="A data file, folder or URL, or sklearn:NAME.")],
    target: shared.Target = None,
    overrides: shared.Overrides = None,
    debug: shared.Debug = False,
) -> None:
    """Print a commented config, with the inferred column types."""
    with reported(debug):
        from mlexp.commands.init import starter_config
        from mlexp.config.experiment import load_experiment
        from mlexp.report.terminal import Screen

        screen = Screen().showing_downloads()
        screen.verbatim(starter_config(load_experiment(data, target, overrides or ()), screen))


@app.command("list", epilog=examples("list models", "list schema > config.schema.json"))
def list_names(
    kind: Annotated[
        Literal["models", "features", "steps", "metrics", "schemes", "formats", "schema"],
        Argument(
            metavar="KIND",
            help="models, features, steps, metrics, schemes or formats; or schema, for editors.",
        ),
    ],
    as_json: shared.Json = False,
    debug: shared.Debug = False,
) -> None:
    """List models, features, steps, metrics, schemes or formats."""
    with reported(debug, as_json or kind == "schema") as outcome:
        from mlexp.commands.list import as_text, entries, json_schema

        outcome.summary = json_schema() if kind == "schema" else {kind: entries(kind)}
        if kind != "schema" and not as_json:
            print(as_text(outcome.summary[kind]))


app.add_typer(runs.app, name="runs")
