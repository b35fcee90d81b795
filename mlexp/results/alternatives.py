"""The candidates that can be saved in the winner's place, because they are not shown to be worse."""

import math

from mlexp.registry.entries import Model
from mlexp.registry.lookup import registered_model
from mlexp.registry.metrics import METRICS, Undefined
from mlexp.results.pooled import pool
from mlexp.results.result import RankedCandidate, Result

UNKNOWN_MODEL = Model(summary="")


def simplest(result: Result) -> RankedCandidate | None:
    """The best of the simplest kind, which may be the winner itself."""
    return min(_not_worse(result), key=lambda ranked: _entry(ranked).complexity, default=None)


def to_save(result: Result, wanted: str) -> RankedCandidate | None:
    """The candidate that `evaluation.save` asks for."""
    if wanted == "simplest":
        return simplest(result)
    if wanted == "ensemble":
        return _ensemble_with_better_probabilities(result) or result.winner
    return result.winner


def why_saved(name: str, wanted: str) -> str:
    """For the answer, where the saved model is not the winner."""
    reason = "it is simpler" if wanted == "simplest" else "its probabilities are better"
    return (
        f"The saved model is {name}: it is not shown to be worse, and {reason}. The details are about it. "
        "Set evaluation.save=best to save the one that ranks first."
    )


def _ensemble_with_better_probabilities(result: Result) -> RankedCandidate | None:
    """A count of mistakes is noisy, so a single model often leads by luck. Log loss tells them apart."""
    if result.winner is None or not result.study_fits.truth.names:
        return None
    ensemble = next((ranked for ranked in _not_worse(result) if _entry(ranked).combines), None)
    if ensemble and _log_loss(result, ensemble) < _log_loss(result, result.winner):
        return ensemble
    return None


def _log_loss(result: Result, ranked: RankedCandidate) -> float:
    pooled = pool(result.study_fits.truth, result.study_fits.splits, ranked.candidate.fits)
    try:
        return METRICS["log_loss"].score(pooled.truth, pooled.predictions)
    except Undefined:  # it gives no probabilities
        return math.inf


def _not_worse(result: Result) -> list[RankedCandidate]:
    """The winner first. One that a race dropped does not count: a few splits can show little to be worse."""
    if result.winner is None:
        return []
    rivals = [one.second for one in result.against_winner if not result.favours_first(one)]
    return [result.winner, *(rival for rival in rivals if rival.candidate.status == "ok")]


def _entry(ranked: RankedCandidate) -> Model:
    return registered_model(str(ranked.candidate.settings.get("model"))) or UNKNOWN_MODEL
