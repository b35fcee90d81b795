"""Notes on what was chosen for each candidate."""

from collections.abc import Iterator

from mlexp.config.names import shown
from mlexp.config.schema import Evaluation
from mlexp.errors import listed
from mlexp.estimators.wrappers import takes_weights
from mlexp.pipelines.automatic_features import Choice
from mlexp.pipelines.candidate import Candidate
from mlexp.plan.costs import notes_on_costs
from mlexp.plan.networks import notes_on_networks
from mlexp.plan.splits import SplitPlan


def notes_on_plan(
    candidates: list[Candidate], split_plan: SplitPlan, evaluation: Evaluation, tune: bool
) -> Iterator[str]:
    """What the user is told about the candidates before the first fit."""
    yield from _notes_on_candidates(candidates, evaluation)
    yield from notes_on_costs(candidates, candidates[0].blueprints[0].problem.truth)
    yield from notes_on_networks(candidates, split_plan.splits)
    yield from _notes_on_racing(candidates, evaluation, split_plan)
    if tune:
        yield from _notes_on_untuned(candidates)


def _notes_on_candidates(candidates: list[Candidate], evaluation: Evaluation) -> Iterator[str]:
    firsts = [candidate.blueprints[0] for candidate in candidates]
    models_by_features: dict[str, dict[str, None]] = {}
    for blueprint in firsts:
        if blueprint.chosen:
            models_by_features.setdefault(_in_words(blueprint.chosen), {})[blueprint.recipe.model.type] = None
    for features, models in models_by_features.items():
        yield f"Features for {listed(map(shown, models))}: {features}."
    if firsts[0].problem.dataset.weight:
        unweighted = {one.recipe.model.type: None for one in firsts if not takes_weights(one.pipeline[-1])}
        if unweighted:
            yield f"Row weights count in every score, but cannot be used in fitting {listed(unweighted)}."
    scaled = {
        one.recipe.model.type: None
        for one in firsts
        if one.entry.scales_target and one.recipe.features is not None and one.problem.target_is_outsize
        if "target_transform" not in one.recipe.model.parameters
    }
    if scaled:
        yield f"The target is far from unit size, so it is standardised for {listed(scaled)}."
    if evaluation.ablation and all(len(one.recipe.features or one.columns) < 2 for one in firsts):
        yield "There is no ablation, which takes two feature groups or more."


def _notes_on_untuned(candidates: list[Candidate]) -> Iterator[str]:
    """Under `--tune`, names the models for which there was nothing to try."""
    untuned = {one.blueprints[0].recipe.model.type: None for one in candidates if not one.tuning}
    if untuned:
        yield (
            f"Not tuned, as `--tune` has no values to try: {listed(untuned)}. "
            "To tune a parameter, list its values: NAME: {tune: [1, 10]}."
        )


def _notes_on_racing(
    candidates: list[Candidate], evaluation: Evaluation, split_plan: SplitPlan
) -> Iterator[str]:
    """What `race` will do here."""
    if not evaluation.race or len(candidates) == 1:
        return
    if split_plan.can_race:
        yield "Racing: a candidate that cannot win is dropped early. evaluation.race=false fits them all."
    else:
        yield "The candidates are not raced, as that takes several shuffled splits of many rows."


def _in_words(choices: list[Choice]) -> str:
    by_treatment: dict[str, list[str]] = {}
    for choice in choices:
        by_treatment.setdefault(choice.how, []).extend(choice.columns)
    return "; ".join(
        f"{listed(columns) if len(columns) <= 3 else f'{len(columns):,} columns'} {how}"
        for how, columns in by_treatment.items()
    )
