"""One file of predictions, read and lined up with the gold rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlexp.config.schema import DatasetConfig, Reading
from mlexp.core.predictions import Predictions
from mlexp.core.problem import Problem
from mlexp.data.files import Files
from mlexp.data.readers import FORMATS
from mlexp.data.shaping import relabelled
from mlexp.data.table import RawTable
from mlexp.errors import UserError, listed
from mlexp.page import Finding
from mlexp.plan.submissions.columns import PREDICTION_NAMES, PROBABILITY_NAMES
from mlexp.plan.submissions.matching import ID_NAME, match_rows
from mlexp.plan.submissions.sources import has_no_known_suffix
from mlexp.plan.submissions.values import ValueReader

TAGGED_FORMATS = ("conllu", "conll")


@dataclass(frozen=True)
class Submission:
    """A file's predictions for the gold rows, or the reason why it cannot be scored."""

    name: str
    file: str
    predictions: Predictions | None = None
    names: tuple[str, ...] = ()
    """The class of each code: the gold classes, and then any that only this file has."""
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    records: list[dict[str, str]] = field(default_factory=list)
    """The path and hash of what was read."""


def read_submissions(
    gold: Problem, config: DatasetConfig, sources: dict[str, Any], columns: Sequence[str]
) -> list[Submission]:
    """One for each file, or for each of `columns` in each. A faulty file does not stop the others."""
    submissions = []
    wanted: list[str | None] = [*columns] or [None]
    for name, source in sources.items():
        for column in wanted:
            label = f"{name}: {column}" if len(columns) > 1 else name
            submissions.append(_read_submission(label, source, column, gold, config))
    return submissions


def _read_submission(
    name: str, source: Any, column: str | None, gold: Problem, config: DatasetConfig
) -> Submission:
    file = name if isinstance(source, pd.DataFrame) else str(source)
    reading_faults, faults = [], []
    for format_name in _formats(source, gold):
        try:
            table, files = _read_table(source, format_name, column, gold, config)
        except UserError as error:
            reading_faults.append(error)
            continue
        try:
            return _lined_up(Submission(name, file), table, files, column, gold, config)
        except UserError as error:
            faults.append(error)
    # A format in which the file could be read says most about what is wrong with it.
    fault = faults[0] if faults else reading_faults[-1]
    place = fault.place if fault.place.startswith(file) else file
    return Submission(name, file, error=f"{place}: {fault.message}")


def _formats(source: Any, gold: Problem) -> list[str | None]:
    """The formats to try, in order. None leaves it to the file's name."""
    gold_format = gold.dataset.layout["like"]["format"]
    is_unnamed = has_no_known_suffix(source)
    if gold.task.in_sequences and isinstance(source, str | Path):
        # Tagged words come in ten columns or in two, under any of these names.
        if is_unnamed and gold_format in TAGGED_FORMATS:
            return [*TAGGED_FORMATS]
        if is_unnamed or str(source).lower().endswith((".conllu", ".conll", ".tsv")):
            return [None, *TAGGED_FORMATS]
    if is_unnamed and gold_format in FORMATS and FORMATS[gold_format].is_inherited:
        return [gold_format]
    if is_unnamed and (gold_format == "lines" or gold.task.predicts == "text"):
        return ["lines"]
    return [None]


def _lined_up(
    submission: Submission,
    table: RawTable,
    files: Files,
    column: str | None,
    gold: Problem,
    config: DatasetConfig,
) -> Submission:
    """The submission with the table's prediction for each gold row."""
    file, matching = submission.file, match_rows(gold.dataset, table)
    table = table.take(matching.rows)
    if config.relabel:
        table.columns |= {cells.name: relabelled(cells, config.relabel)[0] for cells in table.dense}
    reader = ValueReader(gold, table, file, matching, column)
    predictions = reader.read()
    matched_by = listed(map(repr, matching.id_columns)) or "position"
    findings = [Finding("matched-by-position", f"{file}: {doubt}") for doubt in matching.doubts]
    if matching.unmatched:
        findings.append(Finding("unmatched-words", f"{file}: {matching.unmatched}"))
    return replace(
        submission,
        predictions=predictions,
        names=tuple(reader.names),
        notes=[f"{files.notes[-1]} Scored {listed(map(repr, reader.used))}, matched by {matched_by}."],
        findings=[*findings, *reader.findings],
        records=files.records,
    )


def _read_table(
    source: Any, format_name: str | None, column: str | None, gold: Problem, config: DatasetConfig
) -> tuple[RawTable, Files]:
    dataset = gold.dataset
    known_names = [*dataset.target, *dataset.ids, *filter(None, [column]), *PREDICTION_NAMES]

    def read(**keys: Any) -> tuple[RawTable, Files]:
        reading = Reading(path="predictions", missing=config.missing, **keys)
        files = Files(reading, named=known_names, target=dataset.target)
        return files.read(source, "predictions", ()), files

    if format_name:
        return read(format=format_name)
    table, files = read()
    if gold.task.predicts == "text" or table.sequence or isinstance(source, pd.DataFrame):
        return table, files

    # The gold file settles what a reader cannot tell: whether a first row of labels is a header.
    if table.header and table.rows == len(dataset.frame) - 1:
        usual = {name.casefold() for name in (*known_names, *PROBABILITY_NAMES, *dataset.types)}
        if not any(name.casefold() in usual or ID_NAME.fullmatch(name) for name in table.columns):
            return read(header=False)
    if not table.header and table.rows == len(dataset.frame) + 1 and len(gold.truth.names) > 1:
        first_row = {cells.strings[0].as_py() for cells in table.dense}
        if first_row >= set(gold.truth.names):
            return read(header=True)
    return table, files
