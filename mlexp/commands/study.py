"""A Study is one data set with its candidates and splits, all checked before the first fit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

from mlexp.commands import remarks
from mlexp.commands.posing import pose, task_note
from mlexp.commands.scheming import Design, design
from mlexp.config.candidate import Candidate, Recipe
from mlexp.config.experiment import Experiment
from mlexp.config.schema import DatasetConfig, Evaluation
from mlexp.data.names import find_column
from mlexp.engine.fingerprints import digest, of_split
from mlexp.engine.planning import identity
from mlexp.engine.tuning import Entrant
from mlexp.errors import UserError, no_such
from mlexp.registry.build import build
from mlexp.registry.imports import plugin_sources
from mlexp.registry.lookup import tunable
from mlexp.registry.metrics import Metric, check_metric, get_metric
from mlexp.registry.problem import Problem
from mlexp.stats.diagnose import Diagnosis

SLOWEST_DEFAULT_FIT = 15
"""Seconds, as estimated. Without a config, `compare` skips slower models."""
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
    recipes = [recipe for candidate in candidates or [] for recipe in candidate.recipes]
    problem, diagnosis = pose(config, experiment, recipes or _recipes_without_model(experiment, name))
    metrics = [
        get_metric(one, experiment.folder)
        for one in experiment.evaluation.metrics or problem.task.metrics(problem.truth)
    ]
    for metric in metrics:
        check_metric(metric, problem.task, problem.truth)
    evaluation = _with_columns_found(experiment.evaluation, problem)
    chosen = design(verb, problem, evaluation, diagnosis.twins)
    notes = [*problem.dataset.notes, task_note(problem), *diagnosis.notes]

    problems: list[tuple[DatasetConfig, Problem]] = [(config, problem)]
    entrants = []
    for candidate in candidates or _default_candidates(verb, experiment, name, problem):
        own = next((posed for known, posed in problems if _same(known, candidate.dataset)), None)
        if own is None:
            own = _posed_alike(candidate, experiment, recipes, problem)
            problems.append((candidate.dataset, own))
        entrants.append(_entrant(candidate, own, experiment, metrics[0]))
    if candidates is None:
        entrants = _affordable(entrants, len(chosen.splits[0].train), notes)
    baseline = Candidate("baseline", config, [_baseline_recipe(entrants[0])], {"model": "baseline"})
    for entrant in entrants:
        _check(entrant, chosen, evaluation)
    notes += [*remarks.on_entrants(entrants, evaluation), *chosen.notes]
    return Study(
        experiment, evaluation, problem, list(dict.fromkeys(metrics)), chosen, entrants,
        _entrant(baseline, problem, experiment, metrics[0]), diagnosis, notes,
    )  # fmt: skip


def combined(studies: list[Study]) -> Study:
    """The studies of several configs on one data set, as one. Candidates are named after their configs."""
    first = studies[0]
    if len(studies) == 1:
        return first
    names = [entrant.candidate.name for study in studies for entrant in study.entrants]
    entrants: dict[str, Entrant] = {}
    for study in studies:
        for entrant in study.entrants:
            name = entrant.candidate.name
            name = name if names.count(name) == 1 else f"{study.experiment.name}: {name}"
            while name in entrants:
                name += "'"
            entrants[name] = replace(entrant, candidate=replace(entrant.candidate, name=name))
    notes = list(dict.fromkeys(note for study in studies for note in study.notes))
    return replace(first, entrants=list(entrants.values()), notes=notes)


def pairing_key(study: Study) -> str:
    """Equal for studies whose predictions can be paired: the same files, targets and splits."""
    files = [file["sha256"] for file in study.problem.dataset.files if file["part"] == "train"][:1]
    return digest(files, study.problem.truth.values, *map(of_split, study.design.splits))


def check_reference(study: Study) -> None:
    names = [entrant.candidate.name for entrant in [*study.entrants, study.baseline]]
    if study.evaluation.reference not in (None, *names):
        raise no_such("candidate", study.evaluation.reference, names, ("evaluation", "reference"))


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


def _recipes_without_model(experiment: Experiment, name: str) -> list[Recipe]:
    candidates = experiment.with_model("baseline").candidates(tunable)[name]
    return [recipe for candidate in candidates for recipe in candidate.recipes]


def _default_candidates(verb: str, experiment: Experiment, name: str, problem: Problem) -> list[Candidate]:
    models = problem.task.models(problem)
    return experiment.with_model({"grid": models} if verb == "compare" else models[0]).candidates(tunable)[
        name
    ]


def _affordable(entrants: list[Entrant], rows: int, notes: list[str]) -> list[Entrant]:
    costs = [entrant.blueprints[0].seconds(rows) for entrant in entrants]
    limit = max(SLOWEST_DEFAULT_FIT, sorted(costs)[min(2, len(costs) - 1)])
    if slow := [
        entrant.candidate.name for entrant, cost in zip(entrants, costs, strict=True) if cost > limit
    ]:
        notes.append(f"Skipped as too slow for {rows:,} rows: {', '.join(slow)}. Use --model to run them.")
    return [entrant for entrant, cost in zip(entrants, costs, strict=True) if cost <= limit]


def _same(one: DatasetConfig, other: DatasetConfig) -> bool:
    """Among the readings of one data set. Its paths are the same, and may be frames, which do not compare."""
    return one is other or repr(one) == repr(other)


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


def _check(entrant: Entrant, chosen: Design, evaluation: Evaluation) -> None:
    first = entrant.blueprints[0]
    if len(entrant.blueprints) > 1 and chosen.scheme == "all":
        raise UserError(
            "clustering holds no rows out to tune on. Use `grid` in place of `tune`.", first.recipe.model.key
        )
    if not hasattr(first.pipeline, "predict") and chosen.scheme != "all":
        message = f"{first.recipe.model.type} cannot assign new rows, so it needs `scheme: all`."
        raise UserError(message, ("evaluation", "scheme"))
    ablations(entrant, evaluation)


def _without(recipe: Recipe, groups: Iterable[str]) -> Recipe:
    return replace(recipe, features={k: v for k, v in (recipe.features or {}).items() if k not in groups})
