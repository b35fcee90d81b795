"""What in the data would hurt a model or make its score wrong. Every command asks before it fits."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from mlexp.data.dataset import Dataset
from mlexp.errors import listed
from mlexp.page import Finding
from mlexp.stats.column import Column, columns_of
from mlexp.stats.diagnose import health, leaks, repeats
from mlexp.stats.diagnose.identifiers import find_identifiers
from mlexp.stats.diagnose.sparse import set_aside


@dataclass(frozen=True)
class Diagnosis:
    left_out: dict[str, str]
    """The columns that automatic features must not use, each with the reason."""
    twins: np.ndarray | None
    """For each training row, the position of its first occurrence. None where rows split plainly."""
    findings: list[Finding]
    notes: list[str]
    identifiers: list[str]
    """The columns that name or count rows, whether left out or not."""
    shared: dict[str, int]
    """How many rows of `dev` and of `test` have a twin among the training rows."""


def diagnose(dataset: Dataset, duplicates: str = "auto", named: Collection[str] = ()) -> Diagnosis:
    """Examine the data. Columns that are `named`, or whose type was declared, are never left out."""
    targets = columns_of(dataset, dataset.target)
    names, sparse = set_aside(dataset, targets)
    inputs = columns_of(dataset, names)
    kept = {*named, *dataset.declared}

    copies = leaks.find_copies(inputs, targets)
    kinds = find_identifiers([c for c in inputs if c.name not in copies and c.name != dataset.time])
    identifiers = {
        column.name: f"identifies rows ({column.distinct:,} distinct {kind} in {len(column):,} rows)"
        for column, kind in kinds.items()
    }
    left_out = {name: reason for name, reason in (copies | identifiers).items() if name not in kept}
    usable = [column for column in inputs if column.name not in left_out]
    compared = usable + _other_columns(dataset)
    naming = [column for column, kind in kinds.items() if kind == "names"]
    repeated = repeats.examine(dataset, compared, sparse, naming, duplicates)

    findings = [
        *_suspects("target-leak", copies, kept),
        *leaks.telling_gaps(usable, targets),
        *_suspects("identifier-column", identifiers, kept),
        *repeated.findings,
        *health.shifts(dataset, [c.name for c in usable if c.name not in identifiers]),
        *health.classes(targets, in_sequences=dataset.sequence is not None),
        *health.columns(usable, sparse, len(dataset.parts["train"])),
    ]
    notes = [f"Left out of automatic features: {listed(left_out)}."] if left_out else []
    return Diagnosis(
        left_out, repeated.twins, findings, notes + repeated.notes, list(identifiers), repeated.shared
    )


def _other_columns(dataset: Dataset) -> list[Column]:
    """The columns that are no features, yet tell rows apart. An ignored row number does not."""
    barred = {*dataset.target, *dataset.ids}
    ignored = columns_of(dataset, (name for name in dataset.ignored if name in dataset.types))
    barred |= {column.name for column in find_identifiers(ignored, may_be_corpus=False)}
    roles = columns_of(dataset, filter(None, [dataset.group, dataset.weight]))
    return roles + [column for column in ignored if column.name not in barred and column.type != "id"]


def _suspects(code: str, reasons: dict[str, str], kept: set[str]) -> Iterator[Finding]:
    actions = {
        False: "Left out of automatic features; to keep a column, give its type under dataset.types.",
        True: "Kept, as the config asks, so scores may not hold on new rows.",
    }
    for is_kept, action in actions.items():
        if names := [name for name in reasons if (name in kept) == is_kept]:
            evidence = listed(f"{name!r} {reasons[name]}" for name in names)
            yield Finding(code, f"{evidence}. {action}", names)
