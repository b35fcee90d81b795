"""The group and the time that the rows show, where the config names none."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlexp.config.schema import DatasetConfig, Evaluation
from mlexp.data.dataset import Dataset
from mlexp.page import Finding
from mlexp.plan.diagnose.duplicates import SeenRows
from mlexp.plan.diagnose.groups import UnitColumn, find_group
from mlexp.plan.diagnose.likeness import Evidence
from mlexp.plan.diagnose.time_order import TimeOrder, find_counted_time, find_time
from mlexp.registry.schemes import SCHEMES
from mlexp.stats.column import Column, column_of

CONSTANT = 0.99


@dataclass(frozen=True)
class Freedom:
    """What the config leaves open to be inferred."""

    group: bool = True
    time: bool = True
    shuffled: bool = False
    """Whether it names a scheme that shuffles."""
    folds_given: bool = False
    columns: bool = True
    """Whether any features are automatic, so that a model may see columns that the config does not name."""


def freedom_of(config: DatasetConfig, evaluation: Evaluation) -> Freedom:
    """What a config leaves open to be inferred."""
    scheme = SCHEMES.get((evaluation.scheme or "").lower())
    return Freedom(
        group=config.group is None,
        time=not config.time,
        shuffled=scheme is not None and scheme.shuffles,
        folds_given=evaluation.fold_column is not None,
    )


@dataclass
class Structure:
    """The roles that the run takes on. A structure that the config rules out has only its finding."""

    group: str | None = None
    time: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def find_structure(
    dataset: Dataset,
    seen: SeenRows,
    unseen: list[Column],
    evidence: Evidence,
    *,
    freedom: Freedom,
    independent: bool,
    named: set[str],
) -> Structure:
    """Propose each column as the group and as the time, and take those that the targets bear out."""
    proposed = None
    if freedom.group and dataset.group in dataset.ids:
        # The file's format gave it, as svmlight gives `qid`, so the targets need not bear it out.
        proposed = UnitColumn(column_of(dataset, dataset.group), likeness=np.nan)
    elif freedom.group and not dataset.group:
        features = [column for column in seen.columns if column.name not in dataset.time]
        others = [column for column in unseen if column.name not in dataset.time]
        proposed = find_group(features, others, evidence, seen.distinct(evidence.rows))

    units = proposed.column if proposed else None
    if dataset.group:
        units = column_of(dataset, dataset.group)
    order = None
    if freedom.time and not dataset.time:
        order = find_time([*seen.columns, *unseen], evidence, units)
        if order is None and units is None:
            order = find_counted_time(seen.columns, evidence)

    found = Structure(group=None if proposed else dataset.group, time=dataset.time)
    if order:
        found.findings.append(_time_finding(order, freedom))
        if not freedom.shuffled and not freedom.folds_given:
            found.time = order.names
    if proposed and found.time and _are_series(proposed, column_of(dataset, found.time[0])):
        proposed = None
    if proposed:
        name = proposed.column.name
        if not independent and not freedom.folds_given and name not in named:
            found.group = name
        found.findings.append(_group_finding(proposed, is_used=found.group is not None))
    return found


def _are_series(proposed: UnitColumn, time: Column) -> bool:
    """Whether the units last through time and their targets change, as with shops to be forecast."""
    if not proposed.likeness < CONSTANT:
        return False
    times = pd.Series(time.levels[0]).groupby(proposed.column.codes)
    return (times.max() - times.min()).median() >= time.distinct / 2


def _time_finding(order: TimeOrder, freedom: Freedom) -> Finding:
    name = " with ".join(map(repr, order.names))
    fact = (
        f"Rows that are close in {name} have like targets ({order.likeness:.0%} more alike than chance), "
        "so shuffled splits would let a model learn from the future."
    )
    if freedom.shuffled or freedom.folds_given:
        action = "The rows are split as the config asks, so scores may not hold on later rows."
    else:
        action = f"{name} is taken as the time, and splits follow it. To undo this, set dataset.time: none."
    return Finding("time-order", f"{fact} {action}", order.names)


def _group_finding(proposed: UnitColumn, is_used: bool) -> Finding:
    name, count = proposed.column.name, proposed.column.distinct
    fact = f"{name!r} divides the rows into {count:,} units"
    if not np.isnan(proposed.likeness):
        fact += f" whose rows share their target ({proposed.likeness:.0%} more alike than chance)"
    if is_used:
        action = (
            f"{name!r} is taken as the group: it is no feature, and no unit is ever split apart. "
            "To undo this, set dataset.group: none."
        )
    else:
        action = "The config rules out grouping by it, so scores may not hold on new units."
    return Finding(
        "grouped-rows", f"{fact}, so a model could score by recognising the unit. {action}", [name]
    )
