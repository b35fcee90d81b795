"""What in the data would hurt a model or make its score wrong. Every command asks before it fits."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlexp.data.dataset import Dataset
from mlexp.errors import listed
from mlexp.page import Finding
from mlexp.plan.diagnose import health, leaks
from mlexp.plan.diagnose.duplicates import Duplicates, SeenRows, find_duplicates, find_overlap
from mlexp.plan.diagnose.likeness import Evidence
from mlexp.plan.diagnose.sparse import SparseColumn, set_aside
from mlexp.plan.diagnose.structure import Freedom, Structure, find_structure
from mlexp.plan.diagnose.suspects import Suspects, find_suspects
from mlexp.stats.column import CATEGORIES, Column, columns_of

ALL_OPEN = Freedom()


@dataclass(frozen=True)
class Diagnosis:
    """What was found in the training rows, and what a run must do about it."""

    left_out: dict[str, str]
    """The columns that automatic features must not use, each with the reason."""
    duplicates: np.ndarray | None
    """For each training row, the position of the first of its copies. None where rows split plainly."""
    findings: list[Finding]
    notes: list[str]
    identifiers: list[str]
    """The columns that name or count rows, whether left out or not."""
    shared: dict[str, int]
    """How many rows of `dev` and of `test` equal a training row."""
    group: str | None
    """The group column, named or inferred."""
    time: list[str]
    """The time columns, named or inferred."""


def diagnose(
    dataset: Dataset,
    duplicates: str = "auto",
    named: Collection[str] = (),
    freedom: Freedom = ALL_OPEN,
    supervised: bool = True,
) -> Diagnosis:
    """Examine the data. Columns that are `named`, or whose type was declared, are never left out."""
    columns = _Columns.of(dataset, named, supervised)
    suspects = columns.suspects()
    seen = SeenRows(columns.usable(suspects), columns.sparse, size=len(dataset.parts["train"]))
    if not freedom.columns:
        seen = seen.only(named)
    ids = columns.ids(suspects)

    structure = Structure(dataset.group, dataset.time)
    if columns.evidence:
        structure = find_structure(
            dataset,
            seen,
            columns.unseen(seen),
            columns.evidence,
            freedom=freedom,
            independent=duplicates == "independent",
            named=set(named),
        )
    if structure.group:
        seen = replace(seen, columns=[column for column in seen.columns if column.name != structure.group])
        suspects = suspects.without(structure.group)

    repeated = Duplicates()
    if dataset.sequence is None and (seen.columns or seen.sparse):
        repeated = find_duplicates(seen, ids, columns.evidence, duplicates)
        # People with different names are different cases, however alike a model finds them.
        find_overlap(repeated, dataset, seen, also=suspects.holding_names)

    left_out = suspects.left_out
    notes = [f"Left out of automatic features: {listed(left_out)}."] if left_out else []
    return Diagnosis(
        left_out=left_out,
        duplicates=repeated.first_rows,
        findings=list(_findings(columns, suspects, structure, repeated)),
        notes=notes + repeated.notes,
        identifiers=list(suspects.identifiers),
        shared=repeated.shared,
        group=structure.group,
        time=structure.time,
    )


@dataclass(frozen=True)
class _Columns:
    """The training rows' columns by role. Each is made once, as it keeps what is computed of it."""

    dataset: Dataset
    named: Collection[str]
    targets: list[Column]
    inputs: list[Column]
    sparse: list[SparseColumn]
    ignored: list[Column]
    """With the ids."""
    evidence: Evidence | None

    @classmethod
    def of(cls, dataset: Dataset, named: Collection[str], supervised: bool) -> _Columns:
        targets = columns_of(dataset, dataset.target)
        dense, sparse = set_aside(dataset, targets)
        # Words repeat by nature, and their sequence keeps them together already.
        has_evidence = targets and supervised and dataset.sequence is None
        return cls(
            dataset=dataset,
            named=named,
            targets=targets,
            inputs=columns_of(dataset, dense),
            sparse=sparse,
            ignored=columns_of(dataset, _ids_and_ignored(dataset)),
            evidence=Evidence(targets) if has_evidence else None,
        )

    def suspects(self) -> Suspects:
        # A file with one column to learn from is sorted by that measurement, as textbooks' examples are.
        evidence = self.evidence if len(self.inputs) + len(self.sparse) > 1 else None
        kept = {*self.named, *self.dataset.declared}
        return find_suspects(self.inputs, self.targets, evidence, time=self.dataset.time, kept=kept)

    def usable(self, suspects: Suspects) -> list[Column]:
        left_out = suspects.left_out
        return [column for column in self.inputs if column.name not in left_out]

    def ids(self, suspects: Suspects) -> list[Column]:
        """The columns that may tell rows apart, though no model sees them."""
        names = suspects.identifiers.keys() & suspects.left_out.keys()
        return [column for column in self.inputs if column.name in names] + self.ignored

    def unseen(self, seen: SeenRows) -> list[Column]:
        visible = set(seen.columns)
        return [column for column in self.inputs if column not in visible] + self.ignored


def _findings(
    columns: _Columns, suspects: Suspects, structure: Structure, repeated: Duplicates
) -> Iterator[Finding]:
    """Those that change the run come first."""
    dataset, targets = columns.dataset, columns.targets
    unread = _unread(dataset, columns.named)
    skipped = {*unread, structure.group}
    read = [column for column in columns.usable(suspects) if column.name not in skipped]
    yield from dataset.findings
    yield from suspects.findings("target-leak", suspects.leaks, unread)
    yield from leaks.telling_missing_values([one for one in read if one.name not in suspects.leaks], targets)
    yield from suspects.findings("identifier-column", suspects.identifiers, unread)
    yield from structure.findings
    yield from repeated.findings
    yield from health.shifts(dataset, [one.name for one in read if one.name not in suspects.identifiers])
    yield from health.classes(targets, in_sequences=dataset.sequence is not None)
    yield from health.columns(read, columns.sparse, rows=len(dataset.parts["train"]))


def _ids_and_ignored(dataset: Dataset) -> list[str]:
    aside = {*dataset.ids, *dataset.ignored} - {*dataset.target, dataset.weight}
    return [name for name, kind in dataset.types.items() if name in aside or kind == "id"]


def _unread(dataset: Dataset, named: Collection[str]) -> set[str]:
    """Taggers read the words, and other annotation only where the config names it."""
    has_tags = len(dataset.target) == 1 and dataset.types[dataset.target[0]] in CATEGORIES
    words = dataset.word_column if dataset.sequence and has_tags else None
    return set(dataset.inputs) - {words, *named} if words else set()
