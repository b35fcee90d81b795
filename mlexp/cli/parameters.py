"""The arguments and options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from mlexp.runs.options import Options

RUNS = Path("runs")


def _model_names(incomplete: str) -> list[str]:
    from mlexp.registry.models import MODELS

    return [name for name in MODELS if name.startswith(incomplete)]


Source = Annotated[
    str,
    Argument(
        metavar="SOURCE", help="A YAML config, a data file, folder or URL, openml:NAME or sklearn:NAME."
    ),
]
Sources = Annotated[
    list[str],
    Argument(metavar="SOURCE", help="YAML configs, data files or folders, sklearn:NAME, or runs."),
]
RunName = Annotated[
    str, Argument(metavar="RUN", help="A run folder, a unique part of its name, or `latest`.")
]

Target = Annotated[
    list[str] | None,
    Option(
        "--target",
        "-t",
        metavar="COLUMN",
        help="The column to predict, in quotes if it has spaces. Repeatable.",
    ),
]
Ignore = Annotated[
    list[str] | None,
    Option(
        "--ignore",
        metavar="COLUMN",
        help="A column, or a pattern such as '*mail*', to leave out. Repeatable.",
    ),
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override a config key by its dotted path. Repeatable."),
]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        "-m",
        metavar="TYPE",
        help="One of `mlexp list models`, or an import path. Repeated, it makes a grid.",
        autocompletion=_model_names,
    ),
]
Tune = Annotated[bool, Option("--tune", help="Tune each model's main parameters.")]
Race = Annotated[
    bool | None,
    Option(
        "--race/--no-race",
        show_default=False,
        help="Stop fitting candidates that cannot win. Default: only where mlexp chooses the models.",
    ),
]
Simplest = Annotated[
    bool, Option("--simplest", help="Save the simplest model that is not shown to be worse than the best.")
]
Budget = Annotated[
    float | None, Option("--budget", metavar="SECONDS", help="The time for the whole command.")
]
Note = Annotated[
    str | None, Option("--note", metavar="TEXT", help="Stored with the run, and shown by `runs list`.")
]
Open = Annotated[bool, Option("--open", help="Open the report afterwards.")]
Figures = Annotated[
    Literal["pdf", "svg"] | None, Option("--figures", help="Also write the figures in this format.")
]
RunsDir = Annotated[Path, Option("--runs-dir", metavar="DIR", help="Where runs and the cache are kept.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Cores to use. Default: all.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster.")
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="No notes and no progress bar.")]
Debug = Annotated[bool, Option("--debug", help="Show tracebacks.")]

# Those of `score`.
ScoredFiles = Annotated[
    list[str],
    Argument(
        metavar="GOLD PREDICTIONS...",
        help="The file of true values, or its config, and then each file of predictions.",
    ),
]
GoldTarget = Annotated[
    list[str] | None,
    Option("--target", "-t", metavar="COLUMN", help="The column of true values. Repeat it for several."),
]
Ids = Annotated[
    list[str] | None,
    Option("--id", metavar="COLUMN", help="The column to match rows by. Default: an id that they share."),
]
PredictedColumns = Annotated[
    list[str] | None,
    Option("--column", metavar="COLUMN", help="The column of predictions. Repeated, each is a candidate."),
]
Metrics = Annotated[
    list[str] | None,
    Option("--metric", metavar="NAME", help="One of `mlexp list metrics`. Repeatable; the first ranks."),
]
Agreement = Annotated[
    bool, Option("--agreement", help="Measure agreement between annotators. No file is the gold one.")
]
Level = Annotated[
    Literal["nominal", "ordinal", "interval"] | None,
    Option("--level", help="With --agreement, what kind of values the labels are."),
]
Annotator = Annotated[
    str | None,
    Option(
        "--annotator", metavar="COLUMN", help="With --agreement, the column that names a row's annotator."
    ),
]


def examples(*commands: str) -> str:
    """The end of a command's help. `\\b` keeps its lines from being wrapped."""
    heading = "Example:" if len(commands) == 1 else "Examples:"
    return "\n".join(["\b", heading, *(f"  mlexp {command}" for command in commands)])


def options(runs_dir: Path, as_json: bool, quiet: bool = False, **others: Any) -> Options:
    """The Options of a run, with a Screen that suits `--json` and `--quiet`."""
    from mlexp.report.terminal import Screen
    from mlexp.runs.options import Options

    return Options(runs_dir, screen=Screen(quiet, results=not as_json).showing_downloads(), **others)
