"""A decision tree as a drawing and as rules, in the columns' own units and levels."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.page import Chart, Table
from mlexp.results.wording import counted, number
from mlexp.views.inspection.fitted import Fitted, Meaning

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

DEEPEST_DRAWN = 4
MOST_RULES = 500
TERMINAL_RULES = 8
LEAF = -1


@dataclass(frozen=True)
class Bounds:
    """The values of one feature that reach a node, in its own units: above `low`, and up to `high`."""

    meaning: Meaning
    low: float = -math.inf
    high: float = math.inf


def tree_and_rules(fitted: Fitted, winner: Winner) -> Iterator[Table]:
    """The top of the tree as a drawing, and its leaves as rules."""
    if not hasattr(fitted.estimator, "tree_") or not hasattr(fitted.estimator, "get_n_leaves"):
        return
    tree = _Tree(fitted, winner.problem.truth.names)
    units = "Thresholds are in the columns' own units; a missing number counts as its column's median."
    if any(meaning.derived for meaning in tree.meanings.values()):
        units = "Thresholds are in the units of the features that the steps made."
    leaves = np.flatnonzero(tree.left == LEAF)
    drawing = tree.drawing()
    cut = " The top is drawn; … marks a branch that goes on." if len(drawing) < len(tree.left) else ""
    yield Table("tree", "The tree", sections.LEARNED, drawing, units + cut, Chart("tree"), report_rows=0)
    largest = leaves[np.argsort(-tree.rows[leaves], kind="stable")[:MOST_RULES]]
    frame = pd.DataFrame({"rule": [tree.rule(leaf) for leaf in largest], "rows": tree.rows[largest]})
    frame = frame.assign(**tree.outcomes(largest))
    listed = (
        f"The {MOST_RULES} largest of {len(leaves):,} leaves" if len(leaves) > MOST_RULES else "Every leaf"
    )
    yield Table(
        "tree_rules",
        "The tree as rules",
        sections.LEARNED,
        frame,
        f"{listed}, by the number of training rows. {units}",
        terminal_rows=TERMINAL_RULES if len(leaves) <= TERMINAL_RULES else 0,
        report_rows=20,
    )


class _Tree:
    def __init__(self, fitted: Fitted, classes: tuple[str, ...]) -> None:
        self.fitted, self.classes, tree = fitted, classes, fitted.estimator.tree_
        self.left, self.right, self.rows = tree.children_left, tree.children_right, tree.n_node_samples
        self.feature, self.threshold, self.value = tree.feature, tree.threshold, tree.value[:, 0]
        forks = np.flatnonzero(self.left != LEAF)
        self.parent = np.full(tree.node_count, -1)
        self.parent[self.left[forks]] = self.parent[self.right[forks]] = forks
        used = np.unique(self.feature[forks])
        self.meanings = dict(zip(used, fitted.meanings(used), strict=True))

    def drawing(self) -> pd.DataFrame:
        nodes = self._top()
        opened = set(self.parent[nodes])
        outcomes = self.outcomes(np.array(nodes))
        if self.classes:
            predictions = [f"{name} ({share:.0%})" for name, share in zip(*outcomes.values(), strict=True)]
        else:
            predictions = [number(value) for value in outcomes["prediction"]]
        goes_on = [" …" if node not in opened and self.left[node] != LEAF else "" for node in nodes]
        counts = [counted(rows, "row") for rows in self.rows[nodes].tolist()]
        return pd.DataFrame(
            {
                "node": nodes,
                "parent": self.parent[nodes],
                "branch": [_conditions([self._bounds(node)]) if node else "" for node in nodes],
                "label": [
                    "{}\n{}{}".format(*parts) for parts in zip(predictions, counts, goes_on, strict=True)
                ],
            }
        )

    def _top(self) -> list[int]:
        """As much as can be read."""
        nodes = level = [0]
        for _ in range(DEEPEST_DRAWN):
            forks = [node for node in level if self.left[node] != LEAF]
            level = [child for fork in forks for child in (self.left[fork], self.right[fork])]
            nodes = nodes + level
        return nodes

    def outcomes(self, nodes: np.ndarray) -> dict[str, Any]:
        values = self.value[nodes]
        if not self.classes:
            return {"prediction": self.fitted.original_target(values[:, 0])}
        codes = self.fitted.estimator.classes_[values.argmax(axis=1)]
        return {"prediction": [self.classes[code] for code in codes], "share": values.max(axis=1)}

    def rule(self, leaf: int) -> str:
        """The path to the leaf, with its conditions on one feature merged."""
        path = []
        while self.parent[leaf] >= 0:
            path.append(leaf)
            leaf = self.parent[leaf]
        merged: dict[int, Bounds] = {}
        for node in reversed(path):
            feature, bounds = self.feature[self.parent[node]], self._bounds(node)
            earlier = merged.get(feature, bounds)
            merged[feature] = Bounds(
                bounds.meaning, max(earlier.low, bounds.low), min(earlier.high, bounds.high)
            )
        return _conditions(list(merged.values())) or "always"

    def _bounds(self, node: int) -> Bounds:
        fork = self.parent[node]
        meaning = self.meanings[self.feature[fork]]
        cut = float(self.threshold[fork] * meaning.scale + meaning.offset)
        return Bounds(meaning, high=cut) if node == self.left[fork] else Bounds(meaning, low=cut)


def _conditions(path: list[Bounds]) -> str:
    by_column = defaultdict(list)
    for bounds in path:
        meaning = bounds.meaning
        by_column[(meaning.name,) if meaning.level is None else meaning.column].append(bounds)
    return " and ".join(
        _of_range(*alike) if alike[0].meaning.level is None else _of_levels(alike)
        for alike in by_column.values()
    )


def _of_levels(indicators: list[Bounds]) -> str:
    """If a row is known to have one level, the conditions on the other levels add nothing."""
    column = indicators[0].meaning.column
    for bounds in indicators:
        if bounds.low > -math.inf:
            return f"{column} = {bounds.meaning.level}"
    lacking = [str(bounds.meaning.level) for bounds in indicators]
    if len(levels := indicators[0].meaning.levels) == len(lacking) + 1 and set(lacking) < set(levels):
        [remaining] = set(levels) - set(lacking)
        return f"{column} = {remaining}"
    return f"{column} ≠ {lacking[0]}" if len(lacking) == 1 else f"{column} not in {{{', '.join(lacking)}}}"


def _of_range(*alike: Bounds) -> str:
    """Two groups may each make a feature of one name."""
    name, levels = alike[0].meaning.name, alike[0].meaning.levels
    low, high = max(bounds.low for bounds in alike), min(bounds.high for bounds in alike)
    if len(levels):
        inside = [level for code, level in enumerate(levels) if low < code <= high]
        if len(inside) > 4:
            inside[1:-1] = ["…"]
        return f"{name} = {inside[0]}" if len(inside) == 1 else f"{name} in {{{', '.join(inside)}}}"
    if high == math.inf:
        return f"{name} > {_cut(low)}"
    return (f"{_cut(low)} < " if low > -math.inf else "") + f"{name} ≤ {_cut(high)}"


def _cut(value: float) -> str:
    """Trees compare 32-bit numbers, so more than six digits would show their rounding."""
    if abs(value) >= 100_000:
        return f"{value:,.1f}".removesuffix(".0")
    return f"{round(value, 12):z.6g}"
