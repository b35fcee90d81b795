"""How the winner's held-out predictions of a number miss."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mlexp import sections
from mlexp.page import Chart, Finding, Table
from mlexp.results.pooled import Pooled, held_out

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

SECTION = sections.ERRORS
MOST_DOTS = 3000
MOST_QUANTILES = 400
RANGES = 5
RESIDUAL = "Residual (actual − predicted)"


def views(winner: Winner) -> Iterator[Table | Finding]:
    """The errors by range of the target, and the plots of the residuals."""
    study_fits = winner.study_fits
    if study_fits.task.family != "regression" or study_fits.truth.several_targets:
        return
    pooled = held_out(winner)
    if pooled:
        target = winner.problem.dataset.target[0]
        yield by_range(pooled, target)
        yield from scatter_plots(pooled, target, study_fits.seed)
        yield from normal_quantiles(pooled)


def by_range(pooled: Pooled, target: str) -> Table:
    """The mean prediction and error for low to high values of the target."""
    actual, predicted, weights = pooled.truth.values, pooled.predictions.values, pooled.weights
    upper_ends = np.unique(actual)
    if len(upper_ends) > 2 * RANGES:
        upper_ends = np.quantile(actual, np.arange(1, RANGES + 1) / RANGES, method="inverted_cdf")
    ranges = np.searchsorted(upper_ends, actual)
    lines = []
    for used in np.flatnonzero(np.bincount(ranges, weights)):
        inside = ranges == used
        values = np.stack([actual[inside], predicted[inside], np.abs(actual[inside] - predicted[inside])])
        ends = dict.fromkeys(map(_short, (values[0].min(), values[0].max())))
        lines.append([" to ".join(ends), inside.sum(), *np.average(values, axis=1, weights=weights[inside])])
    frame = pd.DataFrame(lines, columns=["range", "rows", "mean_actual", "mean_predicted", "mae"])
    title = f"Predicted against actual, by range of {target}"
    return Table("by_range", title, SECTION, frame, f"From {pooled.source}.", terminal_rows=len(frame))


def scatter_plots(pooled: Pooled, target: str, seed: int) -> Iterator[Table]:
    """Predicted against actual values, and the residuals against predictions and row order."""
    drawn, caption = np.arange(len(pooled)), f"From {pooled.source}."
    if len(pooled) > MOST_DOTS:
        drawn = np.random.default_rng(seed).choice(len(pooled), MOST_DOTS, replace=False)
        caption = f"A random {MOST_DOTS:,} of the {pooled.source}."
    drawn = drawn[np.argsort(pooled.rows[drawn], kind="stable")]
    actual, predicted = pooled.truth.values[drawn], pooled.predictions.values[drawn]
    frame = pd.DataFrame(
        {"row": pooled.rows[drawn], "actual": actual, "predicted": predicted, "residual": actual - predicted}
    )

    def plot(name: str, title: str, advice: str, chart: Chart) -> Table:
        columns = list(dict.fromkeys(["row", chart.x, chart.y]))
        return Table(name, title, SECTION, frame[columns], f"{caption} {advice}", chart, report_rows=0)

    predicted_label, no_error = f"Predicted {target}", {"no error": 0.0}
    yield plot(
        "predicted_against_actual",
        "Predicted against actual",
        "Perfect predictions lie on the diagonal.",
        Chart(
            "scatter",
            "actual",
            "predicted",
            x_label=f"Actual {target}",
            y_label=predicted_label,
            diagonal=True,
        ),
    )
    yield plot(
        "residuals",
        "Residuals against predictions",
        "The dots should form an even band around 0. A bend is a pattern that the model misses. If the band "
        "widens like a funnel, try `target_transform: log`.",
        Chart("scatter", "predicted", "residual", x_label=predicted_label, y_label=RESIDUAL, guides=no_error),
    )
    yield plot(
        "residuals_by_row",
        "Residuals against row order",
        "Long stretches above or below 0 mean that neighbouring rows are alike, as in a time series or a "
        "sorted file.",
        Chart("scatter", "row", "residual", x_label="Row", y_label=RESIDUAL, guides=no_error),
    )


def normal_quantiles(pooled: Pooled) -> Iterator[Table]:
    """The Q-Q plot, which shows whether the residuals are normally distributed."""
    residuals = np.sort(pooled.truth.values - pooled.predictions.values)
    count, spread = len(residuals), residuals.std()
    if count < 3 or not 0 < spread < np.inf:
        return
    expected = ndtri((np.arange(count) + 0.5) / count)
    caption = (
        f"From {pooled.source}. If the errors follow a normal distribution, the dots lie on the diagonal. "
        "Dots that bend away at both ends mean that large errors are more common than that."
    )
    kept = np.arange(count)
    if count > MOST_QUANTILES:
        # Even steps along the axis keep the tails, where the plot has something to say.
        kept = np.unique(np.searchsorted(expected, np.linspace(expected[0], expected[-1], MOST_QUANTILES)))
        caption += f" {len(kept)} of the quantiles are drawn."
    frame = pd.DataFrame(
        {"normal": expected[kept], "residual": (residuals[kept] - residuals.mean()) / spread}
    )
    chart = Chart(
        "scatter",
        "normal",
        "residual",
        x_label="Normal quantile",
        y_label="Standardised residual",
        diagonal=True,
    )
    yield Table("residuals_qq", "Q-Q plot of the residuals", SECTION, frame, caption, chart, report_rows=0)


def _short(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"
