"""What an entry of the feature, step and model registries says."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from mlexp.core.problem import Problem
    from mlexp.data.dataset import ColumnType
    from mlexp.errors import Key
    from mlexp.registry.shortcuts import Shortcut
    from mlexp.registry.shortcuts.leave_one_out import LeaveOneOut

type Role = Literal["classifier", "regressor", "clusterer"]
type Output = Literal["continuous", "counts", "binary"]
"""What features look like to a model. Counts are any non-negative frequencies, tf-idf included."""


@dataclass(frozen=True)
class Call:
    """An estimator that is yet to be made: the import path of its class, and its parameters."""

    path: str
    parameters: dict[str, Any]

    def with_defaults(self, **defaults: Any) -> Call:
        return replace(self, parameters=defaults | self.parameters)

    def without(self, *names: str) -> Call:
        return replace(self, parameters={k: v for k, v in self.parameters.items() if k not in names})


@dataclass(frozen=True)
class Context:
    """What an entry may know when it adapts its call."""

    problem: Problem
    key: Key
    output: Output = "continuous"
    """For a step or model, what reaches it."""
    columns: tuple[str, ...] = ()
    """For a feature group, its columns."""
    folder: Path = Path()
    """For a feature group, the config's folder."""
    automatic: bool = False
    """Whether `auto` chose the features. Only then may a default be stronger than scikit-learn's."""
    raw_rows: bool = False
    """For a model, whether it is given the raw frame, and not features."""
    wide: bool = False
    """Whether the features are many and sparse, as from text."""
    source: str = ""
    """For a step or model, the columns that give most of the features, in words."""
    count: Callable[[], int] | None = None
    """Counts the features that reach a step or model, unless an earlier step has changed their number."""


@dataclass(frozen=True)
class Size:
    """What the cost of a fit depends on."""

    rows: int
    columns: int
    classes: int
    predicted_rows: int


@dataclass(frozen=True, kw_only=True)
class Entry:
    summary: str
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Parameters that differ from the class's own defaults."""
    tune: Mapping[str, list[Any]] = field(default_factory=dict)
    """The values of `{tune: auto}`, by parameter."""
    adapt: Callable[[Call, Context], Call] | None = None
    """Fits the call to the problem. It may read column names, types and classes, and never the rows."""
    options: tuple[str, ...] = ()
    """Parameters that the class lacks and `adapt` consumes."""
    extra: str | None = None
    """The optional libraries that it needs: a key of `extras.EXTRAS`."""
    lighter_extra: str | None = None
    """An extra that will do for some of its uses. `adapt` asks for `extra` in the others."""


@dataclass(frozen=True, kw_only=True)
class Feature(Entry):
    """A group of features. Its transformer is given a frame of the group's columns."""

    transformer: str
    takes: tuple[ColumnType, ...]
    """The types that it can read. Without `columns`, it reads every column of the first type."""
    usually_takes: tuple[ColumnType, ...] = ()
    """The types that it reads without `columns`, if that is more than the first."""
    output: Output = "continuous"
    per_column: bool = False
    """Whether each column gets a transformer of its own."""
    in_sequence: bool = False
    """Whether its frame ends with the `sequence` column."""
    supervised: bool = False


@dataclass(frozen=True, kw_only=True)
class Step(Entry):
    transformer: str
    dense: bool = False
    """Whether it needs dense input."""
    output: Output | None = "continuous"
    """None if it only picks columns or rows."""
    needs_scaling: bool = False
    non_negative: bool = False
    """Whether automatic features must avoid negative values for it."""
    keeps_count: bool = False
    """Whether as many features come out as went in."""
    supervised: bool = False


@dataclass(frozen=True, kw_only=True)
class Model(Entry):
    classifier: str | None = None
    regressor: str | None = None
    clusterer: str | None = None
    needs_scaling: bool = False
    scales_target: bool = False
    dense: bool = False
    native_categories: bool = False
    native_missing: bool = False
    """Whether automatic features should leave missing numbers as they are."""
    prefers_text_scores: bool = False
    """Whether automatic features should give it a text as a linear model's held-out scores."""
    prefers_splines: bool = False
    """Whether automatic features should give it each number as a curve."""
    prefers_sparse: bool = False
    """Whether it is quicker on a sparse one-hot matrix than on a dense one."""
    prefers_counts: bool = False
    """Whether numbers that stand beside categories or text should be binned for it."""
    reads: Literal["features", "symbols", "rows", "columns"] = "features"
    """`symbols` are one column of level codes for each category; `rows` are the raw frame. `columns` are
    the raw frame too, unless the config gives features or steps, or the data is mostly text."""
    column_parameters: tuple[str, ...] = ()
    """If it reads raw rows: the parameters that name the columns it needs."""
    wraps: Literal["models", "pipelines"] | None = None
    """What its `estimator` or `estimators` become: bare models, or pipelines with their own features."""
    check: Callable[[Any, Context], None] | None = None
    """Refuses the finished estimator if its parts cannot work together."""
    combines: bool = False
    """Whether it is made from the other candidates' held-out predictions, and not fitted by the engine."""
    why_unavailable: Callable[[], str | None] = lambda: None
    """If its library cannot be loaded, says how to mend that. A default run then goes on without it."""
    complexity: int = 3
    """How hard it is to read and to run: from 1, a linear model or one tree, to 5, several models."""
    fewest_rows: str | None = None
    """The parameter whose value a training set needs as rows, at least."""
    uses_unlabelled: bool = False
    inner_splits: bool = False
    """Whether its `cv` should be the engine's inner splits, which respect groups and duplicates."""
    iterations: str | None = None
    """The parameter that counts its rounds, to draw the error by iteration."""
    main: tuple[str, ...] | None = None
    """The parameters that `--tune` tunes, if not all of `tune`."""
    has_margin: bool = False
    """Whether its decision values of -1 and 1 bound a margin, as an SVM's do."""
    view: str | None = None
    """The module of `mlexp.views.models` that describes it, once it is fitted."""
    needs_fresh_worker: bool = False
    """Whether its library does not survive a fork once it has run, so that workers must then start afresh."""
    is_slow: bool = False
    """Whether a fit takes minutes. Its estimator then has `seconds_per_row(frame)`, which replaces `seconds`.
    That time is announced, and no learning curve is drawn unless the config asks for one."""
    shortcut: Shortcut | None = None
    leave_one_out: LeaveOneOut | None = None
    """A formula for the fits that leave one row out."""
    seconds: Callable[[int, int], float] = lambda rows, columns: 0.005 + rows * columns * 2e-7
    """A rough cost of one fit, to order the work and to plan a default run."""
    regression_seconds: Callable[[int, int], float] | None = None
    """The same for a numeric target, where that differs much."""
    class_factor: Callable[[int], float] = lambda classes: 1 + classes / 20
    """How many times as long a fit takes with more than two classes."""
    effort: Callable[[Mapping[str, Any]], float] = lambda parameters: 1
    """How many times as long a fit takes with these parameters as with the defaults."""
    seconds_per_pair: float = 0.0
    """If it compares each row that it predicts with the training rows: the cost of one comparison."""
    megabytes: Callable[[int, int, int], float] = lambda rows, columns, classes: (
        rows * (columns + classes) * 3e-5
    )
    """The rough peak memory of one fit."""

    @property
    def can_be_sampled(self) -> bool:
        """Whether `max_rows` can give it a sample: it must take a feature matrix, and not split it."""
        return self.reads not in ("rows", "columns") and not self.inner_splits and not self.uses_unlabelled

    def estimated_seconds(self, size: Size, parameters: Mapping[str, Any]) -> float:
        """To fit and predict once, on one core."""
        seconds = self.regression_seconds if self.regression_seconds and not size.classes else self.seconds
        fitting = seconds(size.rows, size.columns) * self.effort(parameters)
        if size.classes > 2:
            fitting *= self.class_factor(size.classes)
        return fitting + self.seconds_per_pair * size.rows * size.predicted_rows * (1 + size.columns / 50)
