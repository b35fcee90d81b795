"""A Study's fits: first every candidate on every split, and then the refits of the winner."""

from dataclasses import replace

from mlexp.core.fit import Fit
from mlexp.engine.engine import Engine
from mlexp.pipelines.candidate import Candidate
from mlexp.plan.study import Study
from mlexp.results.alternatives import to_save
from mlexp.results.dominant_columns import find_dominance
from mlexp.results.ensembles import Combination, useful_members, with_ensembles
from mlexp.results.fits import CandidateFits, StudyFits
from mlexp.results.probabilities import with_probabilities
from mlexp.results.refitting import Refitted, plan_refits, refit_candidate, refit_ensemble
from mlexp.results.result import Result, rank
from mlexp.results.winner import Winner

MOST_SPLITS_FITTED_AHEAD = 2
"""So few splits leave cores idle, which a lone candidate's refits can use."""


def fit_study(study: Study, engine: Engine) -> StudyFits:
    """Fit the candidates and the baseline on the splits, as far as racing and the budget allow."""
    split_plan, budget = study.split_plan, engine.resources.budget
    candidates = study.candidates_to_fit

    def fit_by(reached: list[Candidate], deadline: float) -> dict[Candidate, list[Fit]]:
        with engine.until(deadline):
            return _fit([candidate for candidate in candidates if candidate in reached], study, engine)

    if budget:
        fits = budget.spend(study.in_order_of_promise(candidates), fit_by)
    else:
        fits = _fit(candidates, study, engine)
    fits = with_ensembles(study, fits)
    *fitted, baseline = (
        _candidate_fits(candidate, fits.get(candidate, []), len(split_plan.splits))
        for candidate in [*study.candidates, study.baseline]
    )
    return StudyFits(
        task=study.problem.task,
        truth=study.problem.truth,
        metrics=study.metrics,
        scheme=split_plan.scheme,
        splits=split_plan.splits,
        candidates=fitted,
        baseline=baseline,
        test=split_plan.test,
        repeats=split_plan.splitter.evaluation.repeats,
        reference=study.evaluation.reference,
        upper_bound=study.evaluation.upper_bound,
        seed=study.problem.seed,
    )


def _fit(candidates: list[Candidate], study: Study, engine: Engine) -> dict[Candidate, list[Fit]]:
    """The fits of each candidate and of the baseline: one for each split, and then one for the test file."""
    split_plan = study.split_plan
    splits = [*split_plan.splits, *filter(None, [split_plan.test])]
    fits: dict[Candidate, list[Fit]] = {candidate: [] for candidate in [*candidates, study.baseline]}
    keep_model_of = None
    if len(study.candidates) == 1 and len(splits) <= MOST_SPLITS_FITTED_AHEAD and not study.evaluation.budget:
        refits = plan_refits(study, engine, candidates[0])
        engine.expect(refits.requests)
        keep_model_of = candidates[0], refits.final.split
    if study.is_raced:
        reference = [one for one in candidates if one.name == study.evaluation.reference]
        fits |= engine.race(
            candidates,
            split_plan.splits,
            protected=lambda so_far: {*reference, *useful_members(study, so_far)},
        )

    # What is left: all of it without a race, and otherwise the baseline and the finalists' test scores.
    pairs = [
        (candidate, split)
        for candidate, own in fits.items()
        if len(own) in (0, len(split_plan.splits))
        for split in splits[len(own) :]
    ]
    made = engine.fit_candidates(pairs, keep_model_of=keep_model_of)
    for (candidate, _), fit in zip(pairs, made, strict=True):
        fits[candidate].append(fit)
    return fits


def _candidate_fits(candidate: Candidate, fits: list[Fit], split_count: int) -> CandidateFits:
    return CandidateFits(
        name=candidate.name,
        fits=fits[:split_count],
        settings=candidate.config.settings,
        test=fits[split_count] if len(fits) > split_count else None,
        tuning=candidate.tuning,
        split_count=split_count,
    )


def refit_winner(study: Study, result: Result, engine: Engine) -> Winner | None:
    """Fit the best candidate on all the training rows, and make the fits that its views need.

    `evaluation.save` may put another in its place. There is no winner if every candidate failed, or
    if the run was interrupted.
    """
    if result.winner is None or engine.resources.interrupted:
        return None
    saved = to_save(result, study.evaluation.save)
    assert saved
    best = study.candidates[result.study_fits.candidates.index(saved.candidate)]
    refitted, strongest = refit_on_all_rows(study, result.study_fits, best, engine)
    model = with_probabilities(refitted.final.model, replace(result, winner=saved))
    if saved is not result.winner:
        # The views describe the saved model, as if it had been the only candidate.
        result = rank(replace(result.study_fits, candidates=[saved.candidate]))
    problem = refitted.blueprint.problem
    return Winner(
        problem=problem,
        evaluation=study.evaluation,
        result=result,
        engine=engine,
        blueprint=refitted.blueprint,
        model=model,
        error=refitted.final.error,
        curve=refitted.curve,
        ablations=refitted.ablations,
        iterations=refitted.iterations,
        dominance=find_dominance(study, result, strongest, engine),
        identifiers=tuple(name for name in study.diagnosis.identifiers if name in problem.left_out),
        explain=tuple(study.experiment.explain),
        split_models=refitted.split_models,
    )


def refit_on_all_rows(
    study: Study, study_fits: StudyFits, candidate: Candidate, engine: Engine
) -> tuple[Refitted, Candidate]:
    """A candidate's refits; and the candidate itself or, if it is an ensemble, its heaviest member."""
    fits = {one: own.fits for one, own in zip(study.candidates, study_fits.candidates, strict=True)}
    if candidate not in study.members:
        return refit_candidate(study, engine, candidate, fits[candidate]), candidate
    combination = Combination.of(candidate, study, fits)
    return refit_ensemble(combination, engine, candidate, fits[candidate]), combination.members[0]
