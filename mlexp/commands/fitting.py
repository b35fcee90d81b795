"""A Study's fits: first the contest, and then what is wanted of its winner."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlexp.commands.study import Study
from mlexp.config.candidate import Recipe
from mlexp.engine.fit import Fit, Split
from mlexp.engine.jobs import Request
from mlexp.engine.splits import Splitter
from mlexp.engine.tuning import Entrant, Tuner
from mlexp.registry.build import Blueprint
from mlexp.results.contest import Contender, Contest
from mlexp.results.evidence import Evidence
from mlexp.results.ranking import Ranking

CURVE_SHARES = (0.1, 0.25, 0.5, 1.0)
MOST_CURVE_SPLITS = 10
EXPLAINED_SPLITS = 3
MOST_SPLITS_FITTED_AHEAD = 2
"""So few splits leave cores idle, which a lone candidate's refits can use."""
ITERATION_POINTS = 15


def hold_contest(study: Study, tuner: Tuner) -> Contest:
    design, evaluation = study.design, study.evaluation
    splits = [*design.splits, *filter(None, [design.test])]
    entrants = [*study.entrants, study.baseline]
    keep = None
    if len(study.entrants) == 1 and len(splits) <= MOST_SPLITS_FITTED_AHEAD:
        refits = _refits(study, tuner, entrants[0])
        tuner.engine.expect(refits.requests)
        keep = entrants[0], refits.final.split
    fits = tuner.fit([(entrant, split) for entrant in entrants for split in splits], "Fitting", keep)
    contenders = []
    for position, entrant in enumerate(entrants):
        own, candidate = fits[position * len(splits) : (position + 1) * len(splits)], entrant.candidate
        test = own.pop() if design.test else None
        contenders.append(Contender(candidate.name, own, candidate.settings, test, entrant.tuning))
    return Contest(
        study.problem.task,
        study.problem.truth,
        study.metrics,
        design.scheme,
        design.splits,
        contenders=contenders[:-1],
        baseline=contenders[-1],
        test=design.test,
        repeats=design.splitter.evaluation.repeats,
        reference=evaluation.reference,
        upper_bound=evaluation.upper_bound,
        seed=study.problem.seed,
    )


@dataclass(frozen=True)
class Refits:
    """What is fitted of the winner, beyond the contest."""

    final: Request
    explained: list[Request]
    curve: dict[float, list[Request]]
    rounds: dict[int, Request]

    @property
    def requests(self) -> list[Request]:
        points = (request for same_size in self.curve.values() for request in same_size)
        return [self.final, *self.explained, *points, *self.rounds.values()]


def _refits(study: Study, tuner: Tuner, winner: Entrant) -> Refits:
    design, final = study.design, study.design.splitter.final()
    if len(study.entrants) == 1 and len(design.splits) == 1:
        # A model that is scored on the dev or test file is the final one already.
        scored = filter(None, [design.splits[0], design.test])
        final = next((split for split in scored if np.array_equal(split.train, final.train)), final)
    *chosen, saved = (one.blueprint for one in tuner.decide([(winner, s) for s in [*design.splits, final]]))
    explained = list(zip(chosen, design.splits, strict=True))[
        : EXPLAINED_SPLITS if study.experiment.explain else 0
    ]
    return Refits(
        Request(saved, final, keep_model=True),
        [Request(blueprint, split, keep_model=True) for blueprint, split in explained],
        _curve_requests(study, chosen),
        _iteration_requests(study, winner, chosen[0]),
    )


def examine_winner(
    study: Study, tuner: Tuner, contest: Contest, ranking: Ranking
) -> tuple[Evidence, Blueprint, Fit]:
    """Also gives the pipeline that is to be saved, and its fit on all the training rows."""
    assert ranking.winner
    winner = study.entrants[contest.contenders.index(ranking.winner)]
    refits = _refits(study, tuner, winner)
    saved, requests = refits.final.blueprint, refits.requests
    fits = dict(zip(requests, tuner.engine.fit(requests, "Refitting the best"), strict=True))
    curve = {share: [(one.split, fits[one]) for one in points] for share, points in refits.curve.items()}
    if 1 in _curve_shares(study) and 1 not in curve:
        curve[1.0] = list(zip(contest.splits, ranking.winner.fits, strict=True))[:MOST_CURVE_SPLITS]
    evidence = Evidence(
        saved.problem,
        study.evaluation,
        contest,
        ranking,
        model=fits[refits.final].model,
        curve=curve,
        ablations=_ablations(study, tuner, winner),
        iterations={count: fits[request] for count, request in refits.rounds.items()},
        identifiers=tuple(name for name in study.diagnosis.identifiers if name in saved.problem.left_out),
        explain=tuple(study.experiment.explain),
        split_models=[(one.split, fits[one].model) for one in refits.explained if fits[one].model],
    )
    return evidence, saved, fits[refits.final]


def _curve_shares(study: Study) -> list[float]:
    wanted = study.evaluation.learning_curve
    if not wanted or not study.problem.task.supervised:
        return []
    return sorted(set(CURVE_SHARES if wanted is True else wanted))


def _curve_requests(study: Study, chosen: list[Blueprint]) -> dict[float, list[Request]]:
    """Each split keeps the values that were tuned on its own training rows."""
    splitter, shares = study.design.splitter, _curve_shares(study)
    pairs = list(zip(chosen, study.design.splits, strict=True))[:MOST_CURVE_SPLITS]
    if shares and study.design.scheme == "leave_one_out":
        pairs = _folds_for_curve(study, chosen)
    else:
        shares = [share for share in shares if share < 1]  # the contest has fitted the last point
    curve = {}
    for share in shares:
        smaller = [(blueprint, splitter.smaller(split, share)) for blueprint, split in pairs]
        if requests := [Request(blueprint, split) for blueprint, split in smaller if split]:
            curve[share] = requests
    return curve


def _folds_for_curve(study: Study, chosen: list[Blueprint]) -> list[tuple[Blueprint, Split]]:
    """One held-out row gives no score, so the curve of leave-one-out is drawn on folds."""
    splitter = study.design.splitter
    folds = Splitter(
        study.problem, study.evaluation.model_copy(update={"folds": None}), "kfold", splitter.twins
    )
    return [(chosen[0], split) for split in folds.outer()]


def _iteration_requests(study: Study, winner: Entrant, blueprint: Blueprint) -> dict[int, Request]:
    parameter, model = blueprint.entry.iterations, blueprint.pipeline[-1]
    rounds = getattr(getattr(model, "regressor", model), parameter or "", None)
    if not parameter or not rounds or blueprint.problem.truth.values.ndim > 1:
        return {}
    requests = {}
    for count in np.unique(np.linspace(1, rounds**0.5, ITERATION_POINTS) ** 2 + 0.5).astype(int).tolist():
        candidate = replace(winner.candidate, recipes=[_with_parameter(blueprint.recipe, parameter, count)])
        requests[count] = Request(
            study.entrant(candidate, blueprint.problem).blueprints[0], study.design.splits[0]
        )
    return requests


def _with_parameter(recipe: Recipe, name: str, value: Any) -> Recipe:
    return replace(recipe, model=replace(recipe.model, parameters=recipe.model.parameters | {name: value}))


def _ablations(study: Study, tuner: Tuner, winner: Entrant) -> dict[tuple[str, ...], list[Fit]]:
    variants, splits = study.ablated(winner), study.design.splits
    fits = iter(
        tuner.fit([(variant, split) for variant in variants.values() for split in splits], "Ablation")
    )
    return {left_out: [next(fits) for _ in splits] for left_out in variants}
