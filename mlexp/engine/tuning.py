"""Choosing among a candidate's pipelines on inner splits of a training set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from mlexp.config.candidate import Candidate
from mlexp.engine.engine import Engine
from mlexp.engine.fit import Fit, Split
from mlexp.engine.jobs import Request
from mlexp.registry.build import Blueprint
from mlexp.registry.metrics import Metric, Undefined


@dataclass(frozen=True, eq=False)
class Entrant:
    """A candidate, with a pipeline built for each of its recipes."""

    candidate: Candidate
    blueprints: list[Blueprint]

    @cached_property
    def tuning(self) -> dict[str, list[Any]]:
        """The values tried, for each key that makes a difference."""
        tried: dict[str, dict[str, Any]] = {}
        for blueprint in self.blueprints:
            for key, value in blueprint.recipe.tuned.items():
                tried.setdefault(key, {})[repr(value)] = value
        return {key: list(values.values()) for key, values in tried.items() if len(values) > 1}


class Tuner:
    """Fits entrants. It remembers its choices, so that later fits on the same split follow them."""

    def __init__(self, engine: Engine, metric: Metric) -> None:
        self.engine, self.metric = engine, metric
        folds = engine.splitter.evaluation.tuning.folds
        self._inner = cache(lambda split: engine.splitter.inner(split, folds))
        self._chosen: dict[tuple[Entrant, bytes], Blueprint] = {}

    def choose(self, wanted: Sequence[tuple[Entrant, Split]]) -> list[Blueprint]:
        undecided = {
            (entrant, split.train.tobytes()): split
            for entrant, split in wanted
            if len(entrant.blueprints) > 1
        }
        undecided = {key: split for key, split in undecided.items() if key not in self._chosen}
        requests = [
            Request(blueprint, inner)
            for (entrant, _), split in undecided.items()
            for blueprint in entrant.blueprints
            for inner in self._inner(split)
        ]
        fits = iter(self.engine.fit(requests, "Tuning"))
        for key, split in undecided.items():
            blueprints, inner = key[0].blueprints, self._inner(split)
            merits = [
                self._merit(blueprint, [(one, next(fits)) for one in inner]) for blueprint in blueprints
            ]
            # As in GridSearchCV, the first of equals wins.
            self._chosen[key] = blueprints[int(np.argmax(np.round(merits, 12)))]
        return [
            self._chosen[entrant, split.train.tobytes()]
            if len(entrant.blueprints) > 1
            else entrant.blueprints[0]
            for entrant, split in wanted
        ]

    def fit(self, wanted: Sequence[tuple[Entrant, Split]], description: str = "Fitting") -> list[Fit]:
        chosen = self.choose(wanted)
        requests = [Request(blueprint, split) for blueprint, (_, split) in zip(chosen, wanted, strict=True)]
        fits = self.engine.fit(requests, description)
        return [
            with_choices(fit, entrant, one)
            for fit, one, (entrant, _) in zip(fits, chosen, wanted, strict=True)
        ]

    def _merit(self, blueprint: Blueprint, fits: list[tuple[Split, Fit]]) -> float:
        scores = []
        for split, fit in fits:
            if fit.held_out is None:
                return -np.inf
            try:
                scores.append(self.metric.score(blueprint.problem.truth[split.held_out], fit.held_out))
            except Undefined:
                continue
        return self.metric.sign * float(np.mean(scores)) if scores else -np.inf


def with_choices(fit: Fit, entrant: Entrant, chosen: Blueprint) -> Fit:
    if not entrant.tuning or fit.error:
        return fit
    return replace(
        fit, tuned={key: value for key, value in chosen.recipe.tuned.items() if key in entrant.tuning}
    )
