"""Association rules between the items of lists and the levels of categories."""

from decimal import ROUND_CEILING, Context, Decimal

import numpy as np
import pandas as pd
from scipy import sparse

from mlexp.analysis.subject import Subject, first_drawn, records
from mlexp.config.schema import Rules
from mlexp.errors import UserError
from mlexp.page import Chart, Page, Table
from mlexp.stats.rules import Frequent, association_rules, fewest_baskets, frequent_sets
from mlexp.stats.terms import TermCounts

SECTION = "Association rules"
KEY = ("analysis", "rules")
USUAL_SUPPORT = 0.01
FEWEST_BY_DEFAULT = 2
MOST_SETS = 200_000
MOST_SETS_BY_DEFAULT = 10_000
MOST_POINTS = 2000


def section(subject: Subject) -> Page:
    """The rules, if the config asks for them or the data is nothing but baskets."""
    settings = subject.settings.rules
    if settings is None and _holds_baskets(subject):
        settings = Rules()
    if settings is None:
        return Page(SECTION)
    baskets, items = _baskets(subject)
    if settings.min_support is None:
        frequent, support = _mine_by_default(baskets)
    else:
        support = settings.min_support
        frequent = _mine(baskets, support)
    rules = association_rules(frequent, items, settings.min_confidence)
    thresholds = {"min_support": support, "min_confidence": settings.min_confidence}
    page = Page(
        SECTION, summary={"rules": records(rules), "rule_search": {**thresholds, "rules": len(rules)}}
    )
    if settings.min_support is None and support > USUAL_SUPPORT:
        page.notes.append(
            f"The minimum support of a rule was raised to {support:g} to suit this data. "
            "Set analysis.rules.min_support to choose another."
        )
    reach = f"a support of {support:g} and a confidence of {settings.min_confidence:g}"
    if rules.empty:
        page.answer.append(f"No rule reaches {reach}. Lower either under analysis.rules.")
        return page
    rules["antecedent"] = rules["antecedent"].map(" + ".join)
    top = rules.iloc[0]
    page.answer.append(
        f"Rules that reach {reach}: {len(rules):,}. The highest lift, {top['lift']:.2f}, is that of "
        f"{top['antecedent']} -> {top['consequent']}."
    )
    page.tables += _tables(rules)
    return page


def _tables(rules: pd.DataFrame) -> list[Table]:
    caption = (
        "A rule says that rows with the antecedent tend to have the consequent too. "
        "Support is the share of all rows that have both. "
        "Confidence is the share of the rows with the antecedent that have the consequent. "
        "Lift is how many times more frequent the consequent is in those rows than overall."
    )
    chart = Chart(
        "scatter", x="support", y="confidence", series="lift", x_label="Support", y_label="Confidence"
    )
    points = rules[["support", "confidence", "lift"]].head(MOST_POINTS)
    rest = first_drawn(MOST_POINTS, len(rules), "rules")
    return [
        Table("rules", "Rules, by lift", SECTION, rules, caption=caption, terminal_rows=8, report_rows=200),
        Table(
            "rule_scatter",
            "Support and confidence",
            SECTION,
            points,
            caption=f"A point is a rule.{rest}",
            chart=chart,
            report_rows=0,
        ),
    ]


def _holds_baskets(subject: Subject) -> bool:
    """Whether the features are nothing but lists or tick boxes, of which rules are the natural summary."""
    columns = map(subject.column, subject.features)
    return any(subject.column(name).count for name in subject.features) and all(
        column.type == "list" or column.is_tick_box or not column.count for column in columns
    )


def _baskets(subject: Subject) -> tuple[sparse.sparray, list[str]]:
    """Which items each row holds, and their names."""
    names = [*subject.features, *subject.dataset.target]
    lists = [name for name in names if subject.dataset.types[name] == "list"]
    blocks, items = [], []
    for column in map(subject.column, names):
        if column.type == "list":
            terms = subject.terms(column.name)
            prefix = f"{column.name}=" if len(lists) > 1 else ""
            blocks.append(terms.counts)
            items += [prefix + item for item in terms.vocabulary]
        elif column.type == "number" and column.has_levels and set(column.labels) <= {"0", "1"}:
            # Rules about what was not bought would drown the others.
            blocks.append(sparse.csr_array((column.numbers == 1)[:, np.newaxis]))
            items.append(column.name)
        elif column.has_levels:
            blocks.append(TermCounts.of_levels(column).counts)
            if column.is_tick_box:
                items.append(column.name)
            else:
                items += [f"{column.name}={level}" for level in column.labels]
    if len(items) < 2:
        message = "rules need lists or categories. Set dataset.types, or dataset.format: baskets."
        raise UserError(message, KEY)
    return sparse.hstack(blocks), items


def _mine(baskets: sparse.sparray, support: float) -> Frequent:
    """The item sets that reach the user's support. If they are too many, the support is refused."""
    size = baskets.shape[0]
    fewest = fewest_baskets(support, size)
    frequent = frequent_sets(baskets, fewest, MOST_SETS)
    if frequent.fewest > fewest:
        raise UserError(
            f"{support:g} is so low that the rules would exhaust memory: over {MOST_SETS:,} item sets reach "
            f"it. Use {_support(frequent, size):g} or more, or list some columns under dataset.ignore.",
            (*KEY, "min_support"),
        )
    return frequent


def _mine_by_default(baskets: sparse.sparray) -> tuple[Frequent, float]:
    """The frequent item sets and their support, which is raised until the sets are few enough."""
    size = baskets.shape[0]
    fewest = fewest_baskets(USUAL_SUPPORT, size)
    frequent = frequent_sets(baskets, max(fewest, FEWEST_BY_DEFAULT), MOST_SETS_BY_DEFAULT)
    if frequent.fewest == fewest:
        return frequent, USUAL_SUPPORT
    support = _support(frequent, size)
    return frequent.at_least(fewest_baskets(support, size)), support


def _support(frequent: Frequent, size: int) -> float:
    """The support that the search ended at, rounded up to two digits."""
    return float(Context(prec=2, rounding=ROUND_CEILING).divide(Decimal(frequent.fewest), Decimal(size)))
