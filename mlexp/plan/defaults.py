"""What a run does when the config names no model: which models, on how many rows, and on how many folds.

It goes by the size of the data and the entries' estimates, and never by the machine, so that it decides
alike everywhere.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from mlexp.config.schema import Evaluation
from mlexp.core.fit import Split
from mlexp.core.problem import Problem
from mlexp.engine.splitter import is_set
from mlexp.errors import listed
from mlexp.pipelines.automatic_features import MOST_DENSE_LEVELS, TYPICAL_TERMS_IN_A_TEXT
from mlexp.plan.online import default_models
from mlexp.plan.splits import choose_scheme
from mlexp.registry.entries import Model, Size
from mlexp.registry.models import MODELS
from mlexp.registry.portfolio import Members, is_tiny, portfolio, single_model, variations
from mlexp.registry.schemes import SCHEMES

FOLDS_FROM_ROWS = {50_000: 3, 2_000: 5}
ROWS_FOR_ONE_HOLD_OUT = 200_000
MOST_HELD_OUT_ROWS = 100_000

MOST_MEGABYTES = 1200
SAMPLE_SIZES = [first * 10**power for power in range(6, 2, -1) for first in (5, 2, 1)]
FEWEST_SAMPLED_ROWS_IN_A_CLASS = 10
FEWEST_MODELS = 3
"""So many of the quickest get all the rows, however long that takes."""
LEADING_MEMBERS = 2
"""The portfolio's first members are the likeliest to win, so they are allowed more."""
MOST_FURTHER_MEMBERS = 24
WORK_PER_SECOND_OF_BUDGET = 4
"""In estimated seconds: a few cores, and a race that drops some."""
SECONDS_WORTH_A_RACE = 12
"""Below this much work in all, on one core, racing would save only a moment."""


@dataclass(frozen=True)
class Allowance:
    """Seconds on one core. A model that needs more for all the rows is given a sample of them."""

    for_all_rows: float
    for_a_sample: float

    def times(self, factor: int) -> Allowance:
        """So many times this one, but no more than a model that may win gets."""
        return Allowance(
            min(self.for_all_rows * factor, ALLOWANCE.for_all_rows),
            min(self.for_a_sample * factor, ALLOWANCE.for_a_sample),
        )


ALLOWANCE = Allowance(for_all_rows=40, for_a_sample=8)
ALLOWANCE_FOR_LEADERS = Allowance(for_all_rows=120, for_a_sample=40)
"""For all the splits together."""
ALLOWANCE_FOR_COMPARISON = Allowance(for_all_rows=3, for_a_sample=1.5)
"""For each split, of a textbook model beside a portfolio."""


@dataclass(frozen=True)
class Defaults:
    """What is written into the config, with a note on each choice."""

    model: Any
    race: bool = False
    notes: tuple[str, ...] = ()
    prefers_ensemble: bool = False


type DefaultModels = Callable[[Problem, Sequence[Split], float | None], Defaults]
"""It is given the budget too, if there is one."""


def fewer_splits(problem: Problem, evaluation: Evaluation) -> tuple[dict[str, Any], list[str]]:
    """The keys of `evaluation` that make fewer than ten splits of a large table, and a note on why."""
    scheme = SCHEMES[choose_scheme(problem.dataset, problem.task, evaluation)]
    if "folds" not in scheme.keys or any(is_set(evaluation, key) for key in scheme.keys):
        return {}, []
    rows = problem.dataset.parts["train"]
    rows = rows[problem.truth.known[rows]]
    # A score is only as sure as its groups are many.
    units = len(rows) if problem.truth.units is None else len(set(problem.truth.units[rows].tolist()))
    if units >= ROWS_FOR_ONE_HOLD_OUT and not evaluation.scheme and scheme.shuffles:
        test_size = round(min(0.2, MOST_HELD_OUT_ROWS / len(rows)), 4)
        note = f"With {len(rows):,} rows, one hold-out is enough. Set evaluation.folds for more splits."
        keys: dict[str, Any] = {"scheme": "holdout", "test_size": test_size}
        if "learning_curve" in evaluation.model_fields_set:
            return keys, [note]
        curve = "The learning curve is left out to save time. Set evaluation.learning_curve=true for it."
        return keys | {"learning_curve": False}, [note, curve]
    for fewest_rows, folds in FOLDS_FROM_ROWS.items():
        if units >= fewest_rows:
            note = f"With {len(rows):,} rows, {folds} folds are enough. Set evaluation.folds for more."
            return {"folds": folds}, [note]
    return {}, []


def first_default_model(problem: Problem, splits: Sequence[Split], budget: float | None = None) -> Defaults:
    """For the commands that take one model."""
    if not _has_portfolio(problem, splits):
        return Defaults(default_models(problem, splits)[0])
    choices = {name: {"type": name} for name in single_model(problem)}
    available, notes = _available(choices)
    return Defaults(next(iter(available)), notes=tuple(notes))


def default_grid(problem: Problem, splits: Sequence[Split], budget: float | None = None) -> Defaults:
    """The task's portfolio and textbook models, and the portfolio's ensemble. A budget adds more members.

    A model that is too slow or too large gets a sample of the rows, or is left out.
    """
    split = splits[len(splits) // 2]
    size = Size(len(split.train), _width(problem), len(problem.truth.names), len(split.held_out))
    textbook = [{"type": one} if isinstance(one, str) else one for one in default_models(problem, splits)]
    if not _has_portfolio(problem, splits):
        rows = _rows_for_each(textbook, [ALLOWANCE] * len(textbook), size, len(splits))
        plan = _Plan([model["type"] for model in textbook], textbook, rows, size, len(splits))
        grid = [_as_written(model) for _, model in plan.kept]
        return Defaults({"grid": grid}, race=plan.seconds > SECONDS_WORTH_A_RACE, notes=plan.notes)

    members, notes = _available(portfolio(problem))
    if notes and not problem.wide:
        members["gradient_boosting"] = {"type": "gradient_boosting"}
    models = members | {model["type"]: model for model in textbook if model["type"] not in members}
    allowances = [
        ALLOWANCE if name in members else ALLOWANCE_FOR_COMPARISON.times(len(splits)) for name in models
    ]
    allowances[:LEADING_MEMBERS] = [ALLOWANCE_FOR_LEADERS] * LEADING_MEMBERS
    rows = _rows_for_each(list(models.values()), allowances, size, len(splits))
    plan = _Plan(list(models), list(models.values()), rows, size, len(splits))

    further = _for_budget(problem, budget or 0, plan.seconds, size, len(splits))
    named = {name: _as_written(model) for name, model in [*plan.kept, *further.items()]}
    if len(combined := [name for name in named if name in members or name in further]) > 1:
        named["ensemble"] = {"type": "ensemble", "members": combined}
    is_raced = plan.seconds > SECONDS_WORTH_A_RACE or bool(further)
    prefers_ensemble = "ensemble" in named and bool(problem.truth.names) and not is_tiny(problem)
    return Defaults({"grid": named}, is_raced, (*notes, *plan.notes), prefers_ensemble)


@dataclass(frozen=True)
class _Plan:
    """Models, each with the number of training rows that it gets."""

    names: list[str]
    models: list[dict[str, Any]]
    rows: list[int]
    size: Size
    splits: int

    @property
    def kept(self) -> list[tuple[str, dict[str, Any]]]:
        return [
            (name, model | {"max_rows": rows} if rows < self.size.rows else model)
            for name, model, rows in zip(self.names, self.models, self.rows, strict=True)
            if rows
        ]

    @property
    def seconds(self) -> float:
        pairs = zip(self.models, self.rows, strict=True)
        return sum(
            _seconds(model, replace(self.size, rows=rows), self.splits) for model, rows in pairs if rows
        )

    @property
    def notes(self) -> tuple[str, ...]:
        rows = dict(zip(self.names, self.rows, strict=True))
        notes = []
        if samples := [f"{name} on {count:,}" for name, count in rows.items() if 0 < count < self.size.rows]:
            notes.append(f"Too slow or too large on all the rows, so trained on a sample: {listed(samples)}.")
        if too_slow := [name for name, count in rows.items() if not count]:
            notes.append(f"Left out as too slow for this data: {listed(too_slow)}. Use --model to run them.")
        return tuple(notes)


def _has_portfolio(problem: Problem, splits: Sequence[Split]) -> bool:
    return problem.task.has_portfolio and not problem.has_media and splits[0].stream is None


def _as_written(model: dict[str, Any]) -> Any:
    return dict(model) if len(model) > 1 else model["type"]


def _available(models: Members) -> tuple[Members, list[str]]:
    """The models whose libraries load, and a note on how to get the others."""
    reasons = {name: MODELS[model["type"]].why_unavailable() for name, model in models.items()}
    notes = [f"{reason} This run goes on without it." for reason in dict.fromkeys(reasons.values()) if reason]
    return {name: model for name, model in models.items() if not reasons[name]}, notes


def _for_budget(problem: Problem, budget: float, planned: float, size: Size, splits: int) -> Members:
    """As many further members as a budget is likely to reach. It skips the rest, which stay listed."""
    offered, _ = _available(dict(islice(variations(problem), MOST_FURTHER_MEMBERS)))
    further = {}
    for name, model in offered.items():
        if planned < budget * WORK_PER_SECOND_OF_BUDGET and _fits_in_memory(model, size):
            further[name] = model
            planned += _seconds(model, size, splits)
    return further


def _rows_for_each(
    models: list[dict[str, Any]], allowances: list[Allowance], size: Size, splits: int
) -> list[int]:
    rows = [_affordable_rows(*pair, size, splits) for pair in zip(models, allowances, strict=True)]
    by_cost = sorted(range(len(models)), key=lambda position: _seconds(models[position], size, splits))
    for position in by_cost[:FEWEST_MODELS]:
        if _fits_in_memory(models[position], size) or not any(rows):
            rows[position] = size.rows
    return rows


def _affordable_rows(model: dict[str, Any], allowance: Allowance, size: Size, splits: int) -> int:
    """How many training rows the model gets: all of them, a sample, or 0 if no useful sample will do."""
    if _seconds(model, size, splits) <= allowance.for_all_rows and _fits_in_memory(model, size):
        return size.rows
    if not MODELS[model["type"]].can_be_sampled:
        return 0
    for rows in SAMPLE_SIZES:
        sample = replace(size, rows=rows)
        is_useful = FEWEST_SAMPLED_ROWS_IN_A_CLASS * size.classes <= rows < size.rows
        is_quick = _seconds(model, sample, splits) <= allowance.for_a_sample
        if is_useful and is_quick and _fits_in_memory(model, sample):
            return rows
    return 0


def _seconds(model: dict[str, Any], size: Size, splits: int) -> float:
    candidates = 1
    for value in model.values():
        candidates *= len(value["grid"]) if isinstance(value, dict) and "grid" in value else 1
    return MODELS[model["type"]].estimated_seconds(size, model) * splits * candidates


def _fits_in_memory(model: dict[str, Any], size: Size) -> bool:
    entry = MODELS[model["type"]]
    # No model can do with less than a few copies of its rows, so only what it needs beyond that counts.
    data = Model.megabytes(size.rows, size.columns, 0)
    return entry.megabytes(size.rows, size.columns, size.classes) <= MOST_MEGABYTES + data


def _width(problem: Problem) -> int:
    """Roughly how many values automatic features give a row."""
    types = problem.dataset.types
    dense = [name for name in problem.columns if name not in problem.sparse_columns]
    levels = [problem.variety(name) for name in dense if types[name] == "category"]
    texts = sum(types[name] == "text" for name in dense) + bool(problem.sparse_columns)
    values = sum(map(problem.dataset.width, dense))
    return values + sum(n for n in levels if n <= MOST_DENSE_LEVELS) + texts * TYPICAL_TERMS_IN_A_TEXT
