"""The decision boundary: what the winner predicts over the plane of two number columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlexp.page import Chart, Table
from mlexp.views.inspection.explanations.margin import margin_columns
from mlexp.views.inspection.explanations.probe import SECTION, NotApplicable, Probe
from mlexp.views.inspection.fitted import training_rows

STEPS = 100
MOST_DOTS = 600
MARGIN = 0.04
FEWEST_VALUES = 8
"""A column of fewer values draws stripes, so it is taken only for want of others."""


def decision_boundary(probe: Probe) -> Iterator[Table]:
    """The predictions over the two number columns that matter most."""
    problem = probe.winner.problem
    curves, _ = probe.dependences
    numbers = [column for column in curves if problem.dataset.types[column] == "number"]
    if len(numbers) < 2:
        raise NotApplicable(f"it needs two number columns that vary, and the winner reads {len(numbers)}")
    numbers.sort(key=lambda column: len(curves[column]) < FEWEST_VALUES)
    across, up = sorted(numbers[:2], key=probe.columns.index)
    training = training_rows(problem)
    frame = probe.frame(training)
    x, y = (axis.ravel() for axis in np.meshgrid(_axis(frame[across]), _axis(frame[up])))
    plane = _typical_row(frame, probe).iloc[np.zeros(len(x), dtype=int)].assign(**{across: x, up: y})
    dots = probe.sample(training, MOST_DOTS)
    values = np.r_[probe.predict(probe.model, plane).values, problem.truth.values[dots]]
    shown = "class" if problem.truth.names else "value"
    surface = pd.DataFrame(
        {
            "x": np.r_[x, problem.dataset.frame[across].iloc[dots].to_numpy(dtype=float)],
            "y": np.r_[y, problem.dataset.frame[up].iloc[dots].to_numpy(dtype=float)],
            shown: np.array(problem.truth.names, dtype=object)[values] if problem.truth.names else values,
            "is_point": np.arange(len(values)) >= len(x),
            **margin_columns(probe, plane, dots),
        }
    )
    caption = (
        f"The background shows the prediction. The dots are {len(dots):,} training rows, coloured by their "
        "true values."
    )
    if len(probe.columns) > 2:
        caption += (
            " These two numbers move the prediction most, of those with many values. The other columns are "
            "held at their median or commonest value, so a dot on the wrong colour need not be a mistake."
        )
    chart = Chart(
        "surface", "x", "y", shown, x_label=across, y_label=up, value_label=problem.dataset.target[0]
    )
    title = "Decision boundary" if problem.truth.names else "Predictions over two columns"
    yield Table("decision_boundary", title, SECTION, surface.dropna(), caption, chart, report_rows=0)


def _axis(cells: pd.Series) -> np.ndarray:
    values = cells.dropna().to_numpy(dtype=float)
    low, high = values.min(), values.max()
    margin = (high - low) * MARGIN
    # A model of counts refuses negative numbers.
    return np.linspace(low - margin if low < 0 else max(low - margin, 0), high + margin, STEPS)


def _typical_row(frame: pd.DataFrame, probe: Probe) -> pd.DataFrame:
    """Each column's middle or commonest value, in the column's own dtype."""
    typical = frame.head(1).copy()
    for column in probe.columns:
        cells = frame[column].dropna()
        if len(cells) and probe.winner.problem.dataset.types[column] == "vector":
            typical[column] = [np.median(np.stack(cells.to_numpy()), axis=0)]
        elif len(cells):
            codes, _ = pd.factorize(cells)
            ranked = probe.winner.problem.dataset.types[column] in ("number", "date", "time_of_day")
            middle = cells.array.argsort()[len(cells) // 2] if ranked else None
            position = np.argmax(codes == np.bincount(codes).argmax()) if middle is None else middle
            typical[column] = cells.array[[position]]
    return typical
