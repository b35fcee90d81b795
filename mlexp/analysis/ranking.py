"""Each feature against the target, strongest first."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlexp.analysis import pairs, terms
from mlexp.analysis.subject import MOST_COMPARED, Subject, first_drawn
from mlexp.page import Chart, Page, Table
from mlexp.stats.associate import Binned, crosstab, groups_and_amounts, summarise_groups
from mlexp.stats.column import Column

SECTION = "Against the target"
MOST_BARS = 20
MOST_OPTIONS = 20
IN_FULL = 3
TERMINAL_ROWS = 8
EFFECTS = {"chi2": ("V", "cramers_v"), "spearman": ("ρ", "spearman"), "kruskal": ("η²", "eta_squared")}
MISSING_VALUES = (
    "A missing category counts as a level of its own. "
    "Rows that lack the number or the target are not counted in `rows`."
)
STRENGTH = (
    "Strength runs from 0 (unrelated) to 1, and reads like a correlation for any type of column. "
    "Its square is the share of the target's variation that the column explains, corrected for chance."
)


class Pairing(NamedTuple):
    """A feature and a target. The arrays are made on demand, as those of a wide table would fill memory."""

    name: str
    target: Binned
    by_terms: bool = False
    item: int | None = None
    """For a list of few options, the position of one that is compared on its own."""

    def columns(self, subject: Subject) -> tuple[Binned, Binned]:
        """The feature and the target, ready to be measured against each other."""
        if self.by_terms:
            return terms.suggestions(subject, self.name, self.target.column)
        if self.item is not None:
            return subject.has_item(self.name, self.item), self.target
        return subject.binned(self.name), self.target


def section(subject: Subject) -> tuple[Page, list[str]]:
    """The section, and the features by how much they matter."""
    targets = subject.targets
    pairings = [Pairing(name, target) for name in subject.features for target in targets]
    pairings += [
        Pairing(name, each, by_terms=True)
        for name, each, *_ in pairings
        if terms.can_suggest(subject, name, each.column)
    ]
    pairings += [
        Pairing(name, target, item=item)
        for name in subject.features
        for item in _few_options(subject, name)
        for target in targets
    ]
    if not pairings:
        return Page(SECTION), subject.features
    found = pairs.adjusted([pairs.measure(*pairing.columns(subject)) for pairing in pairings])
    order = np.lexsort(([each["p"] for each in found], [-each["strength"] for each in found]))
    found = [found[i] for i in order]
    leading = [(a.column, b.column) for a, b in (pairings[i].columns(subject) for i in order[:MOST_COMPARED])]

    page = Page(SECTION, [_answer(found, len(targets))], tables=list(_ranking(found, len(targets))))
    # The strongest few, and the strongest of each other kind of pair.
    kinds = [each["test"] for each in found[:MOST_BARS]]
    strongest = set(range(min(IN_FULL, len(kinds))))
    first_of_a_kind = {kinds.index(kind) for kind in kinds}
    for rank in sorted(strongest | first_of_a_kind):
        name = f"strongest_{rank + 1}"
        page.tables += pairs.in_full(subject, *leading[rank], found[rank], name=name, section=SECTION)
    page.tables += _details(leading, found)
    page.summary["associations"] = found
    if len(targets) < len(subject.all_targets):
        page.notes.append(
            f"Features are compared with the first {len(targets):,} of {len(subject.all_targets):,} targets. "
            "To analyse another, name it as the only target."
        )
    return page, list(dict.fromkeys(pairings[i].name for i in order))


def _few_options(subject: Subject, name: str) -> range:
    """The positions of a list's items, if they are as few as the options of a survey's question."""
    if subject.dataset.types[name] != "list":
        return range(0)
    count = len(subject.terms(name).vocabulary)
    return range(count if count <= MOST_OPTIONS else 0)


def _answer(found: list[dict[str, Any]], targets: int) -> str:
    significant = [each for each in found if each["p_adjusted"] < 0.05]
    outcome = "a target" if targets > 1 else found[0]["target"]
    if not significant:
        return f"No single column has a significant association with {outcome} (adjusted p < 0.05)."
    leaders = ", ".join(f"{_label(each, targets)} ({each['strength']:.2f})" for each in significant[:IN_FULL])
    if len(significant) <= IN_FULL:
        return f"Significantly associated with {outcome}, with the strength from 0 to 1: {leaders}."
    count = len({each["column"] for each in significant})
    total = len({each["column"] for each in found})
    return (
        f"Significantly associated with {outcome}: {count:,} of {total:,} features. "
        f"The strongest, on a scale from 0 to 1, are {leaders}."
    )


def _label(found: dict[str, Any], targets: int) -> str:
    if targets > 1:
        return f"{found['column']} with {found['target']}"
    return found["column"]


def _ranking(found: list[dict[str, Any]], targets: int) -> Iterator[Table]:
    brief = pd.DataFrame(
        {
            "column": _label(each, targets),
            "strength": each["strength"],
            "rows": each["rows"],
            "effect": _effect(each),
            "gain in bits": each.get("information_gain", np.nan),
            "p_adjusted": each["p_adjusted"],
        }
        for each in found
    ).dropna(axis=1, how="all")
    title = "Columns associated with " + ("the targets" if targets > 1 else found[0]["target"])
    chart = Chart("bars", x="strength", y="column", x_label="Strength of association", y_label="")
    caption = STRENGTH + first_drawn(MOST_BARS, len(found), "pairs" if targets > 1 else "columns")
    yield Table(
        "strongest",
        title,
        SECTION,
        brief[["column", "strength"]][:MOST_BARS],
        caption=caption,
        chart=chart,
        report_rows=0,
    )
    caption = f"{MISSING_VALUES} Strength does use rows with a missing number, as one more bin."
    yield Table(
        "ranking",
        title,
        SECTION,
        brief,
        caption=caption,
        terminal_rows=TERMINAL_ROWS,
        report_rows=MOST_COMPARED,
    )
    frame = pd.DataFrame(found)
    frame.insert(3, "p_adjusted", frame.pop("p_adjusted"))
    caption = f"{MISSING_VALUES} `p_adjusted` is the p-value of `test`, adjusted by Holm's method."
    yield Table(
        "associations", "All statistics of each pair", SECTION, frame, caption=caption, report_rows=10
    )


def _effect(found: dict[str, Any]) -> str:
    symbol, key = EFFECTS[found["test"]]
    if key not in found:
        return ""
    effect = f"{symbol} = {found[key]:.2f}"
    if found["test"] == "chi2" and found["small_expected"]:
        effect += " (small counts)"
    return effect


def _details(leading: list[tuple[Column, Column]], found: list[dict[str, Any]]) -> Iterator[Table]:
    """The contingency tables and group summaries of the leading pairs, as two long tables."""
    cells, groups = [], []
    for (feature, target), statistics in zip(leading, found, strict=False):
        names = {"column": feature.name, "target": target.name}
        if "chi2" in statistics:
            counts = pairs.with_margins(crosstab(feature, target, pairs.MOST_LEVELS))
            statistics["table"] = counts.to_dict("index")
            total = counts.columns[-1]
            cells += [
                {**names, "level": level, "class": label, "rows": count, "share": count / row[total]}
                for level, row in statistics["table"].items()
                for label, count in row.items()
            ]
        split = groups_and_amounts(feature, target)
        if "eta_squared" in statistics and split:
            statistics["groups"] = summarise_groups(*split, pairs.MOST_LEVELS).to_dict("records")
            groups += [{"amounts": split[1].name, "by": split[0].name, **row} for row in statistics["groups"]]
    yield Table("contingency", "Contingency tables", SECTION, pd.DataFrame(cells), report_rows=0)
    yield Table("groups", "Summaries by group", SECTION, pd.DataFrame(groups), report_rows=0)
