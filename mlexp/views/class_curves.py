"""What the winner's class scores are worth: ROC, precision-recall, calibration and the threshold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.page import Chart, Table
from mlexp.registry.tasks.supervised import LOWEST_SCORE
from mlexp.results.pooled import Pooled, pool
from mlexp.stats.class_curves import MOST_POINTS, Sweep, calibration

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

SECTION = sections.THRESHOLDS
MOST_CURVES = 6
MOST_LEADERS = 4
ENOUGH_ROWS = 1000
AVERAGED_AT = np.linspace(0, 1, 101)

type Sweeps = dict[str, Sweep]
"""One candidate's, by class."""


@dataclass(frozen=True)
class CurveKind:
    """What differs between the ROC and the precision-recall figures."""

    name: str
    title: str
    chart: Chart
    points: Callable[[Sweep, int], pd.DataFrame]
    area: Callable[[Sweep], float]
    area_name: str
    explanation: str


ROC = CurveKind(
    name="roc_curve",
    title="ROC curve",
    chart=Chart(
        "lines",
        x="false_positive_rate",
        y="true_positive_rate",
        series="curve",
        x_label="False positive rate",
        y_label="True positive rate (recall)",
        diagonal=True,
    ),
    points=Sweep.roc,
    area=lambda sweep: sweep.roc_auc,
    area_name="AUC",
    explanation="AUC is the area under the curve.",
)
PRECISION_RECALL = CurveKind(
    name="precision_recall",
    title="Precision and recall",
    chart=Chart("lines", x="recall", y="precision", series="curve", x_label="Recall", y_label="Precision"),
    points=Sweep.precision_recall,
    area=lambda sweep: sweep.average_precision,
    area_name="AP",
    explanation="AP, the average precision, is the area under the curve.",
)


def leaders(winner: Winner) -> dict[str, Pooled]:
    """The predictions of the winner and the next few candidates with class scores, on the same rows.

    A candidate that a race dropped has only the first few splits, and all are then cut to those. So it joins
    only where no rival finished, and only if that leaves enough rows.
    """
    truth, splits = winner.study_fits.truth, winner.study_fits.splits
    rivals = [
        rival
        for rival in winner.result.candidates[1:]
        if rival.status in ("ok", "dropped")
        and all(fit.held_out and fit.held_out.scores is not None for fit in rival.fits)
    ]
    rows_by_split = np.cumsum([len(split.held_out) for split in splits])
    enough = min(ENOUGH_ROWS, rows_by_split[-1] / 2)
    finished = [rival for rival in rivals if rival.status == "ok"]
    long_enough = [rival for rival in rivals if rows_by_split[len(rival.fits) - 1] >= enough]
    chosen = [winner.candidate, *(finished or long_enough)][:MOST_LEADERS]
    shared = min(len(candidate.fits) for candidate in chosen)
    return {candidate.name: pool(truth, splits, candidate.fits[:shared]) for candidate in chosen}


def curves(pooled: Pooled, candidates: dict[str, Pooled], leave_one_out: bool = False) -> Iterator[Table]:
    """`pooled` is the winner on all the splits, and `candidates` are the leaders, with the winner first."""
    yield from _ranking_curves(
        candidates, leave_one_out, is_cut=len(next(iter(candidates.values()))) < len(pooled)
    )
    scores, support = pooled.predictions.scores, _support(pooled)
    if scores is None or np.count_nonzero(support) < 2:
        return
    if (positive := pooled.truth.positive) is not None and support[positive]:
        sweep = Sweep.of(pooled.truth.values == positive, scores[:, positive], pooled.weights)
        yield from _two_classes(pooled, scores[:, positive], positive, sweep)
    else:
        yield from _more_classes(pooled, scores[np.arange(len(pooled)), pooled.predictions.values])


def _support(pooled: Pooled) -> np.ndarray:
    return np.bincount(pooled.truth.values, pooled.weights, len(pooled.truth.names))


def _ranking_curves(candidates: dict[str, Pooled], leave_one_out: bool, is_cut: bool) -> Iterator[Table]:
    winner, pooled = next(iter(candidates.items()))
    support = _support(pooled)
    if np.count_nonzero(support) < 2:
        return
    codes, subject = _drawn_classes(pooled, support)
    sweeps = {
        name: _sweeps(one, codes) for name, one in candidates.items() if one.predictions.scores is not None
    }
    source = f"from {pooled.source}."
    if is_cut:
        source += " Only the first splits are used, as the race then dropped some of these candidates."
    if leave_one_out:
        source += " Pooling the scores of leave-one-out biases these curves downwards."

    for kind in (ROC, PRECISION_RECALL) if sweeps else ():
        caption = f"{subject}, {source} {kind.explanation}"
        if len(codes) == 1:
            table = _table(kind, _lines(kind, sweeps), caption)
            yield _with_guessing(table, kind, share_of_class=support[codes[0]] / support.sum())
            continue
        if winner in sweeps:
            yield _table(kind, _lines(kind, {winner: sweeps[winner]}), caption, of=winner)
        if sweeps.keys() - {winner}:
            caption = f"Each candidate's curves for {len(codes)} classes, averaged, {source}"
            table = _table(kind, _averaged_lines(kind, sweeps), caption)
            yield replace(table, name=f"{kind.name}_leaders", title=f"{kind.title} of the leaders")


def _sweeps(pooled: Pooled, codes: list[int]) -> Sweeps:
    truth, scores = pooled.truth, pooled.predictions.scores
    assert scores is not None
    return {
        truth.names[code]: Sweep.of(truth.values == code, scores[:, code], pooled.weights) for code in codes
    }


def _drawn_classes(pooled: Pooled, support: np.ndarray) -> tuple[list[int], str]:
    names, truth, predicted = pooled.truth.names, pooled.truth.values, pooled.predictions.values
    if (positive := pooled.truth.positive) is not None and support[positive]:
        return [positive], f"For the class {names[positive]!r}"
    present = np.flatnonzero(support)
    if len(present) <= MOST_CURVES:
        return present.tolist(), "Each class against the rest"
    wrong = pooled.weights * (truth != predicted)
    mistakes = np.bincount(truth, wrong, len(names)) + np.bincount(predicted, wrong, len(names))
    hardest = present[np.argsort(-mistakes[present], kind="stable")[:MOST_CURVES]]
    return hardest.tolist(), f"The {MOST_CURVES} classes in the most mistakes, each against the rest"


def _lines(kind: CurveKind, sweeps: dict[str, Sweeps]) -> pd.DataFrame:
    """A line for each candidate or, if there are several classes, for each class."""
    lines = []
    for candidate, by_class in sweeps.items():
        for name, sweep in by_class.items():
            points = kind.points(sweep, MOST_POINTS if len(by_class) == 1 else MOST_POINTS // 2)
            points.insert(0, "class", name)
            label = candidate if len(by_class) == 1 else name
            lines.append(_labelled(points, kind, candidate, label, kind.area(sweep)))
    return pd.concat(lines)


def _averaged_lines(kind: CurveKind, sweeps: dict[str, Sweeps]) -> pd.DataFrame:
    """A line for each candidate: the mean height of its classes' curves."""
    x, y, lines = kind.chart.x, kind.chart.y, []
    for candidate, by_class in sweeps.items():
        own = [kind.points(sweep, MOST_POINTS) for sweep in by_class.values()]
        heights = np.mean([np.interp(AVERAGED_AT, points[x], points[y]) for points in own], axis=0)
        area = float(np.mean([kind.area(sweep) for sweep in by_class.values()]))
        lines.append(_labelled(pd.DataFrame({x: AVERAGED_AT, y: heights}), kind, candidate, candidate, area))
    return pd.concat(lines)


def _labelled(points: pd.DataFrame, kind: CurveKind, candidate: str, label: str, area: float) -> pd.DataFrame:
    return points.assign(candidate=candidate, area=area, curve=f"{label} ({kind.area_name} {area:.3f})")


def _table(kind: CurveKind, frame: pd.DataFrame, caption: str, of: str | None = None) -> Table:
    chart = replace(kind.chart, value_label=of)
    return Table(kind.name, kind.title, SECTION, frame, caption, chart, report_rows=0)


def _with_guessing(table: Table, kind: CurveKind, share_of_class: float) -> Table:
    """With the line that random guessing would follow."""
    if kind.chart.diagonal:
        return replace(table, caption=f"{table.caption} Guessing would follow the diagonal.")
    return replace(table, chart=replace(kind.chart, guides={"guessing": share_of_class}))


def _two_classes(pooled: Pooled, scores: np.ndarray, positive: int, sweep: Sweep) -> Iterator[Table]:
    name = pooled.truth.names[positive]
    if pooled.predictions.probabilities:
        frame = calibration(pooled.truth.values == positive, scores, pooled.weights)
        yield _calibration(frame, f"Predicted probability of class {name}", "Share of that class", pooled)
    kind = "probability" if pooled.predictions.probabilities else "decision score"
    caption = (
        f"The scores if {name!r} were predicted wherever its {kind} reaches the threshold. A threshold that "
        "you pick from this figure will look better than it is, because these are the held-out rows. "
        "`threshold: tuned` picks one from the training rows."
    )
    yield _threshold(sweep.by_threshold(*_range(pooled, scores)), f"Threshold on the {kind}", caption)


def _more_classes(pooled: Pooled, confidence: np.ndarray) -> Iterator[Table]:
    right = pooled.truth.values == pooled.predictions.values
    if pooled.predictions.probabilities:
        frame = calibration(right, confidence, pooled.weights)
        yield _calibration(frame, "Probability of the predicted class", "Share that is right", pooled)
    kind = "probability" if pooled.predictions.probabilities else "decision score"
    frame = Sweep.of(right, confidence, pooled.weights).by_confidence(*_range(pooled, confidence))
    caption = f"The effect of answering only where the predicted class's {kind} reaches a threshold."
    yield _threshold(frame, f"Threshold on the {kind}", caption)


def _calibration(frame: pd.DataFrame, x_label: str, y_label: str, pooled: Pooled) -> Table:
    caption = (
        f"From {pooled.source}, in ten bins. Of the rows that get a probability of 0.7, about 70% should be "
        "right, so the line should follow the diagonal. If it does not, try `calibrate: sigmoid`. "
        "A bin with few rows may be off by chance."
    )
    chart = Chart("lines", "predicted", "observed", x_label=x_label, y_label=y_label, diagonal=True)
    return Table("calibration", "Calibration", SECTION, frame, caption, chart, report_rows=0)


def _threshold(frame: pd.DataFrame, x_label: str, caption: str) -> Table:
    long = frame.melt("threshold", var_name="measure").dropna()
    chart = Chart("lines", "threshold", "value", "measure", x_label=x_label, y_label="Score")
    return Table("threshold", "Effect of the threshold", SECTION, long, caption, chart, report_rows=0)


def _range(pooled: Pooled, scores: np.ndarray) -> tuple[float, float]:
    finite = scores[scores > LOWEST_SCORE]
    if pooled.predictions.probabilities or not len(finite):
        return 0.0, 1.0
    # Decision scores have long tails, which would squeeze all that matters into a corner.
    low, high = np.quantile(finite, [0.005, 0.995])
    return low, high
