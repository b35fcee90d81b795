"""A Study's fits: first the contest, and then what is wanted of its winner."""

from dataclasses import replace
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
ITERATION_POINTS = 15


def hold_contest(study: Study, tuner: Tuner) -> Contest:
    design, evaluation = study.design, study.evaluation
    splits = [*design.splits, *filter(None, [design.test])]
    entrants = [*study.entrants, study.baseline]
    fits = tuner.fit([(entrant, split) for entrant in entrants for split in splits])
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


def examine_winner(
    study: Study, tuner: Tuner, contest: Contest, ranking: Ranking
) -> tuple[Evidence, Blueprint, Fit]:
    """Also gives the pipeline that is to be saved, and its fit on all the training rows."""
    assert ranking.winner
    winner = study.entrants[contest.contenders.index(ranking.winner)]
    splits, final = contest.splits, study.design.splitter.final()
    *chosen, saved = tuner.choose([(winner, split) for split in [*splits, final]])
    explained = range(min(EXPLAINED_SPLITS, len(splits)) if study.experiment.explain else 0)
    curve = _curve_requests(study, chosen)
    rounds = _iteration_requests(study, winner, chosen[0])
    requests = [
        Request(saved, final, keep_model=True),
        *(Request(chosen[at], splits[at], keep_model=True) for at in explained),
        *(request for same_size in curve.values() for request in same_size),
        *rounds.values(),
    ]
    fits = dict(zip(requests, tuner.engine.fit(requests, "Refitting the best"), strict=True))
    points = {share: [(one.split, fits[one]) for one in same_size] for share, same_size in curve.items()}
    if 1 in _curve_shares(study) and 1 not in points:
        points[1.0] = list(zip(splits, ranking.winner.fits, strict=True))[:MOST_CURVE_SPLITS]
    evidence = Evidence(
        saved.problem,
        study.evaluation,
        contest,
        ranking,
        model=fits[requests[0]].model,
        curve=points,
        ablations=_ablations(study, tuner, winner),
        iterations={count: fits[request] for count, request in rounds.items()},
        identifiers=tuple(name for name in study.diagnosis.identifiers if name in saved.problem.left_out),
        explain=tuple(study.experiment.explain),
        split_models=[
            (one.split, fits[one].model) for one in requests[1 : 1 + len(explained)] if fits[one].model
        ],
    )
    return evidence, saved, fits[requests[0]]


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
