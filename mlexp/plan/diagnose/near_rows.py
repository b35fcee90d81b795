"""Near copies among rows of numbers and categories: a few rows far closer to each other than to any other."""

import numpy as np
from scipy import sparse as scipy_sparse
from scipy.spatial import KDTree

from mlexp.plan.diagnose.likeness import Evidence, RowPairs, shuffled
from mlexp.plan.diagnose.sparse import SparseColumn
from mlexp.stats.column import Column

AMOUNTS = ("number", "date", "time_of_day")
FEWEST_ROWS = 30
DIMENSIONS, TREE_DIMENSIONS = 32, 10
"""Rows are projected at random, which keeps their distances roughly and makes every table narrow."""
MOST_COPIES = 64
SAMPLE, SECOND_SAMPLE = 1000, 300
BATCH = 25
ROWS_FOR_A_BOUND = 10_000
FAR, VERY_FAR, UNMISTAKABLE = 2.5, 10, 50
"""How many times as far as its copies the next row lies."""
WIDESPREAD = 0.3
MORE_ALIKE = 0.4
NOTABLE_GAIN = 0.02
FEWEST_MEASUREMENTS = 3
DISTINCT_IN_A_MEASUREMENT = 0.2
"""As a share of the rows."""


def near_rows(
    columns: list[Column],
    sparse: list[SparseColumn],
    rows: np.ndarray,
    evidence: Evidence,
    sample_size: int = SAMPLE,
) -> RowPairs | None:
    """Pairs of near copies among `rows`, which hold no exact ones.

    A sample of the rows decides whether there are any, so sound data is never searched in full.
    """
    if len(rows) < FEWEST_ROWS:
        return None
    points = _points(columns, sparse, len(evidence.targets[0]))[rows]
    sample = shuffled(np.arange(len(rows)))[:sample_size]
    count = min(MOST_COPIES, len(rows) // 10) + 1
    nearest, distances = _by_distance(points, sample, _exact_neighbours(points, sample, count))
    copies, ratios = _widest_gaps(distances)

    def is_borne_out(ratio: float, below: float) -> bool:
        """Whether a row's copy has its target more often than the next row beyond its copies does."""
        chosen = np.flatnonzero((ratio <= ratios) & (ratios < below))
        own, copy, next_row = (
            rows[sample[chosen]],
            rows[nearest[chosen, 0]],
            rows[nearest[chosen, copies[chosen]]],
        )
        likeness = evidence.distance.likeness((own, copy), others=(own, next_row))
        return likeness.reaches(MORE_ALIKE) and likeness.gain >= NOTABLE_GAIN

    # Sound data has some loose clusters too, so those count only where they are the rule.
    if np.mean(ratios >= FAR) >= WIDESPREAD and is_borne_out(FAR, below=VERY_FAR):
        ratio = FAR
    elif is_borne_out(VERY_FAR, below=np.inf) or np.mean(ratios >= UNMISTAKABLE) >= WIDESPREAD:
        ratio = VERY_FAR
    else:
        return None
    if len(sample) < len(rows):
        count = min(count, int(copies[ratios >= ratio].max()) + 2)
        sample = np.arange(len(rows))
        nearest, distances = _by_distance(points, sample, _likely_neighbours(points, count))
        copies, ratios = _widest_gaps(distances)
    own, place = np.nonzero((np.arange(count) < copies[:, None]) & (ratios >= ratio)[:, None])
    return rows[sample[own]], rows[nearest[own, place]]


def near_measurements(columns: list[Column], rows: np.ndarray, evidence: Evidence) -> RowPairs | None:
    """Near copies in the finely measured columns alone: a copy may have another source, say, or flag."""
    measured = [
        column
        for column in columns
        if column.type == "number" and column.distinct >= DISTINCT_IN_A_MEASUREMENT * len(rows)
    ]
    if not FEWEST_MEASUREMENTS <= len(measured) < len(columns):
        return None
    return near_rows(measured, [], rows, evidence, sample_size=SECOND_SAMPLE)


def _points(columns: list[Column], sparse: list[SparseColumn], size: int) -> np.ndarray:
    """Each row as a point. A number counts in standard deviations, and a change of level as about one."""
    random = np.random.default_rng(0)
    columns = [
        part for column in columns for part in (column.elements if column.type == "vector" else [column])
    ]
    numbers = [_standardised(column) for column in columns if column.type in AMOUNTS]
    points = np.zeros((size, DIMENSIONS))
    if numbers:
        # Orthogonal directions keep the distances of a narrow table exactly.
        directions = np.linalg.qr(random.normal(size=(max(len(numbers), DIMENSIONS), DIMENSIONS)))[0]
        stretch = np.sqrt(max(1, len(numbers) / DIMENSIONS))
        points += np.transpose(numbers) @ directions[: len(numbers)] * stretch
    for column in columns:
        if column.type not in AMOUNTS:
            points += random.normal(size=(column.distinct + 1, DIMENSIONS))[column.codes] / np.sqrt(
                DIMENSIONS
            )
    if sparse:
        ends = np.cumsum([0, *(len(column.rows) for column in sparse)])
        values = np.nan_to_num(np.concatenate([column.values for column in sparse]))
        places = np.concatenate([column.rows for column in sparse])
        height = max(size, places.max(initial=0) + 1)
        matrix = scipy_sparse.csc_array((values, places, ends), shape=(height, len(sparse)))[:size]
        directions = random.normal(size=(len(sparse), DIMENSIONS)) / np.sqrt(DIMENSIONS)
        points += matrix @ directions / (np.abs(matrix.data).max(initial=0) or 1)
    return points


def _standardised(column: Column) -> np.ndarray:
    known = np.isfinite(column.numbers)
    if not known.any():
        return np.zeros(len(column))
    values = column.numbers / (np.abs(column.numbers[known]).max() or 1)  # squares of huge values overflow
    return np.where(known, values - values[known].mean(), 0) / (values[known].std() or 1)


def _exact_neighbours(points: np.ndarray, sample: np.ndarray, count: int) -> np.ndarray:
    """For each row of the sample, itself and the `count` nearest rows."""
    points = points.astype(np.float32)
    half_squares = np.einsum("ij,ij->i", points, points) / 2
    products = np.empty((BATCH, len(points)), dtype=np.float32)
    step = max(1, len(points) // ROWS_FOR_A_BOUND)
    found = []
    for start in range(0, len(sample), BATCH):
        batch = points[sample[start : start + BATCH]]
        for distances in np.matmul(batch, points.T, out=products[: len(batch)]):
            np.subtract(half_squares, distances, out=distances)
            # The nearest among a few of the rows bound the nearest among all, so little is left to sort.
            near = np.flatnonzero(distances <= np.partition(distances[::step], count)[count])
            found.append(near[distances[near].argpartition(count)[: count + 1]])
    return np.array(found)


def _likely_neighbours(points: np.ndarray, count: int) -> np.ndarray:
    """The same for every row, by a rough search that may miss a neighbour but hardly a copy."""
    narrow = points[:, :TREE_DIMENSIONS]
    return KDTree(narrow).query(narrow, k=count + 1, eps=2)[1]


def _by_distance(points: np.ndarray, own: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that were found and their distances, nearest first, without the row itself."""
    distances = np.column_stack([np.linalg.norm(points[own] - points[other], axis=1) for other in found.T])
    distances[found == own[:, None]] = -1
    order = distances.argsort(axis=1, kind="stable")[:, 1:]
    return np.take_along_axis(found, order, axis=1), np.take_along_axis(distances, order, axis=1)


def _widest_gaps(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, how many neighbours come before the widest jump in distance, and that jump's ratio."""
    distances = np.maximum(distances, 1e-9)
    jumps = distances[:, 1:] / distances[:, :-1]
    return jumps.argmax(axis=1) + 1, jumps.max(axis=1)
