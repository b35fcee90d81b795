"""A Recipe to a plain, unfitted scikit-learn pipeline."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mlexp.config.candidate import Component, Recipe
from mlexp.core.fit import Split
from mlexp.core.problem import Problem
from mlexp.data.limits import too_large
from mlexp.errors import UserError, no_such
from mlexp.estimators.folds import INNER_FOLDS
from mlexp.estimators.groups import Group
from mlexp.estimators.matrices import Densify
from mlexp.estimators.measured import Piecewise
from mlexp.estimators.online import Clip
from mlexp.estimators.pretrained.hub import Pretrained
from mlexp.estimators.resampling import ResamplingPipeline
from mlexp.estimators.wrappers import WeightedPipeline
from mlexp.pipelines.automatic_features import Choice, Needs
from mlexp.pipelines.estimator_factory import Maker, signature
from mlexp.pipelines.feature_groups import Grouping
from mlexp.pipelines.model_options import MODEL_OPTIONS, ModelOptions
from mlexp.registry.entries import Call, Context, Model, Size, Step
from mlexp.registry.lookup import find_entry, is_import_path
from mlexp.registry.tasks.supervised import with_cost_decisions

SECONDS_TO_LOAD = 10
"""For a slow model, before it reads any row."""

type Steps = list[tuple[str, Any]]


@dataclass(frozen=True, order=True)
class RowsNeeded:
    """The fewest training rows that a part of a pipeline can be fitted on."""

    count: int = 1
    reason: str = ""

    def on_inner_folds(self) -> RowsNeeded:
        """What it needs where it is fitted on all but one of the inner folds."""
        count = math.ceil(self.count * INNER_FOLDS / (INNER_FOLDS - 1))
        return RowsNeeded(count, f"{self.reason}, which takes {count:,} rows with inner folds")


@dataclass(frozen=True, eq=False)
class Blueprint:
    """An unfitted pipeline, and what the engine must know to fit it."""

    problem: Problem
    recipe: Recipe
    pipeline: Pipeline
    entry: Model
    columns: list[str]
    """The columns that it reads."""
    width: int
    """Roughly how many values a row has, for the cost of a fit."""
    chosen: list[Choice]
    """The feature groups that `auto` chose."""
    plugins: dict[str, bytes]
    """The source of each file beside the config that it needs."""
    foreign: list[type]
    """Its classes from elsewhere than scikit-learn or mlexp."""
    features_use_target: bool = False
    pretrained: tuple[Pretrained, ...] = ()
    """Its parts that run a pretrained network."""
    slow_groups: tuple[Group, ...] = ()
    """The feature groups that are measured in pieces, wherever they are in the pipeline."""
    rows_needed: RowsNeeded = field(default_factory=RowsNeeded)

    def size(self, split: Split) -> Size:
        """What its cost on a split depends on."""
        rows = min(len(split.train), self.recipe.model.parameters.get("max_rows") or len(split.train))
        return Size(rows, self.width, len(self.problem.truth.names), len(split.held_out) + len(split.sample))

    def seconds(self, split: Split) -> float:
        """A rough cost of one fit."""
        return self.entry.estimated_seconds(self.size(split), self.recipe.model.parameters)

    def megabytes(self, split: Split) -> float:
        """The rough peak memory of one fit."""
        size = self.size(split)
        return self.entry.megabytes(size.rows, size.columns, size.classes)


def build(
    problem: Problem,
    recipe: Recipe,
    folder: Path,
    metric: str,
    skipped: tuple[str, ...] = (),
    coded: bool = True,
) -> Blueprint:
    """The recipe's Blueprint for this problem.

    `metric` is what a tuned threshold aims at, and the features go without the `skipped` columns. If not
    `coded`, the pipeline takes labels as they are spelled, and not the codes of classes.
    """
    if recipe.model == Component("baseline"):
        recipe = replace(recipe, model=problem.task.baseline)
    maker = Maker(folder, problem.seed)
    builder = _Builder(problem, recipe, maker, metric, skipped, coded)
    pipeline = builder.pipeline(recipe.model)
    entry = builder.entry_as_built(pipeline)
    if not coded and problem.truth.costs:
        labels = tuple(map(builder.label, range(len(problem.truth.names))))
        name, model = pipeline.steps[-1]
        pipeline.steps[-1] = name, with_cost_decisions(model, problem.truth, labels)
    groupings = builder.groupings
    groups = [group for grouping in groupings for _, group in grouping.groups]
    return Blueprint(
        problem=problem,
        recipe=recipe,
        pipeline=pipeline,
        entry=entry,
        columns=builder.columns_read(),
        width=max((grouping.width for grouping in groupings), default=1),
        chosen=groupings[0].chosen if len(groupings) == 1 else [],
        plugins=maker.plugins,
        foreign=maker.foreign,
        features_use_target=builder.features_use_target,
        pretrained=tuple(maker.pretrained),
        rows_needed=max(builder.rows_needed, default=RowsNeeded()),
        slow_groups=tuple(group for group in groups if isinstance(group.transformer, Piecewise)),
    )


@dataclass
class _Builder:
    """Builds one recipe, and notes what its parts, however deeply nested, ask of the engine."""

    problem: Problem
    recipe: Recipe
    maker: Maker
    metric: str
    skipped: tuple[str, ...]
    coded: bool
    groupings: list[Grouping] = field(default_factory=list)
    raw_columns: list[str] = field(default_factory=list)
    features_use_target: bool = False
    rows_needed: list[RowsNeeded] = field(default_factory=list)
    slow_models: list[Any] = field(default_factory=list)
    needs_fresh_worker: bool = False

    def pipeline(self, component: Component, nested: bool = False) -> Pipeline:
        entry, options = self.entry(component), self.options(component)
        if entry.combines and (nested or any(options.given(name) is not None for name in options.names)):
            message = f"{component.type} stands on its own in a grid, and takes only `members`."
            raise UserError(message, component.key)
        needs = self.needs_of(component)
        automatic = self.recipe.features is None
        context = Context(self.problem, component.key, automatic=automatic)
        steps: Steps = []
        if entry.reads == "rows" or (entry.reads == "columns" and self.columns_will_do()):
            context = replace(context, raw_rows=True)
        else:
            steps, context = self.preparation(needs, context)
        outside = len(self.rows_needed)
        model = self.model(component, context)
        may_add_rows = any(hasattr(step, "fit_resample") for _, step in steps)
        steps += options.sampling_steps()
        self.rows_needed[outside:] = [] if may_add_rows else _rows_needed(self.rows_needed[outside:], options)
        if not context.raw_rows and (entry.dense or self.inner(component).dense or _refuses_sparse(model)):
            steps += self.densify("dense", context)
        if not nested:
            model = self.problem.task.wrap(model, self.problem.truth)
        standardise = self.inner(component).scales_target and (automatic or self.problem.target_is_outsize)
        model = options.with_target_transform(model, standardise)
        pipeline = _chain([*steps, ("model", model)], nested)
        if options.given("calibrate") is not None:
            pipeline = _chain([("model", options.with_calibration(_chain(pipeline.steps, True)))], nested)
        if options.given("threshold") is not None:
            positive = self.label(self.problem.truth.positive or 0)
            wrapper = options.with_threshold(_chain(pipeline.steps, True), self.metric, positive, self.maker)
            pipeline = _chain([("model", wrapper)], nested)
        return pipeline

    def entry_as_built(self, pipeline: Pipeline) -> Model:
        """The model's entry, amended for its options and for the models inside it."""
        entry, options = self.entry(self.recipe.model), self.options(self.recipe.model)
        if options.given("calibrate") is not None or options.given("threshold") is not None:
            entry = replace(entry, shortcut=None, iterations=None, inner_splits=True)
        # A fixed threshold has no folds, a wrapper hides them, and those that the user gave stand.
        if entry.inner_splits and not hasattr(getattr(pipeline[-1], "cv", None), "split"):
            entry = replace(entry, inner_splits=False)
        if self.slow_models:
            per_row = sum(model.seconds_per_row(self.problem.dataset.rows()) for model in self.slow_models)
            entry = replace(entry, is_slow=True, seconds=lambda rows, _: SECONDS_TO_LOAD + rows * per_row)
        if self.needs_fresh_worker:
            entry = replace(entry, needs_fresh_worker=True)
        return entry

    def columns_read(self) -> list[str]:
        columns = [name for grouping in self.groupings for name in grouping.columns] + self.raw_columns
        # Even the baseline, which reads nothing, needs a column to count the rows by.
        return list(dict.fromkeys(columns)) or self.problem.dataset.inputs[:1]

    def columns_will_do(self) -> bool:
        """Whether a model that can read raw columns has no need of features."""
        given = self.recipe.features is not None or self.recipe.steps or self.problem.task.features
        return not given and not self.problem.wide

    def entry(self, component: Component) -> Model:
        entry, task = find_entry("model", component), self.problem.task
        if getattr(entry, task.role) is None:
            raise self.misfit(component)
        return entry

    def options(self, component: Component) -> ModelOptions:
        entry = self.entry(component)
        own = signature(self.maker.load(getattr(entry, self.problem.task.role), component.key))
        names = tuple(name for name in MODEL_OPTIONS if name not in own)
        return ModelOptions(self.problem, component, entry, names)

    def misfit(self, component: Component) -> UserError:
        return UserError(
            f"{component.type} cannot do {self.problem.task.family}, the task for this target. "
            "Choose another model, or set dataset.task.",
            component.key,
        )

    def inner(self, component: Component) -> Model:
        """The entry whose needs count: of a wrapper around a bare model, that model's."""
        entry = self.entry(component)
        wrapped = {**entry.defaults, **component.parameters}.get("estimator")
        return self.inner(wrapped) if entry.wraps == "models" and isinstance(wrapped, Component) else entry

    def needs_of(self, component: Component) -> Needs:
        outer, model = self.entry(component), self.inner(component)
        steps: list[Step] = [find_entry("steps", step) for step in self.recipe.steps]
        reshaped = any(step.output is not None for step in steps)
        one_target = not self.problem.truth.several_targets
        # Clusterings are scored on their own features, so they all get the same ones.
        is_clustering = not self.problem.task.supervised
        return Needs(
            scaling=model.needs_scaling or outer.needs_scaling or any(step.needs_scaling for step in steps),
            non_negative=any(step.non_negative for step in steps),
            dense=model.dense or outer.dense or any(step.dense for step in steps) or is_clustering,
            prefers_sparse=model.prefers_sparse and not any(step.dense for step in steps),
            prefers_counts=model.prefers_counts and not reshaped,
            native_categories=outer.native_categories and not steps and one_target,
            native_missing=outer.native_missing and not steps,
            prefers_text_scores=model.prefers_text_scores and not steps and not outer.uses_unlabelled,
            prefers_splines=model.prefers_splines and not steps,
            symbols=model.reads == "symbols",
            plain_words=model.reads == "columns" and not steps,
            unlabelled=outer.uses_unlabelled,
        )

    def preparation(self, needs: Needs, context: Context) -> tuple[Steps, Context]:
        """The features and steps, and the context of the model after them."""
        grouping = Grouping(self.problem, self.maker, needs, self.skipped)
        steps: Steps = [("features", grouping.build(self.recipe.features))]
        if self.problem.is_stream and context.automatic and needs.scaling:
            steps.append(("clip", Clip()))
        self.groupings.append(grouping)
        model_key = context.key
        context = replace(context, output=grouping.output, wide=bool(grouping.texts))
        context = replace(context, source=grouping.widest, count=grouping.count)
        supervised = grouping.supervised
        for component in self.recipe.steps:
            entry: Step = find_entry("steps", component)
            step = self.step(component, entry, replace(context, key=component.key))
            name = _unused(component.type.rpartition(".")[2].replace("__", "_"), steps)
            if entry.dense or _refuses_sparse(step):
                steps += self.densify(_unused("dense_input", steps), context)
            steps.append((name, step))
            count = context.count if entry.keeps_count else None
            context = replace(context, output=entry.output or context.output, count=count)
            supervised |= entry.supervised or _needs_target(step)
        self.features_use_target |= supervised
        if supervised and needs.unlabelled:
            message = (
                "this model also sees rows without a label, so its features and steps cannot use labels."
            )
            raise UserError(message, model_key)
        return steps, context

    def densify(self, name: str, context: Context) -> Steps:
        rows = len(self.problem.dataset.parts["train"])
        if context.count and (reason := too_large(rows, context.count())):
            remedy = "Use `target_encoding` or `max_categories`"
            if context.wide:
                remedy = "Start the steps with `svd` or `select_k_best`"
            message = f"{context.source} cannot be made dense: {reason}. {remedy}, or use a linear model."
            raise UserError(message, ("features",))
        return [(name, Densify(context.source))]

    def step(self, component: Component, entry: Step, context: Context) -> Any:
        if entry.supervised and not self.problem.task.supervised:
            raise UserError(
                f"{component.type} learns from the target, which clustering never sees.", context.key
            )
        call = Call(entry.transformer, {**entry.defaults, **component.parameters})
        call = entry.adapt(call, context) if entry.adapt else call
        step = self.maker.make(self.with_models(call, context, wraps="models"), context.key, entry.options)
        if not hasattr(step, "transform") and not hasattr(step, "fit_resample"):
            raise UserError(f"{component.type} has no `transform`, so it cannot be a step.", context.key)
        return step

    def model(self, component: Component, context: Context) -> Any:
        entry, role = self.entry(component), self.problem.task.role
        context = replace(context, key=component.key or context.key)
        call = Call(getattr(entry, role), {**entry.defaults, **component.parameters})
        call = call.without(*self.options(component).names)
        call = entry.adapt(call, context) if entry.adapt else call
        if entry.inner_splits:
            call = call.with_defaults(cv=self.problem.inner_folds())
        call = self.with_models(self.with_class_weights(call, context), context, entry.wraps or "models")
        model = self.maker.make(call, context.key, (*entry.options, *MODEL_OPTIONS))
        self.needs_fresh_worker |= entry.needs_fresh_worker
        if entry.fewest_rows:
            count = getattr(model, entry.fewest_rows)
            self.rows_needed.append(RowsNeeded(count, f"{entry.fewest_rows} is {count:,}"))
        if entry.is_slow:
            self.slow_models.append(model)
        if entry.check:
            entry.check(model, context)
        if is_import_path(component.type):
            unfitting = {"classifier": is_regressor, "regressor": is_classifier}.get(role)
            if not hasattr(model, "__sklearn_tags__"):
                raise UserError(f"{component.type} must derive from sklearn.base.BaseEstimator.", context.key)
            if unfitting and (unfitting(model) or not hasattr(model, "predict")):
                raise self.misfit(component)
        for value in map(call.parameters.get, entry.column_parameters):
            self.raw_columns += [value] if isinstance(value, str) else value or []
        return model

    def with_models(self, call: Call, context: Context, wraps: str) -> Call:
        """The call with the components among its parameters built."""

        def built(component: Component, whole: bool) -> Any:
            if whole:
                return self.pipeline(component, nested=True)
            if self.entry(component).reads == "rows":
                raise UserError(f"{component.type} reads raw rows, so it cannot go here.", component.key)
            for name in component.parameters.keys() & self.options(component).names:
                raise UserError("give this to the outer model.", (*component.key, name))
            return self.model(component, context)

        parameters = dict(call.parameters)
        for name, value in call.parameters.items():
            if isinstance(value, Component):
                parameters[name] = built(value, wraps == "pipelines" and name != "final_estimator")
            elif name == "estimators" and isinstance(value, list):
                members: Steps = []
                parameters[name] = members
                for member in value:
                    label = _unused(member.type.rpartition(".")[2], members)
                    members.append((label, built(member, wraps == "pipelines")))
        return Call(call.path, parameters)

    def with_class_weights(self, call: Call, context: Context) -> Call:
        weights, names = call.parameters.get("class_weight"), self.problem.truth.names
        if not isinstance(weights, dict):
            return call
        key = (*context.key, "class_weight")
        if self.problem.truth.several_targets:
            raise UserError("with several labels, this can only be `balanced`.", key)
        for name, weight in weights.items():
            if str(name) not in names:
                raise no_such("class", str(name), names, key)
            if not isinstance(weight, int | float) or not 0 <= weight < float("inf"):
                raise UserError(f"a weight is a number from 0 up, not {weight!r}.", (*key, str(name)))
        # Unless every class has a weight, scikit-learn refuses one for a class that a training set lacks.
        by_name = dict.fromkeys(names, 1) | {str(name): weight for name, weight in weights.items()}
        by_label = {self.label(code): by_name[name] for code, name in enumerate(names)}
        return Call(call.path, call.parameters | {"class_weight": by_label})

    def label(self, code: int) -> int | str:
        if self.coded:
            return code
        names = self.problem.truth.names
        return int(names[code]) if all(name.lstrip("+-").isdigit() for name in names) else names[code]


def _rows_needed(by_model: list[RowsNeeded], options: ModelOptions) -> list[RowsNeeded]:
    """What a model and those inside it need, once its options have divided the rows."""
    most, sampled = max(by_model, default=None), options.given("max_rows")
    if most and sampled and sampled < most.count:
        raise UserError(f"{most.reason}, so this leaves too few.", options.key("max_rows"))
    is_tuned = options.given("threshold") == "tuned"
    for has_inner_folds in (options.entry.inner_splits, options.given("calibrate"), is_tuned):
        if has_inner_folds:
            most = most.on_inner_folds() if most else RowsNeeded(2, "inner folds take 2 rows")
    return [most] if most else []


def _refuses_sparse(estimator: Any) -> bool:
    """Going by its tags. Our own estimators have entries that say."""
    ours = type(estimator).__module__.startswith("mlexp.")
    return not ours and not (hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse)


def _needs_target(step: Any) -> bool:
    """Going by its tags, for a step that learns from the target under some parameters only."""
    return hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required


def _unused(name: str, steps: Steps) -> str:
    """The name, with a number if the pipeline has it already."""
    taken = {"features", "model", "dense", *signature(Pipeline), *dict(steps)}
    unused, number = name, 1
    while unused in taken:
        number += 1
        unused = f"{name}_{number}"
    return unused


def _chain(steps: Steps, nested: bool) -> Pipeline:
    if any(hasattr(step, "fit_resample") for _, step in steps):
        return ResamplingPipeline(steps)
    return WeightedPipeline(steps) if nested else Pipeline(steps)
