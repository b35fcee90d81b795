"""A date that orders the rows, where neighbours in time have like targets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from mlexp.plan.diagnose.likeness import (
    SURE,
    Evidence,
    RowPairs,
    across_steps,
    count_runs,
    neighbours,
    share_in_order,
    shuffled,
)
from mlexp.stats.column import Column

FEWEST_ROWS, FEWEST_STEPS = 20, 8
FEWEST_COUNTED_STEPS = 30
ALIKE, VERY_ALIKE = 0.05, 0.5
LAGS = (1, 2, 3)
NOTABLE_GAIN = 0.03
"""As a share of the target's variance."""
LONGEST_STUDY = 15 * 365
"""In days. Dates of birth mostly span more."""
UNIX_SECONDS = (6e8, 4e9)
SECONDS_IN_A_DAY = 86_400
YEARS = (1500, 2100)
DAYS_IN_A_YEAR = 366


@dataclass(frozen=True)
class TimeOrder:
    """The columns that were found to be the time: one, or such as a year, a month and a day."""

    names: list[str]
    likeness: float
    """Of the targets of neighbours in time."""


def find_time(columns: list[Column], evidence: Evidence, units: Column | None) -> TimeOrder | None:
    """The date whose neighbours are most alike. Two rows of one of the `units` are no evidence."""
    if len(evidence.rows) < FEWEST_ROWS:
        return None
    found = []
    for column in columns:
        days = _as_days(column)
        if days is None:
            continue
        rows = evidence.rows[column.present[evidence.rows]]
        rows = shuffled(rows)
        rows = rows[np.argsort(days[rows], kind="stable")]
        likeness = _likeness_in_time(rows, days, evidence, units)
        for series in columns:
            if names_a_series(series, column.codes):
                likeness = max(likeness, _likeness_within(series, rows, evidence))
        if likeness and _is_a_clock(days, rows, evidence):
            found.append(TimeOrder([column.name], likeness))
    return max(found, key=lambda one: one.likeness, default=None)


def find_counted_time(columns: list[Column], evidence: Evidence) -> TimeOrder | None:
    """Numbers that count time along the file, such as a day's. Without a date, it takes strong evidence."""
    if evidence.classes is not None:
        return None
    numbers = [column for column in columns if column.type == "number" and column.count == len(column)]
    for column in numbers:
        if not _is_sorted(column.numbers):
            continue
        if holds_years(column.numbers):
            parts = _with_parts_of_a_year(column, numbers)
        elif not (column.numbers % 1).any():
            parts = [column]
        else:
            continue
        steps = _steps(parts)
        if steps.max() + 1 < FEWEST_COUNTED_STEPS:
            continue
        rows = evidence.rows[np.argsort(steps[evidence.rows], kind="stable")]
        likeness = evidence.distance.likeness(across_steps(rows, steps))
        if likeness.reaches(VERY_ALIKE) and _wanders(evidence.distance.values[0][rows]):
            return TimeOrder([part.name for part in parts], likeness.share)
    return None


def holds_years(values: np.ndarray) -> bool:
    """Whether all the values could be years."""
    return bool(YEARS[0] <= values.min() and values.max() <= YEARS[1])


def _with_parts_of_a_year(year: Column, columns: list[Column]) -> list[Column]:
    """The year, and then such columns as a month, a day and an hour: each rises within those before it."""
    small = [column for column in columns if np.isin(column.numbers, np.arange(DAYS_IN_A_YEAR + 1)).all()]
    parts = [year]
    while True:
        is_same_step = np.diff(_steps(parts)) == 0
        rising = [column for column in small if _never_falls(np.diff(column.numbers)[is_same_step])]
        if not rising:
            return parts
        parts.append(min(rising, key=lambda column: column.distinct))


def _never_falls(changes: np.ndarray) -> bool:
    return bool(changes.any() and (changes >= 0).all())


def _steps(parts: list[Column]) -> np.ndarray:
    """Each row's place among the distinct times."""
    frame = pd.DataFrame({part.name: part.numbers for part in parts})
    return frame.groupby(list(frame.columns)).ngroup().to_numpy()


def names_a_series(column: Column, times: np.ndarray) -> bool:
    """Whether each value, such as a shop, has many times and one row for each of them."""
    if column.type not in ("category", "ordered", "number", "id") or 2 * (times.max() + 1) > len(times):
        return False
    if not 2 <= column.distinct <= len(column) / FEWEST_STEPS:
        return False
    return len(pd.unique(times * (column.distinct + 1) + column.codes)) >= 0.98 * len(column)


def _as_days(column: Column) -> np.ndarray | None:
    """The column in days, if it holds dates, or Unix times that are sorted or evenly spaced."""
    if column.type not in ("date", "number") or column.count < 0.98 * len(column):
        return None
    if column.type == "date":
        return column.numbers if column.distinct >= FEWEST_STEPS else None
    least, most = np.nanmin(column.numbers), np.nanmax(column.numbers)
    if YEARS[0] * 10_000 < least < most < YEARS[1] * 10_000:  # such as 20240131
        dates = pd.to_datetime(column.numbers, format="%Y%m%d", errors="coerce")
        if dates.notna().sum() == column.count and column.distinct >= FEWEST_STEPS:
            return Column(column.name, "date", pd.Series(dates)).numbers
    for per_second in (1, 1000):
        low, high = np.multiply(UNIX_SECONDS, per_second)
        is_in_range = low < least < most < min(high, 2 * least)
        if is_in_range and (_is_sorted(column.numbers) or _is_regular(column.numbers[column.present])):
            return column.numbers / per_second / SECONDS_IN_A_DAY
    return None


def _likeness_in_time(rows: np.ndarray, days: np.ndarray, evidence: Evidence, units: Column | None) -> float:
    def measured(pairs: RowPairs) -> float:
        first, second = pairs
        if units is not None:
            apart = units.codes[first] != units.codes[second]
            first, second = first[apart], second[apart]
        likeness = evidence.distance.likeness((first, second))
        return likeness.share if likeness.reaches(ALIKE) else 0.0

    by_lag = [across_steps(rows, days, lag) for lag in LAGS]
    pooled = (np.concatenate([pairs[0] for pairs in by_lag]), np.concatenate([pairs[1] for pairs in by_lag]))
    return max(measured(by_lag[0]), measured(pooled), measured(neighbours(rows, within=days)))


def _likeness_within(series: Column, rows: np.ndarray, evidence: Evidence) -> float:
    """Shops may differ so much that each one's drift shows only among its own rows."""
    at_random = neighbours(shuffled(rows), within=series.codes)
    likeness = evidence.distance.likeness(neighbours(rows, within=series.codes), at_random)
    return likeness.share if likeness.reaches(4 * ALIKE) else 0.0


def _is_a_clock(days: np.ndarray, rows: np.ndarray, evidence: Evidence) -> bool:
    """Whether the date says when a row was recorded. A date of birth is a trait, however well it predicts."""
    if evidence.classes is not None and count_runs(evidence.classes[rows]) <= evidence.class_count:
        return False  # each class has a time of its own, so the past could never teach the next one
    is_sorted, is_regular = _is_sorted(days), _is_regular(days[rows])
    is_short = np.ptp(days[rows]) <= LONGEST_STUDY
    if not is_short and _is_an_age(days[rows], evidence.targets[0][rows]):
        return False
    if (
        not is_sorted
        and not is_regular
        and evidence.distance.likeness(across_steps(rows, days)).share < VERY_ALIKE
    ):
        return False
    return sum([is_sorted, is_regular, is_short, _wanders(evidence.distance.values[0][rows])]) >= 2


def _is_sorted(values: np.ndarray) -> bool:
    return share_in_order(values) >= 0.85


def _is_regular(days: np.ndarray) -> bool:
    """Whether the steps are of one length and have as many rows each, but for weekends and holidays."""
    distinct, sizes = np.unique(days, return_counts=True)
    steps = np.diff(distinct)
    even_steps = np.isclose(steps, np.median(steps), rtol=0.15)
    return even_steps.mean() >= 0.75 and (sizes == np.median(sizes)).mean() >= 0.8


def _is_an_age(days: np.ndarray, target: Column) -> bool:
    return target.type == "number" and pd.Series(days).corr(pd.Series(target.numbers)) < -0.995


def _wanders(values: np.ndarray) -> bool:
    """Whether neighbours are still alike once a steady trend is taken out, as an effect of age would be."""
    if values.dtype.kind != "f":
        values = (values == np.bincount(values + 1).argmax() - 1).astype(float)
    places = np.linspace(-1, 1, len(values))
    trends = [isotonic_regression(values, increasing=rises).x for rises in (True, False)]
    trends.append(np.polyval(np.polyfit(places, values, 3), places))
    rest = min((values - trend for trend in trends), key=np.var)
    shared = np.mean(rest[1:] * rest[:-1])
    return bool(shared > NOTABLE_GAIN * values.var() and shared * np.sqrt(len(rest)) > SURE * rest.var())
