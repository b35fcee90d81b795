"""Rows by key: each user's or film's count, mean and sd, which are then analysed as columns in turn."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd

from mlexp.analysis import pairs
from mlexp.analysis.distributions import box_and_qq_plots, histogram_chart, panels
from mlexp.analysis.extreme_keys import extremes
from mlexp.analysis.subject import Subject, records, short
from mlexp.errors import UserError, no_such
from mlexp.page import Page, Table
from mlexp.stats.associate import Binned
from mlexp.stats.column import Column, number_column
from mlexp.stats.describe import describe_numbers, histogram, outlier_rows
from mlexp.stats.keys import by_key, density, key_correlations

SECTION = "Rows by key"
BY, CORRELATE = ("analysis", "by"), ("analysis", "correlate")
MOST_CORRELATED = 200
MAIN_STATISTICS = 3
"""The count, mean and sd come first in a key's table, and are the ones that are drawn."""


def section(subject: Subject) -> Page:
    """A table for each key in `analysis.by`, and the correlations that `analysis.correlate` asks for."""
    keys = list(dict.fromkeys(subject.named(name, BY) for name in subject.settings.by))
    page = Page(SECTION)
    correlations = _correlations(subject, keys) if subject.settings.correlate else None
    if not keys:
        return page
    stems = [re.sub(r"\W+", "_", key.name.lower())[:40] for key in keys]
    if len(set(stems)) < len(stems):
        stems = [f"{stem}_{number}" for number, stem in enumerate(stems, start=1)]
    page.summary["by"] = {
        key.name: _one_key(subject, key, f"by_{stem}", page) for key, stem in zip(keys, stems, strict=True)
    }
    if len(keys) > 1:
        filled = {"keys": [key.name for key in keys[:2]], **density(*keys[:2])}
        page.summary["matrix"] = filled
        page.tables.append(
            Table("matrix", "The matrix of two keys", SECTION, pd.DataFrame([filled]), report_rows=0)
        )
        page.answer.append(
            f"The {keys[0].name} × {keys[1].name} matrix is {filled['density']:.2%} full: "
            f"{filled['filled']:,} of {filled['cells']:,} cells."
        )
    if correlations:
        page.tables.append(correlations)
        page.summary["correlations"] = records(correlations.frame)
    return page


def _one_key(subject: Subject, key: Column, name: str, page: Page) -> dict[str, Any]:
    """Adds the key's tables and sentence to the page, and returns its part of the summary."""
    table, total = _rows_by_key(subject, key)
    columns = [number_column(heading, table[heading]) for heading in table]
    described = [{"name": each.name, **describe_numbers(each.numbers[each.present])} for each in columns]
    outliers = pd.DataFrame(
        {"column": column.name, "key": table.index[row], "value": column.numbers[row]}
        for column, summary in zip(columns, described, strict=True)
        for row in outlier_rows(column.numbers, summary)
    )
    binned = [Binned.of(column) for column in columns[:MAIN_STATISTICS]]
    found = pairs.adjusted([pairs.measure(a, b) for a, b in combinations(binned, 2)])
    listing = _listing(subject, key, table, total, name)
    each = f"each {key.name}"
    histograms, *plots = _plots(columns[:MAIN_STATISTICS], described, name, each)
    page.tables += [
        listing,
        Table(f"{name}_columns", f"Statistics over {each}", SECTION, pd.DataFrame(described)),
        histograms,
        Table(f"{name}_outliers", f"Outliers by {key.name}", SECTION, outliers, report_rows=10),
        Table(f"{name}_associations", f"Associations over {each}", SECTION, pd.DataFrame(found)),
        *plots,
        *extremes(subject, key, table, name, SECTION),
    ]
    counts = {statistic: short(described[0][statistic]) for statistic in ("min", "median", "mean", "max")}
    page.answer.append(
        f"{len(table):,} values of {key.name} have {counts['min']} to {counts['max']} rows each "
        f"(median {counts['median']}, mean {counts['mean']})."
    )
    summary = {"keys": total, "kept": len(table), "columns": described, "associations": found}
    return {**summary, "outliers": records(outliers), "table": records(listing.frame)}


def _rows_by_key(subject: Subject, key: Column) -> tuple[pd.DataFrame, int]:
    """The statistics of each value that has `min_count` rows, and the number of all the values."""
    if key.type == "list":
        raise UserError(f"{key.name!r} holds lists, and a key needs one value in each row.", BY)
    everyone = by_key(key, subject.target)
    fewest = subject.settings.min_count
    table = everyone[everyone["count"] >= fewest].sort_values("count", ascending=False, kind="stable")
    if table.empty:
        most = everyone["count"].max()
        message = f"no {key.name} has {fewest:,} rows; the most is {most:,}. Lower min_count."
        raise UserError(message, ("analysis", "min_count"))
    return table, len(everyone)


def _listing(subject: Subject, key: Column, table: pd.DataFrame, total: int, name: str) -> Table:
    of_target = f", and {subject.target.name}" if subject.target else ""
    caption, fewest = "", subject.settings.min_count
    if fewest > 1:
        caption = f"Only the {len(table):,} of {total:,} keys with at least {fewest:,} rows are listed."
    title, frame = f"Rows{of_target}, by {key.name}", table.reset_index(names="key")
    return Table(name, title, SECTION, frame, caption, terminal_rows=3, report_rows=2000)


def _plots(columns: list[Column], described: list[dict[str, Any]], name: str, each: str) -> Iterator[Table]:
    """The histograms of the statistics, and then their box and Q-Q plots."""
    bins = panels([column for column in columns if column.count], histogram)
    chart = histogram_chart(label="Keys")
    yield Table(f"{name}_histograms", f"Over {each}", SECTION, bins, chart=chart, report_rows=0)
    varied = [position for position, column in enumerate(columns) if column.distinct > 1]
    for plots in box_and_qq_plots([columns[at] for at in varied], [described[at] for at in varied], SECTION):
        yield replace(plots, name=f"{name}_{plots.name}", title=f"{plots.title} over {each}")


def _correlations(subject: Subject, keys: list[Column]) -> Table:
    chosen = list(dict.fromkeys(subject.settings.correlate))
    target = subject.target
    if len(keys) < 2:
        raise UserError("correlate needs two keys under analysis.by, such as [user, movie].", CORRELATE)
    if target is None or not target.has_amounts:
        raise UserError("correlate needs a target of numbers, such as a rating.", CORRELATE)
    if not 2 <= len(chosen) <= MOST_CORRELATED:
        raise UserError(f"list from 2 to {MOST_CORRELATED} values of {keys[0].name!r}.", CORRELATE)
    key, over = keys[:2]
    for label in chosen:
        if label not in key.labels:
            raise no_such(key.name, label, key.labels, CORRELATE)
    frame = key_correlations(key, over, target, chosen)
    title = f"Correlation of {target.name} between values of {key.name}"
    caption = f"Each pair is compared on the values of {over.name} that both have. `shared` counts those."
    return Table("correlations", title, SECTION, frame, caption=caption, terminal_rows=6)
