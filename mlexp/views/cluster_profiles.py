"""The values and terms that set each cluster apart, in the user's own columns and units."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from mlexp import sections
from mlexp.core.predictions import UNLABELLED
from mlexp.data.media import MEDIA_TYPES
from mlexp.page import Table
from mlexp.stats.column import CATEGORIES, Column
from mlexp.stats.terms import TermCounts, marking_terms

SECTION = sections.CLUSTERS
FEATURES_PER_CLUSTER = 8
LEAST_STRENGTH = 0.1
COLUMNS = ["cluster", "mark", "in_cluster", "elsewhere", "strength"]


def cluster_names(labels: np.ndarray) -> np.ndarray:
    """Cluster numbers as text, with `noise` for the rows in no cluster."""
    return np.where(labels == UNLABELLED, "noise", labels.astype(str))


def distinguishing_features(columns: list[Column], labels: np.ndarray) -> Table:
    """For each cluster, the features that differ most from the other rows."""
    clusters, codes = np.unique(labels, return_inverse=True)
    found = [part for column in columns if len(clusters) > 1 for part in _features_of(column, codes)]
    frame = pd.concat(found) if found else pd.DataFrame(columns=COLUMNS).astype({"cluster": int})
    frame = frame[frame["strength"] >= LEAST_STRENGTH].sort_values("strength", ascending=False, kind="stable")
    frame = frame.groupby("cluster").head(FEATURES_PER_CLUSTER).sort_values("cluster", kind="stable")
    frame["cluster"] = cluster_names(clusters[frame["cluster"]])
    caption = (
        "For a number, `in_cluster` and `elsewhere` are its means. For a level or word, they are the shares "
        "of the rows that have it. Strength is its correlation with being in the cluster."
    )
    return Table(
        "cluster_marks", "What sets each cluster apart", SECTION, frame[COLUMNS], caption, report_rows=100
    )


def _features_of(column: Column, codes: np.ndarray) -> Iterator[pd.DataFrame]:
    if column.type in ("number", "date", "time_of_day"):
        if column.count and np.ptp(column.numbers[column.present]):
            yield _of_amounts(column, codes)
    elif column.type == "vector":
        for element in column.elements:
            yield from _features_of(element, codes)
    elif column.type in MEDIA_TYPES:
        for size in column.sizes:
            yield from _features_of(size, codes)
    elif column.type in CATEGORIES:
        levels = np.where(column.present, column.levels[0], len(column.labels))
        indicators = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), levels)))
        names = [f"{column.name}={label}" for label in [*column.labels, "missing"]]
        yield _of_indicators(indicators, np.array(names, dtype=object), codes)
    else:
        terms = TermCounts.of(column)
        yield _of_indicators(terms.counts, f"{column.name}: " + terms.vocabulary, codes)


def _of_amounts(column: Column, codes: np.ndarray) -> pd.DataFrame:
    values, codes = column.numbers[column.present], codes[column.present]
    sizes, sums = np.bincount(codes), np.bincount(codes, values)
    clusters = np.flatnonzero((sizes > 0) & (sizes < len(values)))
    sizes, sums = sizes[clusters], sums[clusters]
    inside, outside = sums / sizes, (values.sum() - sums) / (len(values) - sizes)
    words = ("late", "early") if column.type in ("date", "time_of_day") else ("high", "low")
    names = np.where(inside > outside, *(f"{word} {column.name}" for word in words))
    frame = _rated(clusters, names, inside, outside, sizes / len(values), values.std())
    if column.type == "date":
        for side in "in_cluster", "elsewhere":
            frame[side] = pd.to_datetime(frame[side], unit="D").dt.strftime("%Y-%m-%d")
    return frame


def _of_indicators(indicators: sparse.csr_array, names: np.ndarray, codes: np.ndarray) -> pd.DataFrame:
    top = marking_terms(indicators, codes, names, FEATURES_PER_CLUSTER)
    clusters = top["class"].to_numpy(dtype=int)
    inside, outside = top[["share_in_class", "share_elsewhere"]].to_numpy(dtype=float).T
    shares = np.bincount(codes)[clusters] / len(codes)
    overall = shares * inside + (1 - shares) * outside
    return _rated(clusters, top["term"].to_numpy(), inside, outside, shares, np.sqrt(overall * (1 - overall)))


def _rated(
    clusters: np.ndarray,
    names: np.ndarray,
    inside: np.ndarray,
    outside: np.ndarray,
    shares: np.ndarray,
    spread: np.ndarray,
) -> pd.DataFrame:
    """The point-biserial correlation puts numbers, levels and terms on one scale."""
    strength = np.abs(inside - outside) * np.sqrt(shares * (1 - shares)) / spread
    return pd.DataFrame(dict(zip(COLUMNS, (clusters, names, inside, outside, strength), strict=True)))
