"""A linear model and a tree that learn from many training sets at once, so that a simulation is quick.

Each takes whole-number features below `LEVELS`, 0/1 classes, and a row of training positions for each split.
It returns, for each split, the predicted class of every row.
"""

import numpy as np

LEVELS = 16
DEPTH = 5


def linear(X: np.ndarray, y: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Least squares on the classes, which draws the boundary of linear discriminant analysis."""
    design = np.column_stack([np.ones(len(X)), X])
    seen = design[training]
    across = seen.transpose(0, 2, 1)
    weights = np.linalg.solve(across @ seen, across @ (2.0 * y[training, None] - 1))
    return (weights[:, :, 0] @ design.T > 0).astype(int)


def tree(X: np.ndarray, y: np.ndarray, training: np.ndarray) -> np.ndarray:
    """A Gini tree, unpruned down to `DEPTH`, grown one level at a time."""
    splits, (rows, features) = len(training), X.shape
    cells = ((np.arange(features) * LEVELS + X) * 2 + y[:, None])[training]
    node = np.repeat(np.arange(splits)[:, None], rows, axis=1)
    for depth in range(DEPTH):
        nodes, width = splits << depth, features * LEVELS * 2
        home = np.take_along_axis(node, training, axis=1)
        counts = np.bincount((home[:, :, None] * width + cells).ravel(), minlength=nodes * width)
        left = counts.reshape(nodes, features, LEVELS, 2).cumsum(axis=2)
        purity = _purity(left) + _purity(left[:, :, -1:] - left)
        # A pure node gains nothing, and the last level as a threshold keeps all its rows together.
        purity[:, 0, -1] += 1e-9
        feature, threshold = np.divmod(purity.reshape(nodes, -1).argmax(axis=1), LEVELS)
        node = 2 * node + (X[np.arange(rows), feature[node]] > threshold[node])
    home = np.take_along_axis(node, training, axis=1)
    votes = np.bincount(home.ravel(), 2.0 * y[training].ravel() - 1, splits << DEPTH)
    return (votes[node] > 0).astype(int)


def _purity(counts: np.ndarray) -> np.ndarray:
    negative, positive = counts[..., 0], counts[..., 1]
    return (negative**2 + positive**2) / np.maximum(negative + positive, 1)
