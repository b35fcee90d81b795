"""Two columns in full: their table or their groups, their statistics and a plot."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlexp.analysis.subject import Subject, records
from mlexp.errors import UserError
from mlexp.page import Chart, Page, Table
from mlexp.results.wording import p_value_text
from mlexp.stats.adjustment import holm
from mlexp.stats.associate import (
    Binned,
    associate,
    compare_amounts,
    crosstab,
    groups_and_amounts,
    strength,
    summarise_groups,
)
from mlexp.stats.column import CATEGORIES, MISSING, Column, number_column, unused

SECTION = "Chosen pairs"
MOST_LEVELS = 30
MOST_IN_A_MOSAIC = 10
TERMINAL_ROWS = 12
TOTAL = "(all)"


def section(subject: Subject) -> Page:
    """Every statistic, table and plot for each pair in `analysis.pairs`."""
    chosen = []
    for position, names in enumerate(subject.settings.pairs):
        key = ("analysis", "pairs", position)
        first, second = (subject.named(name, key).name for name in names)
        if first == second:
            raise UserError(f"{first!r} is paired with itself. Name two columns.", key)
        chosen.append((subject.binned(first), subject.binned(second)))
    found = adjusted([measure(a, b) for a, b in chosen])
    page = Page(SECTION, summary={"pairs": found} if found else {})
    if found:
        page.tables.append(Table("pairs", "Statistics of the chosen pairs", SECTION, pd.DataFrame(found)))
    for number, ((a, b), statistics) in enumerate(zip(chosen, found, strict=True), start=1):
        name = f"pair_{number}"
        printed = f"{name}_table" if "chi2" in statistics else f"{name}_groups"
        tables = in_full(subject, a.column, b.column, statistics, name=name, section=SECTION, both_ways=True)
        for table in tables:
            page.tables.append(replace(table, terminal_rows=TERMINAL_ROWS if table.name == printed else 0))
            if table.report_rows:
                statistics[table.name.removeprefix(f"{name}_")] = records(table.frame)
        page.answer.append(f"{a.column.name} and {b.column.name}: {statistics_in_words(statistics)}")
    return page


def measure(feature: Binned, target: Binned) -> dict[str, Any]:
    """The strength of the association, and the statistics that suit the two types of column."""
    names = {"column": feature.column.name, "target": target.column.name}
    a, b = _as_positions(feature.column), _as_positions(target.column)
    found = associate(feature.column, target.column)
    is_ordered = a is not feature.column or b is not target.column
    if is_ordered and a.has_amounts and b.has_amounts:
        # A rank correlation uses the order of the levels, and gives the direction too.
        rows = a.present & b.present
        if ranks := compare_amounts(a, b, rows):
            found |= {"rows": int(rows.sum()), "test": "spearman", "p": ranks["spearman_p"]}
            found |= {name: ranks[name] for name in ("spearman", "spearman_p")}
    return {**names, "strength": strength(feature, replace(target, column=b)), **found}


def _as_positions(column: Column) -> Column:
    """Ordered levels, such as `Disagree` to `Agree`, as 0, 1, 2 and so on. Any other column stays."""
    if column.type != "ordered" or column.has_amounts:
        return column
    is_answered = column.present & (column.values != MISSING)
    return number_column(column.name, column.values.cat.codes.where(is_answered))


def adjusted(found: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Add `p_adjusted` to each result: Holm's adjustment for making all of these tests."""
    p_values = holm([each["p"] for each in found])
    return [each | {"p_adjusted": p} for each, p in zip(found, p_values.tolist(), strict=True)]


def statistics_in_words(found: dict[str, Any]) -> str:
    """The statistics of one pair, as a sentence."""
    parts = []
    if "chi2" in found:
        test = f"χ² = {found['chi2']:,.4f} with {found['df']:,} df"
        if found["small_expected"]:
            test += " (unreliable: small expected counts)"
        parts.append(
            f"{test}, Cramér's V = {found['cramers_v']:.3f}, "
            f"information gain {found['information_gain']:.3g} bits"
        )
    if "pearson" in found:
        parts.append(f"Pearson's r = {found['pearson']:.3f}, Spearman's ρ = {found['spearman']:.3f}")
    elif "spearman" in found:
        parts.append(f"Spearman's ρ = {found['spearman']:.3f}")
    if "eta_squared" in found:
        parts.append(f"η² = {found['eta_squared']:.3f}, Kruskal-Wallis H = {found['kruskal_h']:,.1f}")
    if not parts:
        return f"nothing to test in the {found['rows']:,} rows that have both."
    if not np.isnan(found["p_adjusted"]):
        parts.append(f"adjusted {p_value_text(found['p_adjusted'])}")
    return f"{'; '.join(parts)}; {found['rows']:,} rows."


def in_full(
    subject: Subject,
    a: Column,
    b: Column,
    found: dict[str, Any],
    *,
    name: str,
    section: str,
    both_ways: bool = False,
) -> Iterator[Table]:
    """The tables that suit the pair. One is drawn, or with `both_ways` each that can be."""
    title = f"{b.name} by {a.name}"
    caption = statistics_in_words(found)
    as_levels = a.has_levels and b.has_levels and found["rows"]
    split = groups_and_amounts(a, b)
    draws_mosaic = as_levels and (both_ways or b.type in CATEGORIES)
    draws_boxes = split and (both_ways or not draws_mosaic)
    if draws_mosaic:
        yield _mosaic(a, b, f"{name}_mosaic", section, caption)
    if as_levels:
        counts = with_margins(crosstab(a, b, MOST_LEVELS))
        shares = counts.div(counts.iloc[:, -1], axis=0).iloc[:, :-1]
        yield Table(f"{name}_table", f"{title}: rows", section, _labelled(counts, a.name))
        yield Table(f"{name}_shares", f"{title}: shares of each level", section, _labelled(shares, a.name))
    if split and found["rows"]:
        groups, amounts = split
        frame = summarise_groups(groups, amounts, MOST_LEVELS)
        unit = " (days since 1970)" if amounts.type == "date" else ""
        boxes = Chart("boxes", y="level", x_label=amounts.name + unit, y_label=groups.name)
        title = f"{amounts.name} by {groups.name}"
        yield Table(
            f"{name}_groups", title, section, frame, caption=caption, chart=boxes if draws_boxes else None
        )
    if "pearson" in found and not as_levels and (both_ways or not split):
        rows, sampled = subject.sample(np.flatnonzero(a.present & b.present))
        points = pd.DataFrame({"x": _drawable(a)[rows], "y": _drawable(b)[rows]})
        chart = Chart("scatter", x="x", y="y", x_label=a.name, y_label=b.name)
        title = f"{b.name} against {a.name}"
        yield Table(
            f"{name}_scatter", title, section, points, caption=caption + sampled, chart=chart, report_rows=0
        )


def _mosaic(a: Column, b: Column, name: str, section: str, caption: str) -> Table:
    counts = crosstab(a, b, MOST_IN_A_MOSAIC)
    if a.distinct > MOST_IN_A_MOSAIC and len(counts) > 1:
        # The pooled rest would squeeze the named levels into slivers.
        counts = counts[counts.index.isin(a.labels)]
        caption += f" The {len(counts)} most frequent of {a.distinct:,} levels are drawn."
    chart = Chart("mosaic", x_label=f"Share of {b.name}", y_label=a.name)
    title = f"{b.name} by {a.name}"
    return Table(name, title, section, _labelled(counts, a.name), caption, chart, report_rows=0)


def with_margins(counts: pd.DataFrame) -> pd.DataFrame:
    """A contingency table with a last row and a last column of totals."""
    index, columns = ([*labels, unused(TOTAL, labels)] for labels in counts.axes)
    cells = np.column_stack([counts, counts.sum(axis=1)])
    return pd.DataFrame(np.vstack([cells, cells.sum(axis=0)]), index, columns)


def _labelled(matrix: pd.DataFrame, name: str) -> pd.DataFrame:
    return matrix.reset_index(names=unused(name, matrix))


def _drawable(column: Column) -> np.ndarray:
    return column.values.to_numpy() if column.type == "date" else column.numbers
