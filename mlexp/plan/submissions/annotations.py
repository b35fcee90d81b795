"""The labels that several annotators gave to the same items, from a file for each or from one table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlexp.config.schema import DatasetConfig, Reading
from mlexp.data.convert import Converter
from mlexp.data.files import Files
from mlexp.data.infer import CATEGORY, NUMBERS, infer
from mlexp.data.names import find_column, find_columns, match_column
from mlexp.data.roles import declared_rules
from mlexp.data.shaping import relabelled
from mlexp.data.table import Cells, RawTable, silently, spelled
from mlexp.errors import UserError, listed
from mlexp.page import Finding
from mlexp.plan.submissions.matching import (
    ID_NAME,
    UNNAMED,
    as_keys,
    check_same_sentences,
    id_faults,
    is_reordered,
    joined_keys,
)
from mlexp.plan.submissions.sources import has_no_known_suffix

MOST_CONTEXT_COLUMNS = 5


@dataclass(frozen=True)
class Annotator:
    """One annotator's labels, and the id of the item that each is for."""

    name: str
    file: str
    ids: pd.Index
    labels: Cells


@dataclass
class Annotations:
    """Every label that was given."""

    ratings: pd.DataFrame
    """A row for each label: the `annotator`, the `item` as a position in `items`, and the `label`."""
    items: pd.DataFrame
    """A row for each item: its id, and a few more columns of the first file that help to read it."""
    units: np.ndarray
    """The items with one code here, such as the tokens of a sentence, are resampled together."""
    order: Sequence[str] = ()
    """The labels in their order, if the config gives one."""
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    records: list[dict[str, str]] = field(default_factory=list)


def read_annotations(sources: dict[str, Any], config: DatasetConfig, annotator: str | None) -> Annotations:
    """One file holds a column for each annotator or, with the column `annotator`, a row for each label."""
    readers = {name: _reader(source, config, len(sources)) for name, source in sources.items()}
    tables = {name: files.read(sources[name], "annotations", ()) for name, files in readers.items()}
    first = next(iter(tables.values()))
    annotators: list[Annotator] = []
    for name, table in tables.items():
        file = name if isinstance(sources[name], pd.DataFrame) else str(sources[name])
        try:
            id_columns = _id_columns(list(tables.values()), config, annotator)
            annotators += _annotators_of(name, file, table, id_columns, config, annotator, len(tables))
            if not id_columns and table is not first:
                _check_same_order(first, table, annotators[0], annotators[-1])
        except UserError as error:
            raise UserError(error.message, place=file) from error
    if len(annotators) < 2:
        raise UserError("agreement needs two annotators: give a file for each, or a column for each.")

    first_ids = _ids(first, id_columns)
    ids = first_ids.append([one.ids for one in annotators]).unique()
    label_columns = {one.labels.name for one in annotators}
    context = [
        name for name in first.columns if name not in {*label_columns, *id_columns, annotator, UNNAMED}
    ]
    items = pd.DataFrame(
        {name: first.cells(name).strings.to_pandas() for name in context[:MOST_CONTEXT_COLUMNS]}
    )
    items = items.reindex(range(first.rows)).set_axis(first_ids)[~first_ids.duplicated()].reindex(ids)
    items.insert(0, ", ".join(id_columns) or "row", ids, allow_duplicates=True)
    rule = declared_rules(config, first).get(annotators[0].labels.name)
    order = rule.levels if rule and rule.keeps_order else ()
    ratings, findings = _ratings(annotators, ids, config, order)
    sentences = first.sequence and pd.factorize(first.cells(first.sequence).strings.to_pandas())[0]
    return Annotations(
        ratings,
        items.reset_index(drop=True),
        units=np.arange(len(ids)) if sentences is None else sentences,
        order=order,
        findings=findings,
        notes=[note for files in readers.values() for note in files.notes],
        records=[record for files in readers.values() for record in files.records],
    )


def _reader(source: Any, config: DatasetConfig, file_count: int) -> Files:
    keys = {key: getattr(config, key) for key in Reading.model_fields if key not in ("path", "types")}
    if file_count > 1 and not config.target and not config.format and has_no_known_suffix(source):
        keys["format"] = "lines"
    return Files(
        Reading(path="annotations", **keys), named=[*config.target, *config.id], target=config.target
    )


def _id_columns(tables: list[RawTable], config: DatasetConfig, annotator: str | None) -> list[str]:
    """Those that the config gives, or else the columns named like an id that every file has."""
    if tables[0].sequence:
        return []
    if config.id:
        return find_columns(config.id, tables[0].columns)
    barred = [match_column(name, tables[0].columns) for name in (*config.target, annotator or "")]
    named = [name for name in tables[0].columns if ID_NAME.fullmatch(name) and name not in barred]
    shared = [name for name in named if all(match_column(name, table.columns) for table in tables)]
    if annotator and not shared:
        raise UserError("name the column that says which item a row is about, with --id COLUMN.")
    # A column such as `annotator_id` has one value throughout a file.
    varied = [name for name in shared if len(tables[0].cells(name).values.unique()) > 1]
    unique = [name for name in varied if _ids(tables[0], [name]).is_unique]
    return varied[:1] if annotator else unique[:1] or varied


def _ids(table: RawTable, id_columns: list[str]) -> pd.Index:
    if not id_columns:
        return pd.RangeIndex(table.rows)
    cells = [table.cells(find_column(name, table.columns)) for name in id_columns]
    return joined_keys([as_keys(column.strings.to_pandas()) for column in cells])


def _annotators_of(
    name: str,
    file: str,
    table: RawTable,
    id_columns: list[str],
    config: DatasetConfig,
    annotator: str | None,
    file_count: int,
) -> list[Annotator]:
    ids = _ids(table, id_columns)
    who = annotator and find_column(annotator, table.columns)
    columns = find_columns(config.target, table.columns) or table.target
    if not columns:
        barred = {*find_columns([*id_columns, *config.ignore], table.columns), who, table.sequence}
        columns = [column for column in table.columns if column not in barred]
        columns = [column for column in columns if column != UNNAMED or not table.header]
        not_texts = [column for column in columns if infer(table.cells(column), silently).type != "text"]
        columns = not_texts or columns
    if len(columns) != 1 and (who or file_count > 1):
        raise UserError(f"name the one column of labels with --target. It has {listed(table.columns)}.")
    if who:
        names, labels = as_keys(table.cells(who).strings.to_pandas()), table.cells(columns[0])
        rows_of = pd.Series(names).groupby(names, sort=False).indices
        annotators = [
            Annotator(str(one), file, ids[rows], labels.take(rows)) for one, rows in rows_of.items()
        ]
    elif file_count > 1:
        annotators = [Annotator(name, file, ids, table.cells(columns[0]))]
    else:
        annotators = [Annotator(column, file, ids, table.cells(column)) for column in columns]
    for one in annotators:
        if faults := id_faults(one.ids):
            raise UserError(
                f"for {one.name}, {'; '.join(faults)}. An annotator labels an item once. "
                "If each row is one annotator's label, name their column with --annotator."
            )
    return annotators


def _check_same_order(first: RawTable, table: RawTable, earlier: Annotator, later: Annotator) -> None:
    if first.sequence and table.sequence:
        sentences = [one.cells(str(one.sequence)).strings.to_pandas() for one in (first, table)]
        check_same_sentences(sentences[0], sentences[1], earlier.file)
    advice = "They share no id, so they need the same rows in the same order."
    if table.rows != first.rows:
        raise UserError(f"it has {table.rows:,} rows, and {earlier.file} has {first.rows:,}. {advice}")
    for name in first.columns.keys() & table.columns.keys() - {earlier.labels.name, later.labels.name}:
        if is_reordered(*(as_keys(one.cells(name).strings.to_pandas()) for one in (first, table))):
            raise UserError(f"column {name!r} is in another order than in {earlier.file}. {advice}")


def _ratings(
    annotators: list[Annotator], ids: pd.Index, config: DatasetConfig, order: Sequence[str]
) -> tuple[pd.DataFrame, list[Finding]]:
    """Each label in one spelling, and what the user should know about each annotator's labels."""
    parts, findings = [], []
    known = list(order)
    for one in annotators:
        cells = relabelled(one.labels, config.relabel)[0] if config.relabel else one.labels
        remarks: list[str] = []
        if infer(cells, silently).type == "number" and not order:
            labels = pd.Series(Converter().numbers(cells, NUMBERS)[0]).map(spelled, na_action="ignore")
        else:
            labels = pd.Series(Converter(remarks.append).levels(cells, replace(CATEGORY, levels=known))[0])
        findings += [Finding("respelled-labels", f"{one.file}: {remark}") for remark in remarks]
        part = pd.DataFrame(
            {"annotator": one.name, "item": ids.get_indexer(one.ids), "label": labels}
        ).dropna()
        parts.append(part.astype({"label": "str"}))
        known = list(dict.fromkeys([*known, *part["label"].unique()]))
        if order and len(known) > len(order):
            message = f"{known[len(order)]!r} is not one of the levels under `types`: {listed(order)}."
            raise UserError(message, place=one.file)
    ratings = pd.concat(parts, ignore_index=True)
    return ratings, findings + _label_findings(annotators, parts, ratings, len(ids))


def _label_findings(
    annotators: list[Annotator], parts: list[pd.DataFrame], ratings: pd.DataFrame, items: int
) -> list[Finding]:
    """Who has labels that nobody else uses, and who skipped items. `parts` are each one's ratings."""
    findings = []
    users = ratings.groupby("label")["annotator"].nunique()
    for one, part in zip(annotators, parts, strict=True):
        who = one.file if len({other.file for other in annotators}) > 1 else f"{one.name} in {one.file}"
        own = part["label"][part["label"].map(users) == 1]
        if len(own) > len(part) / 4 and pd.to_numeric(own, errors="coerce").isna().any():
            message = f"Only {who} has the labels {listed(map(repr, own.unique()))}."
            findings.append(
                Finding("unknown-labels", f"{message} Map other spellings with `dataset.relabel`.")
            )
    counts = [len(part) for part in parts]
    partial = [
        f"{one.name} ({count:,})" for one, count in zip(annotators, counts, strict=True) if count < items
    ]
    if partial:
        message = f"Of {items:,} items, fewer were labelled by {listed(partial)}."
        findings.append(Finding("missing-labels", f"{message} An item counts if it has two labels or more."))
    return findings
