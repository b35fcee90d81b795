"""The shape of a config's sections, once their grids are resolved.

The reference page and the JSON Schema are made from these classes and their docstrings.
"""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from mlexp.config.values import IN_MEMORY, is_frame
from mlexp.errors import no_such

MOST_TRIALS = 10_000

ColumnType = Literal[
    "number", "category", "text", "date", "time_of_day", "list", "vector", "image", "sound", "id"
]
Explanation = Literal[
    "permutation_importance", "partial_dependence", "regularization_path", "decision_boundary"
]


def _as_list(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple) else [value]


def _split_at_commas(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _as_pairs(value: Any) -> Any:
    return [value] if isinstance(value, list) and value and isinstance(value[0], str) else value


def _with_text_keys(value: Any) -> Any:
    """Classes such as 0 and 1 are written as numbers, and compared as text."""
    if not isinstance(value, dict):
        return value
    return {str(key): _with_text_keys(item) for key, item in value.items()}


def _source(value: Any) -> Any:
    if isinstance(value, str) and value == IN_MEMORY:
        raise ValueError("this data was a DataFrame, which a run does not keep. Give a file with --set.")
    paths = value if isinstance(value, list) and value else [value]
    if not is_frame(value) and not all(isinstance(path, str) for path in paths):
        raise ValueError(f"expected a file, a folder, a pattern or a list of them, not {value!r}.")
    return value


def _column_type(value: Any) -> Any:
    if isinstance(value, str) and value not in get_args(ColumnType):
        raise no_such("column type", value, get_args(ColumnType))
    if isinstance(value, list) and len(set(value)) < len(value):
        raise ValueError("a level is listed twice.")
    return value


def _share_or_count(value: float) -> float:
    if value <= 0 or (isinstance(value, float) and not value < 1):
        raise ValueError(f"expected a share between 0 and 1, or a whole number of rows, not {value!r}.")
    return value


def _sample_size(value: float) -> float:
    """As a share, 1.0 stands for all the rows."""
    return value if value == 1 else _share_or_count(value)


Names = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Source = Annotated[Any, BeforeValidator(_source, json_schema_input_type=str | list[str])]
Share = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Cost = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Folds = Annotated[int, Field(ge=2)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, content: Any) -> Any:
        """Names the nearest key for an unknown one. A key that is left empty takes its default."""
        if not isinstance(content, dict):
            return content
        for name in content:
            if name not in cls.model_fields:
                raise no_such("key", name, cls.model_fields, (name,))
        return {name: value for name, value in content.items() if value is not None}


class Reading(Section):
    """A table and how to read it."""

    path: Source
    """A file, folder, pattern or list of them, relative to the config. Also an `https://` or `http://`
    address, `openml:NAME` or `openml:ID`, `hf://datasets/...`, or `sklearn:NAME`."""
    format: str | None = None
    """One of `mlexp list formats`. Default: by the extension."""
    separator: str | None = None
    """What stands between cells. Default: detected."""
    quote: str | None = None
    """The mark around cells that hold a separator. Default: detected."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: detected."""
    encoding: str | None = None
    """Such as `cp1250`. UTF-8, UTF-16 and Windows-1252 are detected."""
    header: bool | None = None
    """Whether the first row names the columns. Default: detected."""
    skip_rows: Annotated[int, Field(ge=0)] | None = None
    """How many lines stand above the table. Default: detected."""
    header_rows: Count | None = None
    """How many rows the header has. The first one names the columns. Default: detected."""
    skip_footer: Annotated[int, Field(ge=0)] | None = None
    """How many lines stand under the table. Default: detected."""
    sheet: str | int | None = None
    """The sheet of a workbook, by name or position."""
    missing: Names | None = None
    """More values that stand for a missing value. `[]` keeps codes such as -999 from being detected."""
    date_format: str | None = None
    """Such as `'%d/%m/%Y'`, for dates that could be read in two ways."""
    columns: Names | None = None
    """Names for a file without a header. Default: `c1`, `c2`, ..."""
    file_pattern: str | None = None
    """Makes columns of the parts of file names, as in `'*_{speaker}_*'`. They are not used as features."""
    types: dict[str, Annotated[str | list[str], AfterValidator(_column_type)]] = {}
    """Each column's type: `number`, `category`, `text`, `date`, `time_of_day`, `list`, `vector`, `image`,
    `sound`, `id`, or its levels in order. Default: inferred."""


class Join(Reading):
    """A table whose columns are added to the rows."""

    on: Names = []
    """The columns that both tables share. They must single out one row of this table."""
    by: Literal["position"] | None = None
    """`position` puts the rows side by side, in place of `on`. Both tables must have as many rows."""
    dev: Source | None = None
    """With `by: position`, the file to put beside `dataset.dev`."""
    test: Source | None = None
    """With `by: position`, the file to put beside `dataset.test`."""

    @model_validator(mode="after")
    def _one_way_to_match(self) -> Self:
        if bool(self.on) == bool(self.by):
            raise ValueError("give either `on`, with the shared columns, or `by: position`.")
        if self.on and (self.dev is not None or self.test is not None):
            raise ValueError("`dev` and `test` go with `by: position`. With `on`, one table serves all.")
        return self


class DatasetConfig(Reading):
    """The data, and the role of each column."""

    dev: Source | None = None
    """A file to choose on."""
    test: Source | None = None
    """A file that is only ever scored, or just predicted if it has no target."""
    target: Names = []
    """The column to predict, or several. ARFF and svmlight files imply theirs."""
    task: Literal["classification", "regression", "clustering"] | None = None
    """Default: words are classes. So are up to 10 whole numbers, or more if the data shows no order."""
    positive: str | None = None
    """The positive one of two classes. Default: `1`, `yes` or `true`; otherwise the rarer."""
    ignore: Names = []
    """Columns that are never features."""
    id: Names = []
    """Columns that identify a row. They are carried into predictions."""
    group: str | None = None
    """A column, such as a patient's number, whose rows with one value stay on one side of every split.
    Default: inferred where the data shows such a column. `none` means that no group is inferred."""
    time: Names = []
    """The column that orders the rows in time, or several, such as `[Date, Hour]`. Default: inferred where
    the data shows such a column. `none` means that no time is inferred."""
    weight: str | None = None
    """A column of row weights."""
    sequence: str | None = None
    """The column that gathers tokens into sentences, for tagging."""
    join: Annotated[list[Join], BeforeValidator(_as_list, json_schema_input_type=Join | list[Join])] = []
    """Tables to join to the rows, each with `path`, `on` or `by: position`, and any of the reading keys."""
    where: dict[str, Any] = {}
    """The rows to keep: for each column a value, a list, or `min`, `max`, `not` and `missing`."""
    relabel: dict[str, str] = {}
    """Target values, and what to call them instead."""
    sample: Annotated[float | int, AfterValidator(_sample_size)] | None = None
    """A number or share of the rows of `path` to use, drawn by `seed`. Groups and sequences stay whole."""


class Tuning(Section):
    """How `tune` chooses."""

    folds: Folds = 5
    """The number of inner folds."""
    trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)] = 30
    """The most combinations to try. Where there are more, a seeded sample is tried."""


class Evaluation(Section):
    """How candidates are scored."""

    scheme: str | None = None
    """One of `mlexp list schemes`. Default: `dev` with `dev`, `time_series` with a time, or `kfold`."""
    folds: Folds | None = None
    """Default: 10, or fewer where the rows are too few."""
    repeats: Count = 1
    """How many times to split anew."""
    test_size: Annotated[float | int, AfterValidator(_share_or_count)] = 0.2
    """For `holdout` and `time_series`, the share or the number of rows held out."""
    gap: Annotated[int, Field(ge=0)] = 0
    """For `time_series`, the time steps left out between the training rows and the held-out rows."""
    batch_size: Count | None = None
    """For `online`, the rows that are predicted together. Default: 1/200 of them, from 10 to 1,000."""
    warm_up: Annotated[float | int, AfterValidator(_share_or_count)] | None = None
    """For `online`, the share or number of first rows that fit the features, and are not scored."""
    feedback: Literal["label", "reward"] = "label"
    """For `online`. `reward`: the learner is told only whether its own answer was right."""
    exploration: Annotated[float, Field(ge=0, le=1)] = 0.1
    """With `feedback: reward`, the share of the answers that are given at random."""
    fold_column: str | None = None
    """For `predefined`, the column that gives each row's fold."""
    stratify: bool = True
    """Whether splits keep the shares of the classes."""
    duplicates: Literal["auto", "together", "independent"] = "auto"
    """Whether copies of a row stay on one side of a split. `auto`: yes, unless they arise by chance."""
    labelled: Share | None = None
    """Hide all but this share of the training labels."""
    slices: Names = []
    """Columns to break the scores down by."""
    metrics: Annotated[
        list[str], BeforeValidator(_split_at_commas, json_schema_input_type=str | list[str])
    ] = []
    """From `mlexp list metrics`, or import paths of functions. The first one ranks. Default: by the task."""
    costs: Annotated[dict[str, dict[str, Cost]], BeforeValidator(_with_text_keys)] = {}
    """What each mistake costs, by true class and then predicted class, as in `{Yes: {No: 5}}`. One that is
    not listed costs 1. Models then decide for the least expected cost, and the metric `cost` ranks."""
    learning_curve: bool | list[Share] = True
    """`false`, or the shares of the training rows to fit on."""
    tuning: Tuning = Field(default_factory=Tuning)
    """How `tune` chooses."""
    ablation: bool | Count = False
    """`true`, or the largest number of feature groups left out at once."""
    reference: str | None = None
    """The candidate that the others are tested against. Default: the winner."""
    upper_bound: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """A known ceiling, such as human agreement, shown beside the baseline."""
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Seconds allowed for one fit."""
    race: bool | None = None
    """Stop fitting candidates that cannot win. Default: only where mlexp chooses the models."""
    budget: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Seconds allowed for the whole command."""
    save: Literal["best", "simplest", "ensemble"] = "best"
    """What a comparison saves: the best or, unless it is shown to be worse, the simplest model or an ensemble
    with better probabilities. From 500 rows on, the default classifiers bring `ensemble`."""
    reached: Names | None = None
    """The candidates to fit; the others are skipped. A run with a `budget` writes this in its place."""


class Rules(Section):
    """Association rules."""

    min_support: Share | None = None
    """The least share of rows with all the items of a rule. Default: 0.01, or more if rules abound."""
    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The least share of the rows with a rule's left side that also have its right side."""


class Analysis(Section):
    """What `analyze` adds."""

    by: Names = []
    """Columns to aggregate the rows by."""
    min_count: Count = 1
    """With `by`, the fewest rows that a group needs."""
    pairs: Annotated[list[tuple[str, str]], BeforeValidator(_as_pairs)] = []
    """Pairs of columns to test and plot against each other."""
    associations: Names = []
    """Columns, or a glob such as `genre_*`, to compare with each other in a matrix."""
    correlate: Names = []
    """Values of the first `by` column, such as users, to correlate over the second."""
    projection: Literal["pca", "tsne"] = "pca"
    """How the rows are drawn in two dimensions."""
    rules: Annotated[Rules, BeforeValidator(lambda value: {} if value is True else value)] | None = None
    """Mine association rules."""


class Config(Section):
    """An mlexp experiment."""

    name: str | None = None
    """Part of the run folder's name. Default: the file's stem."""
    dataset: Any
    """The data, and the role of each column."""
    features: Any = None
    """Feature groups by name, or one group. Default: `auto`, by column types and the model's needs."""
    steps: Any = None
    """What happens between the features and the model, in order."""
    model: Any = None
    """The model, or a grid of them. Default: chosen for the task and the size of the data."""
    tune: bool = False
    """Tune each model's main parameters, as `--tune` does."""
    evaluation: Evaluation = Field(default_factory=Evaluation)
    """How candidates are scored."""
    analysis: Analysis = Field(default_factory=Analysis)
    """What `analyze` adds."""
    explain: Annotated[
        list[Explanation],
        BeforeValidator(_split_at_commas, json_schema_input_type=Explanation | list[Explanation]),
    ] = []
    """The costly explanations wanted."""
    plugins: str | None = None
    """The folder whose `.py` files import paths may name. Default: the config's own."""
    revisions: dict[str, str] = {}
    """For each pretrained network, the commit to use where no `revision` is given. A run writes this in."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Seeds the splits, the sampling of `tune` and every estimator."""
