"""A Study is one data set with its candidates and splits, all checked before the first fit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

from mlexp.commands import remarks
from mlexp.commands.checks import check_entrant, check_rows
from mlexp.commands.posing import pose, task_note
from mlexp.commands.scheming import Design, design
from mlexp.config.candidate import Candidate, Recipe
from mlexp.config.experiment import Experiment
from mlexp.config.schema import Evaluation
from mlexp.data.names import find_column
from mlexp.engine.fingerprints import digest
from mlexp.engine.planning import identity
from mlexp.engine.tuning import Entrant
from mlexp.errors import UserError
from mlexp.registry.build import build
from mlexp.registry.defaults import default_models
from mlexp.registry.imports import plugin_sources
from mlexp.registry.lookup import tunable
from mlexp.registry.metrics import Metric, check_metric, get_metric
from mlexp.registry.problem import Problem
from mlexp.stats.diagnose import Diagnosis

MOST_ABLATIONS = 500


@dataclass(frozen=True)
class Study:
    experiment: Experiment
    evaluation: Evaluation
    problem: Problem
    metrics: list[Metric]
    design: Design
    entrants: list[Entrant]
    baseline: Entrant
    diagnosis: Diagnosis
    notes: list[str]

    @property
    def plugins(self) -> dict[str, bytes]:
        """The source of the files beside the config that the run needs."""
        sources = [blueprint.plugins for entrant in self.entrants for blueprint in entrant.blueprints]
        sources += [
            plugin_sources(metric.name, self.experiment.folder)
            for metric in self.metrics
            if "." in metric.name
        ]
        return {file: source for files in sources for file, source in files.items()}

    def entrant(self, candidate: Candidate, problem: Problem, skipped: tuple[str, ...] = ()) -> Entrant:
        return _entrant(candidate, problem, self.experiment, self.metrics[0], skipped)

    def ablated(self, entrant: Entrant) -> dict[tuple[str, ...], Entrant]:
        """The entrant without each of its feature groups or, under automatic features, its columns."""
        first, variants = entrant.blueprints[0], {}
        for left_out in ablations(entrant, self.evaluation):
            if first.recipe.features is None:
                variants[left_out] = self.entrant(entrant.candidate, first.problem, left_out)
                continue
            recipes = [_without(recipe, left_out) for recipe in entrant.candidate.recipes]
            variants[left_out] = self.entrant(replace(entrant.candidate, recipes=recipes), first.problem)
        return variants


def ablations(entrant: Entrant, evaluation: Evaluation) -> list[tuple[str, ...]]:
    first = entrant.blueprints[0]
    parts = list(first.recipe.features or [name for name in first.columns if name in first.problem.columns])
    sizes = range(1, min(int(evaluation.ablation), len(parts) - 1) + 1)
    if sum(comb(len(parts), size) for size in sizes) > MOST_ABLATIONS:
        message = f"this takes over {MOST_ABLATIONS} refits of each split. Name fewer feature groups."
        raise UserError(message, ("evaluation", "ablation"))
    return [left_out for size in sizes for left_out in combinations(parts, size)]


def plan(verb: str, experiment: Experiment, name: str, candidates: list[Candidate] | None) -> Study:
    """Without `candidates`, the task's default models are taken."""
    config = experiment.datasets()[name]
    described = candidates or experiment.with_model("baseline").candidates(tunable)[name]
    recipes = [recipe for candidate in described for recipe in candidate.recipes]
    problem, diagnosis = pose(config, experiment, recipes)
    metrics = _metrics(experiment, problem)
    evaluation = _with_columns_found(experiment.evaluation, problem)
    chosen = design(verb, problem, evaluation, diagnosis.twins)
    notes = [*problem.dataset.notes, task_note(problem), *diagnosis.notes, *chosen.notes]
    if candidates is None:
        models = default_models(verb, problem, len(chosen.splits[0].train), notes.append)
        experiment = experiment.with_model(models)
        config, candidates = experiment.datasets()[name], experiment.candidates(tunable)[name]

    problems = {id(config): problem}
    for candidate in candidates:
        if id(candidate.dataset) not in problems:
            problems[id(candidate.dataset)] = _posed_alike(candidate, experiment, recipes, problem)
    entrants = [_entrant(one, problems[id(one.dataset)], experiment, metrics[0]) for one in candidates]
    for entrant in entrants:
        check_entrant(entrant, chosen)
        ablations(entrant, evaluation)  # refuses too many
    check_rows(entrants, chosen)
    notes += remarks.on_entrants(entrants, evaluation)
    plain = Candidate("baseline", config, [_baseline_recipe(entrants[0])], {"model": "baseline"})
    baseline = _entrant(plain, problem, experiment, metrics[0])
    return Study(experiment, evaluation, problem, metrics, chosen, entrants, baseline, diagnosis, notes)


def _entrant(
    candidate: Candidate,
    problem: Problem,
    experiment: Experiment,
    metric: Metric,
    skipped: tuple[str, ...] = (),
) -> Entrant:
    blueprints = [
        build(problem, recipe, experiment.folder, metric.name, skipped) for recipe in candidate.recipes
    ]
    if len(blueprints) > 1:
        distinct = {identity(blueprint).whole: blueprint for blueprint in reversed(blueprints)}
        blueprints = [blueprint for blueprint in blueprints if blueprint in distinct.values()]
    return Entrant(candidate, blueprints)


def _baseline_recipe(first: Entrant) -> Recipe:
    """A clustering is scored on its own features, so its baseline needs the same."""
    task, recipe = first.blueprints[0].problem.task, first.blueprints[0].recipe
    return Recipe(task.baseline) if task.supervised else replace(recipe, model=task.baseline)


def _metrics(experiment: Experiment, problem: Problem) -> list[Metric]:
    names = dict.fromkeys(experiment.evaluation.metrics or problem.task.metrics(problem.truth))
    metrics = [get_metric(name, experiment.folder) for name in names]
    for metric in metrics:
        check_metric(metric, problem.task, problem.truth)
    return metrics


def _posed_alike(
    candidate: Candidate, experiment: Experiment, recipes: list[Recipe], first: Problem
) -> Problem:
    problem, _ = pose(candidate.dataset, experiment, recipes)
    if digest(problem.truth.values) != digest(first.truth.values):
        raise UserError(
            "the choices of this grid give different targets, so they cannot be paired.", ("dataset",)
        )
    return problem


def _with_columns_found(evaluation: Evaluation, problem: Problem) -> Evaluation:
    columns = problem.dataset.types
    slices = [find_column(name, columns, ("evaluation", "slices")) for name in evaluation.slices]
    fold = evaluation.fold_column and find_column(
        evaluation.fold_column, columns, ("evaluation", "fold_column")
    )
    return evaluation.model_copy(update={"slices": slices, "fold_column": fold})


def _without(recipe: Recipe, groups: Iterable[str]) -> Recipe:
    return replace(recipe, features={k: v for k, v in (recipe.features or {}).items() if k not in groups})
