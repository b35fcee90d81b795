"""Candidates on shared splits: all that is needed to score, rank and test them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from mlexp.core.fit import Fit, Split
    from mlexp.core.predictions import Truth
    from mlexp.registry.metrics import Metric
    from mlexp.registry.tasks import Task


@dataclass(frozen=True, eq=False)
class CandidateFits:
    """A candidate's fits."""

    name: str
    fits: list[Fit]
    """One for each of the study's splits, or of the first few."""
    settings: dict[str, Any] = field(default_factory=dict)
    test: Fit | None = None
    """On the study's `test` split."""
    tuning: dict[str, list[Any]] = field(default_factory=dict)
    """The values that were tried for each tuned key."""
    split_count: int = 0
    """How many splits the study has. It is needed only where there may be fewer fits."""

    @property
    def is_dropped(self) -> bool:
        """Whether a race stopped it, so that it has fits for the first few splits only."""
        return 0 < len(self.fits) < self.split_count

    @property
    def status(self) -> Literal["ok", "failed", "dropped", "skipped"]:
        """`skipped` is a candidate that the budget left no time for."""
        if self.error:
            return "failed"
        if not self.fits:
            return "skipped"
        return "dropped" if self.is_dropped else "ok"

    @property
    def error(self) -> str | None:
        return next((fit.error for fit in self.fits if fit.error), None)


@dataclass(frozen=True)
class StudyFits:
    """It holds no features, so it can be rebuilt from a stored run."""

    task: Task
    truth: Truth
    metrics: list[Metric]
    """The first one ranks."""
    scheme: str
    splits: list[Split]
    """With `repeats`, one repeat after another."""
    candidates: list[CandidateFits]
    baseline: CandidateFits
    test: Split | None = None
    """The test file, where it is scored beside the splits. It never chooses anything."""
    repeats: int = 1
    reference: str | None = None
    upper_bound: float | None = None
    seed: int = 0

    @property
    def has_failure(self) -> bool:
        everyone = [*self.candidates, self.baseline]
        return any(one.error or (one.test and one.test.error) for one in everyone)
