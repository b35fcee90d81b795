"""Findings that change nothing in a run, but bear on how its scores should be read."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from mlexp.core.class_balance import is_skewed
from mlexp.data.dataset import Dataset
from mlexp.errors import listed
from mlexp.page import Finding
from mlexp.plan.diagnose.sparse import SparseColumn
from mlexp.stats.column import CATEGORIES, Column, columns_of
from mlexp.stats.shift import shift

RARE = 10
MANY_MISSING = 0.4
NOTABLE_SHIFT = 0.15
P_VALUE_OF_A_SHIFT = 0.001


def classes(targets: list[Column], in_sequences: bool) -> Iterator[Finding]:
    labelled = [target for target in targets if target.type in (*CATEGORIES, "list") and target.count]
    sizes = {target.name: _class_sizes(target) for target in labelled}
    rare = {
        f"{name}={label}" if len(targets) > 1 else repr(label): (name, size)
        for name, counts in sizes.items()
        for label, size in reversed(counts.most_common())
        if size < RARE / 2 or size < min(RARE, counts.total() / len(counts) / 2)
    }
    if rare:
        named = listed(f"{label} ({size})" for label, (_, size) in rare.items())
        message = (
            f"Too few rows to learn or score these classes well: {named}. "
            "Collect more, or merge classes with dataset.relabel."
        )
        yield Finding("rare-class", message, list(dict.fromkeys(name for name, _ in rare.values())))
    # Labels and tags are uneven by nature.
    if len(targets) == len(labelled) == 1 and targets[0].type != "list" and not in_sequences:
        yield from _imbalance(targets[0].name, sizes[targets[0].name])


def _class_sizes(target: Column) -> Counter[str]:
    if target.type == "list":
        return Counter(chain.from_iterable(target.values))
    return +Counter(target.values.value_counts().to_dict())


def _imbalance(name: str, sizes: Counter[str]) -> Iterator[Finding]:
    ranked, total = sizes.most_common(), sizes.total()
    (largest, most), (smallest, fewest) = ranked[0], ranked[-1]
    if is_skewed(sizes.values()):
        message = (
            f"{largest!r} has {most / total:.1%} of the rows and {smallest!r} {fewest / total:.1%}. Accuracy "
            "hides errors on small classes, so by default it does not rank the candidates. "
            "To find more rows of a small class, try `class_weight: balanced`, or else `evaluation.costs`."
        )
        yield Finding("class-imbalance", message, [name])


def columns(inputs: list[Column], sparse: list[SparseColumn], rows: int) -> Iterator[Finding]:
    constant = [c.name for c in inputs if not c.count or (c.count == rows and _has_one_value(c))]
    constant += [column.name for column in sparse if not column.rows.searchsorted(rows)]
    if constant and rows > 1:
        message = (
            f"Empty, or the same in every training row: {listed(map(repr, constant))}. "
            "A model learns nothing there; check the export, or list them under dataset.ignore."
        )
        yield Finding("constant-column", message, constant)

    incomplete = [
        column
        for column in inputs
        if 0 < column.count <= (1 - MANY_MISSING) * rows and column.type != "list" and not column.is_tick_box
    ]
    if incomplete:
        incomplete.sort(key=lambda column: column.count)
        shares = listed(f"{column.name!r} ({1 - column.count / rows:.0%})" for column in incomplete)
        message = (
            f"Many values are missing in {shares}. Models get the median for a missing number and a level "
            "of its own for a missing category; check why they are missing."
        )
        yield Finding("many-missing", message, [column.name for column in incomplete])

    if (width := len(inputs) + len(sparse)) > rows:
        message = (
            f"There are {width:,} columns for {rows:,} rows, so some will fit the target by luck. Prefer "
            "regularised models, and select features only under steps, where it is done inside each split."
        )
        yield Finding("more-features-than-rows", message)


def _has_one_value(column: Column) -> bool:
    return (
        not (column.numbers != column.numbers[0]).any() if column.type == "number" else column.distinct == 1
    )


def shifts(dataset: Dataset, names: list[str]) -> Iterator[Finding]:
    """Columns whose distribution in `dev` or `test` differs both surely and by much."""
    if len(dataset.parts) == 1:
        return
    # A later file has later dates; that is its purpose.
    names = [name for name in names if name not in dataset.time and dataset.types[name] != "date"]
    compared = columns_of(dataset, dataset.target + names, all_parts=True)
    for part, rows in dataset.parts.items():
        if part == "train":
            continue
        moved = {}
        for column in compared:
            found = shift(column, dataset.parts["train"], rows, skip_missing=column.name in dataset.target)
            if found and found.distance >= NOTABLE_SHIFT and found.p * len(compared) < P_VALUE_OF_A_SHIFT:
                moved[column.name] = found.distance
        if moved:
            order = sorted(moved, key=lambda name: -moved[name])
            message = (
                f"The {part} rows are distributed unlike the training rows in "
                f"{listed(f'{name!r} ({moved[name]:.0%} apart)' for name in order)}. "
                f"Cross-validated scores may not carry over to {part}; check how the files were made."
            )
            yield Finding("distribution-shift", message, order)
