"""The bootstrap over held-out rows, from stored predictions.

The rows are dealt into at most a thousand blocks, and the blocks are drawn. A block's sum is as good an
independent observation as a row, so the spread is the same, and the draws do not grow with the rows.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mlexp.core.predictions import Predictions, Truth
from mlexp.registry.metrics import Metric, Undefined
from mlexp.registry.metrics.metric import mean
from mlexp.stats.intervals import ALPHA, Estimate, Z, critical_t, varies

DRAWS = 1000
DRAWS_FOR_CORRELATIONS = 200
MOST_BLOCKS = 1000
SUMS_AT_ONCE = 256
MOST_JACKKNIFE_BLOCKS = 30
"""A metric without a tally is computed once for each block, so it gets few."""


@dataclass(frozen=True)
class Tallies:
    """A candidate's sums by block, from which any weighting of the blocks can be scored."""

    sums: np.ndarray
    metric: Metric

    def score(self, counts: np.ndarray) -> np.ndarray:
        """A score for each row of `counts`, which says how often each block is taken."""
        return self.finish(np.tensordot(counts, self.sums, axes=1))

    def finish(self, totals: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.metric.from_sums(totals) if self.metric.tally else mean(totals)


class Bootstrap:
    """Draws that all candidates share, so that their differences are paired."""

    def __init__(self, units: Sequence[np.ndarray], most_blocks: int, seed: int) -> None:
        """`units` has each row's unit, by split. A unit is drawn whole, with all its repeats."""
        distinct, unit = np.unique(np.concatenate(units), return_inverse=True)
        random = np.random.default_rng(seed)
        self.size = min(len(distinct), most_blocks)
        block = random.permutation(len(distinct)) % self.size
        self.blocks = np.split(block[unit], np.cumsum([len(part) for part in units])[:-1])
        drawn = random.integers(self.size, size=(DRAWS, self.size)) + np.arange(DRAWS)[:, None] * self.size
        self.counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)

    def tally(self, metric: Metric, truths: Sequence[Truth], parts: Sequence[Predictions]) -> Tallies | None:
        """None if no split has a score. A split without one is left out, as it is of the mean."""
        total = None
        for truth, predictions, blocks in zip(truths, parts, self.blocks, strict=True):
            with suppress(Undefined):
                if metric.tally:
                    sums = metric.sums(truth, predictions, blocks, self.size)
                else:
                    sums = self._jackknife(metric, truth, predictions, blocks)
                total = sums if total is None else total + sums
        return None if total is None else Tallies(total, metric)

    def _jackknife(
        self, metric: Metric, truth: Truth, predictions: Predictions, blocks: np.ndarray
    ) -> np.ndarray:
        """Each block's pseudo-value, whose mean is the score and varies as the score does."""
        score, without = metric.score(truth, predictions), np.full(self.size, np.nan)
        for block in np.unique(blocks):
            with suppress(Undefined):
                without[block] = metric.score(truth[blocks != block], predictions[blocks != block])
        usable = ~np.isnan(without)
        if not usable.any():
            raise Undefined("no block can be left out")
        pseudo_values = score + (usable.sum() - 1) * (without[usable].mean() - without)
        return np.column_stack([np.where(usable, pseudo_values, 0), usable])

    def _spread(self, draws: np.ndarray) -> np.ndarray | None:
        """The draws about their mean, widened for what a bootstrap of few blocks understates."""
        draws = draws[~np.isnan(draws)]
        if self.size < 2 or len(draws) < 2:
            return None
        return (draws - draws.mean()) * math.sqrt(self.size / (self.size - 1)) * varies(draws)

    def interval(self, score: float, tallies: Tallies) -> tuple[float, float]:
        """The percentile interval, laid around `score`."""
        spread = self._spread(tallies.score(self.counts))
        if spread is None:
            return math.nan, math.nan
        low, high = np.quantile(spread, [ALPHA / 2, 1 - ALPHA / 2]) * critical_t(self.size - 1) / Z
        return score + min(low, 0), score + max(high, 0)

    def difference(self, value: float, first: Tallies, second: Tallies) -> Estimate | None:
        """By its standard error: counting draws could give no p-value small enough for a large grid."""
        return self._estimate(value, first.score(self.counts) - second.score(self.counts))

    def estimate(self, value: float, tallies: Tallies) -> Estimate | None:
        """One score with its standard error."""
        return self._estimate(value, tallies.score(self.counts))

    def _estimate(self, value: float, draws: np.ndarray) -> Estimate | None:
        spread = self._spread(draws)
        return None if spread is None else Estimate(value, float(spread.std()), self.size - 1)

    def deviations(self, candidates: Sequence[Tallies]) -> np.ndarray:
        """How far each candidate (column) is from its usual score, in a few hundred draws (rows)."""
        scores = np.column_stack(list(self._drawn_scores(candidates)))[:DRAWS_FOR_CORRELATIONS]
        return np.ma.masked_invalid(scores).anom(axis=0).filled(0)

    def _drawn_scores(self, candidates: Sequence[Tallies]) -> Iterator[np.ndarray]:
        """A narrow matrix product takes as long as a wider one, so candidates go several at a time."""
        step = max(1, SUMS_AT_ONCE // candidates[0].sums[0].size)
        for start in range(0, len(candidates), step):
            batch = candidates[start : start + step]
            totals = np.tensordot(self.counts, np.stack([tallies.sums for tallies in batch], axis=1), axes=1)
            yield from map(Tallies.finish, batch, totals.swapaxes(0, 1), strict=True)

    def optimism(self, candidates: Sequence[Tallies], winner: int) -> float:
        """How much of the winner's score comes from its having been picked (Tsamardinos and others 2018).

        Each draw picks its own best candidate, which is then scored on the blocks that were not drawn. The
        winner's lead over those picks, on the same blocks, is what it owes to hindsight.
        """
        sign = candidates[winner].metric.sign
        drawn = sign * np.array(list(self._drawn_scores(candidates)))
        picks = np.where(np.isnan(drawn), -np.inf, drawn).argmax(axis=0)
        left_out = (self.counts == 0).astype(float)
        lead = candidates[winner].score(left_out)
        for pick in np.unique(picks):
            lead[picks == pick] -= candidates[pick].score(left_out[picks == pick])
        lead[picks == winner] = 0
        lead = lead[~np.isnan(lead)]
        return max(0.0, sign * float(lead.mean())) if len(lead) else 0.0
