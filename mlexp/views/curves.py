"""Training and held-out scores as something grows: the training set, or the number of rounds."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlexp import sections
from mlexp.page import Chart, Finding, Table
from mlexp.results.scoring import Scorer
from mlexp.results.skill_scale import SkillScale
from mlexp.results.wording import in_words, number
from mlexp.views import bias_variance, grid
from mlexp.views.curve_points import SERIES, Point, point_rows, training_score
from mlexp.views.inspection.fitted import Fitted

if TYPE_CHECKING:
    from mlexp.core.fit import Fit, Split
    from mlexp.results.result import Result
    from mlexp.results.winner import Winner

SECTION = sections.TRAINING

WIDE_GAP = 0.25
"""High variance: training beats held-out by this share of the way from the baseline to a perfect score."""
MOST_KEPT = 0.5
"""It also leaves held-out rows less than this share of the training score's lead over the baseline."""
POOR_FIT = 0.4
"""High bias: even the training score covers less than this share of that way."""
RICHER = 0.1
"""A candidate is richer than the winner if its training score covers this much more of that way."""
STILL_RISING = 0.02


def views(winner: Winner) -> Iterator[Table | Finding]:
    """The learning, validation and iteration curves, and the findings on them."""
    result = winner.result
    if result.winner is None or not result.winner.scores[result.metric.name].splits:
        return
    yield from learning_curve(winner, result.winner.name)
    yield from bias_variance.tables(result, SECTION)
    yield from grid.validation_curves(result, sections.SETTINGS)
    yield from grid.heat_map(result, sections.SETTINGS)
    yield from iterations(winner)
    yield from training_loss(winner.model)


def _point(result: Result, share: float, pairs: Sequence[tuple[Split, Fit]]) -> Point | None:
    """None if a fit failed, as on too few rows: a mean over the other splits would not be comparable."""
    if not pairs or any(fit.error for _, fit in pairs):
        return None
    splits, fits = zip(*pairs, strict=True)
    metric, scorer = result.metric, Scorer(result.study_fits, splits, [result.metric])
    # A sample of each training set overlaps the others no more than the whole does.
    scorer.overlap *= share
    held_out = scorer.score(scorer.split_scores(fits), metric)
    return Point(training_score(result, splits, fits), held_out) if held_out.splits else None


def learning_curve(winner: Winner, name: str) -> Iterator[Table | Finding]:
    """The scores with more and more training rows, and any sign of overfitting or underfitting."""
    result, points = winner.result, {}
    for share, pairs in sorted(winner.curve.items()):
        if point := _point(result, share, pairs):
            points[round(np.mean([len(split.train) for split, _ in pairs]))] = point
    if not points:
        return
    metric = result.metric.name
    caption = f"{name}, trained on more and more rows. The band is the held-out score's 95% interval."
    used, splits = max(map(len, winner.curve.values())), len(result.study_fits.splits)
    if used < splits:
        caption += (
            f" It uses {used} of the {splits} splits, so its end can differ from the leaderboard's score."
        )
    if failed := [fit.error for pairs in winner.curve.values() for _, fit in pairs if fit.error]:
        caption += f" Sizes at which a fit failed are left out: {failed[0]}"
    frame = pd.DataFrame(point_rows("training_rows", points, metric))
    chart = Chart("lines", "training_rows", metric, SERIES, "low", "high", x_label="Training rows")
    yield Table("learning_curve", "Learning curve", SECTION, frame, caption, chart, report_rows=0)
    if skill_scale := SkillScale.of(result):
        last = points[max(points)]
        if used < splits and _point(result, 1, winner.curve.get(1, [])) and result.winner:
            # All the splits give a surer score than the curve's few, and the one that the user has seen.
            last = Point(last.training, result.winner.scores[metric])
        yield from _reading(name, points, last, skill_scale, result)


def _reading(
    name: str, points: dict[int, Point], last: Point, skill_scale: SkillScale, result: Result
) -> Iterator[Finding]:
    """Read the end of the learning curve for signs of overfitting or underfitting."""
    rows = max(points)
    training = skill_scale.share(last.training)
    held_out = skill_scale.share(last.held_out.mean)
    scores = (
        f"{name} scores {result.metric.name} {number(last.training)} on its training rows and "
        f"{number(last.held_out.mean)} on held-out rows, "
        f"where the baseline has {number(skill_scale.baseline)}."
    )
    is_clear = not last.held_out.low <= last.training <= last.held_out.high
    is_wide = training > 0 and training - held_out > WIDE_GAP and held_out < MOST_KEPT * training
    if is_wide and is_clear:
        half_size = min(points, key=lambda size: abs(size - rows / 2))
        advice = "Try a simpler model, stronger regularisation or fewer features, or get more rows."
        at_half, at_end = (skill_scale.share(points[size].held_out.mean) for size in (half_size, rows))
        if at_end - at_half > STILL_RISING:
            advice = "The held-out score is still improving: try more rows, or a simpler model."
        yield Finding(
            "high-variance", f"{scores} It overfits: most of its lead is lost on new rows. {advice}"
        )
    elif training < POOR_FIT and name != result.baseline.name:
        advice = (
            "It underfits: it does not even fit the rows it has seen, so more rows will not help. "
            "Try more informative features or a richer model."
        )
        if richer := _richer_candidates(result, skill_scale, training):
            advice = (
                f"{in_words(richer)} fitted the training rows more closely and did no better on held-out "
                "rows, so the features are the likely limit. Look for more informative ones."
            )
        yield Finding(
            "high-bias",
            f"{scores} {advice} If the target is this noisy by nature, set evaluation.upper_bound.",
        )


def _richer_candidates(result: Result, skill_scale: SkillScale, winner_share: float) -> list[str]:
    """The names of the losing candidates that fit their training rows clearly better than the winner."""
    names = []
    for ranked in result.ranking[1:]:
        if ranked.split_scores:
            training = training_score(result, result.study_fits.splits, ranked.candidate.fits)
            if skill_scale.share(training) > winner_share + RICHER:
                names.append(ranked.name)
    return names


def iterations(winner: Winner) -> Iterator[Table]:
    """The scores after more and more rounds of training."""
    result = winner.result
    split, metric = winner.study_fits.splits[0], result.metric
    if result.scorer.pooled:
        return
    scorer = Scorer(winner.study_fits, [split], [metric])
    rows = [
        {"rounds": rounds, SERIES: series, metric.name: score}
        for rounds, fit in sorted(winner.iterations.items())
        if not fit.error
        for series, score in (
            ("training", training_score(result, [split], [fit])),
            ("held-out", scorer.split_scores([fit]).mean(metric)),
        )
    ]
    if len(rows) > 2:
        caption = "On the first split. Rounds after the held-out score stops improving only fit noise."
        chart = Chart("lines", "rounds", metric.name, SERIES, x_label="Rounds")
        yield Table(
            "iterations", "Score by iteration", SECTION, pd.DataFrame(rows), caption, chart, report_rows=0
        )


def training_loss(model: Any) -> Iterator[Table]:
    """The loss that a neural network recorded after each epoch."""
    losses = getattr(Fitted.of(model).estimator, "loss_curve_", ())
    if len(losses) > 1:
        frame = pd.DataFrame({"epoch": np.arange(len(losses)) + 1, "loss": losses})
        caption = "The final model's loss on its training rows. If it is still falling, raise max_iter."
        chart = Chart("lines", "epoch", "loss", x_label="Epoch", y_label="Training loss")
        yield Table("iterations", "Loss by iteration", SECTION, frame, caption, chart, report_rows=0)
