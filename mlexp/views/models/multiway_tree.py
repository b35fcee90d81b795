"""A multiway tree as a drawing, and as an outline with the gain of each test."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlexp.estimators.tree_nodes import Node
from mlexp.page import Chart, Table
from mlexp.results.wording import counted
from mlexp.views.inspection.fitted import Fitted
from mlexp.views.models import SECTION
from mlexp.views.models.terms import ColumnTerms, row_count, with_row_counts

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

TERMINAL_NODES = 30


def describe(fitted: Fitted, winner: Winner) -> Iterator[Table]:
    """The outline and the drawing."""
    tree = fitted.estimator
    terms = ColumnTerms(fitted, winner.problem.truth.names, _tested(tree.root_))
    lines: list[dict[str, Any]] = []
    _add_lines(tree.root_, terms, lines, parent=-1, branch="", depth=0)
    nodes = pd.DataFrame(lines)

    leaves = nodes[nodes["test"] == ""]
    right = 1 - leaves["errors"].sum() / leaves["rows"].sum()
    size = "1 leaf" if len(leaves) == 1 else f"{len(leaves):,} leaves"
    caption = f"{size}, {counted(nodes['depth'].max(), 'test')} deep."
    caption += f" It is right on {right:.1%} of its training rows. Gain is in bits."
    if (nodes["rows"] % 1).round(6).between(0, 1, inclusive="neither").any():
        caption += " A row with a missing value is shared among the branches."
    indents = ["· " * max(depth - 1, 0) for depth in nodes["depth"]]
    outline = nodes.assign(branch=(indents + nodes["branch"]).replace("", "all rows"))
    outline = outline[["branch", "prediction", "rows", "errors", "test", "gain", "gain_ratio"]]
    outline = with_row_counts(outline)
    yield Table(
        "tree_nodes", "The tree, node by node", SECTION, outline, caption, terminal_rows=TERMINAL_NODES
    )

    labels = [_label(node, tree.criterion) for node in nodes.itertuples()]
    drawing = nodes[["node", "parent", "branch"]].assign(label=labels)
    yield Table("tree", "The tree", SECTION, drawing, caption, Chart("tree"), report_rows=0)


def _tested(node: Node) -> Iterator[int]:
    if node.test:
        yield node.test.column
    for child in node.children.values():
        yield from _tested(child)


def _add_lines(
    node: Node, terms: ColumnTerms, lines: list[dict[str, Any]], parent: int, branch: str, depth: int
) -> None:
    """Add a line for the node, and then for all that is below it."""
    number, test = len(lines), node.test
    lines.append(
        {
            "node": number,
            "parent": parent,
            "depth": depth,
            "branch": branch,
            "prediction": terms.classes[node.counts.argmax()],
            "rows": node.counts.sum(),
            "errors": node.counts.sum() - node.counts.max(),
            "test": terms.name(test.column) if test else "",
            "gain": test.gain if test else np.nan,
            "gain_ratio": test.gain_ratio if test else np.nan,
        }
    )
    if test is None:
        return
    for code, child in node.children.items():
        if test.threshold is None:
            condition = terms.condition(test.column, "=", code)
        else:
            condition = terms.condition(test.column, ">" if code else "≤", test.threshold)
        _add_lines(child, terms, lines, parent=number, branch=condition, depth=depth + 1)


def _label(node: Any, criterion: str) -> str:
    if not node.test:
        return f"{node.prediction}\n{row_count(node.rows - node.errors)} of {row_count(node.rows)} right"
    label = f"{node.test}?\ngain {node.gain:.3f}"
    return label if criterion == "gain" else f"{label}\nratio {node.gain_ratio:.3f}"
