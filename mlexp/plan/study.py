"""A Study is one data set with its candidates and splits, all checked before the first fit."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mlexp.config.candidate import CandidateConfig, Recipe
from mlexp.config.experiment import Experiment
from mlexp.config.imports import plugin_sources
from mlexp.config.schema import Evaluation
from mlexp.core.problem import Problem
from mlexp.data.names import find_column
from mlexp.engine.fingerprints import digest
from mlexp.engine.planning import identity
from mlexp.errors import UserError, no_such
from mlexp.pipelines.build import build
from mlexp.pipelines.candidate import Candidate
from mlexp.plan.checks import ablations, check_candidates
from mlexp.plan.costs import calibrated_for_costs, with_cost_first
from mlexp.plan.defaults import DefaultModels, Defaults, default_grid, fewer_splits, first_default_model
from mlexp.plan.diagnose import Diagnosis
from mlexp.plan.ensembles import members_by_ensemble
from mlexp.plan.notes import notes_on_plan
from mlexp.plan.problem import load_problem, task_note
from mlexp.plan.splits import SplitPlan, SplitPlanner, all_splits
from mlexp.registry.lookup import tunable
from mlexp.registry.metrics import Metric, check_metric, get_metric


@dataclass(frozen=True)
class Study:
    """All that a command needs to fit and score one data set."""

    name: str
    """The data set's name."""
    experiment: Experiment
    evaluation: Evaluation
    problem: Problem
    metrics: list[Metric]
    split_plan: SplitPlan
    candidates: list[Candidate]
    baseline: Candidate
    diagnosis: Diagnosis
    notes: list[str]
    skipped: frozenset[Candidate] = frozenset()
    """The candidates that `evaluation.reached` leaves out."""
    has_default_models: bool = False
    members: dict[Candidate, list[Candidate]] = field(default_factory=dict)
    """The ensembles among the candidates, each with the candidates that it may combine."""

    @property
    def candidates_to_fit(self) -> list[Candidate]:
        """Those that the engine fits: all but the ensembles and the skipped."""
        return [one for one in self.candidates if one not in self.skipped and one not in self.members]

    @property
    def is_raced(self) -> bool:
        """Whether candidates may be dropped before the last split."""
        return bool(self.evaluation.race) and self.split_plan.can_race

    @property
    def estimated_seconds(self) -> float:
        """A rough cost of all the fits, on one core and with no work shared."""
        splits, tuning_folds = self.split_plan.splits, self.evaluation.tuning.folds
        return sum(one.seconds(splits, tuning_folds) for one in self.candidates_to_fit)

    def in_order_of_promise(self, candidates: list[Candidate]) -> list[Candidate]:
        """For a budget. The default models are listed in that order; of a user's, the cheapest go first."""
        if self.has_default_models:
            return candidates
        splits, tuning_folds = self.split_plan.splits, self.evaluation.tuning.folds
        # A budget may end partway through a grid, so its candidates are taken from all over it.
        order = np.random.default_rng(self.problem.seed).permutation(len(candidates))
        shuffled = [candidates[position] for position in order]
        # Nothing is known of the cost of a class from elsewhere, so it goes last.
        return sorted(
            shuffled, key=lambda one: (bool(one.blueprints[0].foreign), one.seconds(splits, tuning_folds))
        )

    @property
    def files(self) -> list[dict[str, str]]:
        """The data files that were read, with their hashes."""
        problems = {blueprint.problem: None for one in self.candidates for blueprint in one.blueprints}
        return [file for problem in problems for file in problem.dataset.files]

    @property
    def plugins(self) -> dict[str, bytes]:
        """The source of the files beside the config that the run needs."""
        sources = [blueprint.plugins for candidate in self.candidates for blueprint in candidate.blueprints]
        sources += [
            plugin_sources(metric.name, self.experiment.folder)
            for metric in self.metrics
            if "." in metric.name
        ]
        return {file: source for files in sources for file, source in files.items()}

    def build(self, config: CandidateConfig, problem: Problem, skipped: tuple[str, ...] = ()) -> Candidate:
        """A further candidate, whose features go without the `skipped` columns."""
        return _build(config, problem, self.experiment, self.metrics[0], skipped)

    def plain_pipeline(self) -> Any:
        """The only candidate as an unfitted scikit-learn pipeline that takes the user's own labels."""
        first, *others = self.candidates[0].blueprints
        with self.experiment.located():
            if others:
                message = "a config with `tune` has many pipelines. Give each parameter one value."
                raise UserError(message, ("model",))
            folder, metric = self.experiment.folder, self.metrics[0].name
            return build(first.problem, first.recipe, folder, metric, coded=False).pipeline

    def ablated(self, candidate: Candidate) -> dict[tuple[str, ...], Candidate]:
        """The candidate without each of its feature groups or, under automatic features, its columns."""
        first, variants = candidate.blueprints[0], {}
        for left_out in ablations(candidate, self.evaluation):
            if first.recipe.features is None:
                variants[left_out] = self.build(candidate.config, first.problem, left_out)
                continue
            recipes = [_without(recipe, left_out) for recipe in candidate.config.recipes]
            variants[left_out] = self.build(replace(candidate.config, recipes=recipes), first.problem)
        return variants


def plan(
    experiment: Experiment,
    name: str,
    splits: SplitPlanner = all_splits,
    default_models: DefaultModels = default_grid,
    may_use_fewer_splits: bool = False,
) -> Study:
    """Read the data set `name`, choose its splits, build its candidates, and check them all."""
    with experiment.located():
        problem, diagnosis = load_problem(experiment.datasets()[name], experiment, _recipes(experiment, name))
        metrics = _metrics(experiment, problem)
        notes = [*problem.dataset.notes, task_note(problem), *diagnosis.notes]

        has_default_models = not experiment.has_model
        if has_default_models and may_use_fewer_splits:
            keys, reasons = fewer_splits(problem, experiment.evaluation)
            experiment = experiment.with_evaluation(**keys)
            notes += reasons
        split_plan = splits(problem, with_columns_found(experiment.evaluation, problem))
        notes += split_plan.notes
        if has_default_models:
            defaults = default_models(problem, split_plan.splits, experiment.evaluation.budget)
            experiment, split_plan = _with_defaults(experiment, split_plan, defaults)
            notes += defaults.notes

        evaluation = with_columns_found(experiment.evaluation, problem)
        candidates = _build_candidates(experiment, name, problem, metrics[0])
        members = members_by_ensemble(candidates, split_plan.splits[0])
        check_candidates(candidates, split_plan, evaluation)
        return Study(
            name=name,
            experiment=experiment,
            evaluation=evaluation,
            problem=problem,
            metrics=metrics,
            split_plan=split_plan,
            candidates=candidates,
            baseline=_baseline(experiment, candidates[0], problem, metrics[0]),
            diagnosis=diagnosis,
            notes=[*notes, *notes_on_plan(candidates, split_plan, evaluation, experiment.tune)],
            skipped=_not_reached(candidates, evaluation),
            has_default_models=has_default_models,
            members=members,
        )


def _recipes(experiment: Experiment, name: str) -> list[Recipe]:
    return [recipe for config in experiment.candidates(tunable)[name] for recipe in config.recipes]


def _with_defaults(
    experiment: Experiment, split_plan: SplitPlan, defaults: Defaults
) -> tuple[Experiment, SplitPlan]:
    """With the default models, which are raced unless the config says whether to."""
    experiment = experiment.with_model(defaults.model)
    if defaults.prefers_ensemble and "save" not in experiment.evaluation.model_fields_set:
        experiment = experiment.with_evaluation(save="ensemble")
    is_worth_racing = defaults.race or experiment.tune
    if experiment.evaluation.race is None and split_plan.can_race and is_worth_racing:
        return experiment.with_evaluation(race=True), split_plan.with_racing()
    return experiment, split_plan


def plan_one_model(experiment: Experiment, splits: SplitPlanner = all_splits) -> Study:
    """The study of a config that must have a single candidate."""
    by_dataset = experiment.candidates(tunable)
    count = sum(map(len, by_dataset.values()))
    if count > 1:
        raise UserError(
            f"this command takes one model, and this grid has {count} candidates. Use `mlexp compare`."
        )
    (name,) = by_dataset
    study = plan(experiment, name, splits, first_default_model)
    check_reference(study)
    return study


def check_reference(study: Study) -> None:
    """Refuse an `evaluation.reference` that names no candidate."""
    names = [candidate.name for candidate in [*study.candidates, study.baseline]]
    if study.evaluation.reference not in (None, *names):
        with study.experiment.located():
            raise no_such("candidate", study.evaluation.reference, names, ("evaluation", "reference"))


def _not_reached(candidates: list[Candidate], evaluation: Evaluation) -> frozenset[Candidate]:
    if not evaluation.reached:
        return frozenset()
    names = [candidate.name for candidate in candidates]
    for name in evaluation.reached:
        if name not in names:
            raise no_such("candidate", name, names, ("evaluation", "reached"))
    return frozenset(candidate for candidate in candidates if candidate.name not in evaluation.reached)


def _build_candidates(experiment: Experiment, name: str, problem: Problem, metric: Metric) -> list[Candidate]:
    """A grid over reading options gives each of its choices a Problem of its own."""
    problems = {id(experiment.datasets()[name]): problem}
    recipes = _recipes(experiment, name)
    candidates = []
    for config in experiment.candidates(tunable)[name]:
        if id(config.dataset) not in problems:
            problems[id(config.dataset)] = _paired_problem(config, experiment, recipes, problem)
        candidates.append(_build(config, problems[id(config.dataset)], experiment, metric))
    return candidates


def _build(
    config: CandidateConfig,
    problem: Problem,
    experiment: Experiment,
    metric: Metric,
    skipped: tuple[str, ...] = (),
) -> Candidate:
    blueprints = []
    for recipe in config.recipes:
        blueprint = build(problem, recipe, experiment.folder, metric.name, skipped)
        if calibrated := calibrated_for_costs(blueprint, experiment.evaluation):
            blueprint = build(problem, calibrated, experiment.folder, metric.name, skipped)
        blueprints.append(blueprint)
    if len(blueprints) > 1:
        distinct = {identity(blueprint).whole: blueprint for blueprint in reversed(blueprints)}
        blueprints = [blueprint for blueprint in blueprints if blueprint in distinct.values()]
    return Candidate(config, blueprints)


def _baseline(experiment: Experiment, first: Candidate, problem: Problem, metric: Metric) -> Candidate:
    recipe = Recipe(problem.task.baseline)
    if not problem.task.supervised:
        # A clustering is scored on its own features, so its baseline needs the same.
        recipe = replace(first.blueprints[0].recipe, model=problem.task.baseline)
    config = CandidateConfig("baseline", first.config.dataset, [recipe], {"model": "baseline"})
    return _build(config, problem, experiment, metric)


def _metrics(experiment: Experiment, problem: Problem) -> list[Metric]:
    training_truth = problem.truth[problem.dataset.parts["train"]]
    wanted = experiment.evaluation.metrics or problem.task.metrics(training_truth)
    names = dict.fromkeys(with_cost_first(wanted, problem.truth))
    metrics = [get_metric(name, experiment.folder) for name in names]
    for metric in metrics:
        check_metric(metric, problem.task, problem.truth)
    return metrics


def _paired_problem(
    config: CandidateConfig, experiment: Experiment, recipes: list[Recipe], first: Problem
) -> Problem:
    problem, _ = load_problem(config.dataset, experiment, recipes)
    if digest(problem.truth.values) != digest(first.truth.values):
        raise UserError(
            "the choices of this grid give different targets, so they cannot be paired.", ("dataset",)
        )
    return problem


def with_columns_found(evaluation: Evaluation, problem: Problem) -> Evaluation:
    """With its column names as the data spells them."""
    columns = problem.dataset.types
    slices = [find_column(name, columns, ("evaluation", "slices")) for name in evaluation.slices]
    if unfit := [name for name in slices if columns[name] in ("vector", "image", "sound")]:
        message = f"{unfit[0]!r} holds {columns[unfit[0]]}s, which cannot be sliced. Choose another column."
        raise UserError(message, ("evaluation", "slices"))
    fold_column = evaluation.fold_column
    if fold_column:
        fold_column = find_column(fold_column, columns, ("evaluation", "fold_column"))
    return evaluation.model_copy(update={"slices": slices, "fold_column": fold_column})


def _without(recipe: Recipe, groups: Iterable[str]) -> Recipe:
    return replace(recipe, features={k: v for k, v in (recipe.features or {}).items() if k not in groups})
