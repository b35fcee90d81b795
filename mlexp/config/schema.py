"""The shape of a config's sections, once their grids are resolved."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Reading(Section):
    """A table and how to read it."""

    path: Any
    format: str | None = None
    separator: str | None = None
    quote: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | int | None = None
    missing: list[str] | None = None
    date_format: str | None = None
    columns: list[str] | None = None
    types: dict[str, str | list[str]] = {}


class Join(Reading):
    on: list[str]


class DatasetConfig(Reading):
    dev: Any = None
    test: Any = None
    target: list[str] = []
    task: Literal["classification", "regression", "clustering"] | None = None
    positive: str | None = None
    ignore: list[str] = []
    id: list[str] = []
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    sequence: str | None = None
    join: list[Join] = []
    where: dict[str, Any] = {}
    relabel: dict[str, str] = {}


class Tuning(Section):
    folds: int = 5
    trials: int = 30


class Evaluation(Section):
    scheme: str | None = None
    folds: int | None = None
    repeats: int = 1
    test_size: float | int = 0.2
    fold_column: str | None = None
    stratify: bool = True
    duplicates: Literal["auto", "together", "independent"] = "auto"
    labelled: float | None = None
    slices: list[str] = []
    metrics: list[str] = []
    learning_curve: bool | list[float] = True
    tuning: Tuning = Tuning()
    ablation: bool | int = False
    reference: str | None = None
    upper_bound: float | None = None
    timeout: float | None = None


class Rules(Section):
    min_support: float = 0.01
    min_confidence: float = 0.5


class Analysis(Section):
    by: list[str] = []
    min_count: int = 1
    pairs: list[tuple[str, str]] = []
    correlate: list[str] = []
    projection: Literal["pca", "tsne"] = "pca"
    rules: Rules | None = None
