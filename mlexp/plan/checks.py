"""What can be found wrong with built candidates and their splits, before any fit."""

from itertools import combinations
from math import ceil, comb

from mlexp.config.schema import Evaluation
from mlexp.errors import UserError, listed
from mlexp.pipelines.candidate import Candidate
from mlexp.plan.online import check_learns_online
from mlexp.plan.splits import SplitPlan

MOST_ABLATIONS = 500


def check_candidates(candidates: list[Candidate], split_plan: SplitPlan, evaluation: Evaluation) -> None:
    """Raise a UserError if a candidate cannot be fitted on these splits."""
    for candidate in candidates:
        _check_candidate(candidate, split_plan)
        ablations(candidate, evaluation)  # refuses too many
    _check_rows(candidates, split_plan, evaluation.tuning.folds)


def ablations(candidate: Candidate, evaluation: Evaluation) -> list[tuple[str, ...]]:
    """The sets of feature groups, or under automatic features of columns, to leave out in turn."""
    if not evaluation.ablation:
        return []
    first = candidate.blueprints[0]
    automatic = set(first.problem.columns)
    parts = list(first.recipe.features or [name for name in first.columns if name in automatic])
    sizes = range(1, min(int(evaluation.ablation), len(parts) - 1) + 1)
    if sum(comb(len(parts), size) for size in sizes) > MOST_ABLATIONS:
        message = f"this takes over {MOST_ABLATIONS} refits of each split. Name fewer feature groups."
        raise UserError(message, ("evaluation", "ablation"))
    return [left_out for size in sizes for left_out in combinations(parts, size)]


def _check_candidate(candidate: Candidate, split_plan: SplitPlan) -> None:
    first = candidate.blueprints[0]
    model = first.recipe.model
    if len(candidate.blueprints) > 1 and not split_plan.splitter.entry.holds_rows_out:
        raise UserError("clustering holds no rows out to tune on. Use `grid` in place of `tune`.", model.key)
    if not hasattr(first.pipeline, "predict") and split_plan.splitter.entry.holds_rows_out:
        message = f"{model.type} cannot assign new rows, so it needs `scheme: all`."
        raise UserError(message, ("evaluation", "scheme"))
    if split_plan.splits[0].stream:
        check_learns_online(candidate, split_plan.splits[0])
    named = first.recipe.features and first.entry.reads != "rows"
    if named and all(first.problem.variety(name) == 1 for name in first.columns):
        message = f"every training row has the same {listed(map(repr, first.columns))}. Name other columns."
        raise UserError(message, ("features",))


def _check_rows(candidates: list[Candidate], split_plan: SplitPlan, tuning_folds: int) -> None:
    """In a grid, a candidate that needs more rows fails alone. If they all do, there is nothing to run."""
    blueprints = [blueprint for candidate in candidates for blueprint in candidate.blueprints]
    least = min(blueprints, key=lambda blueprint: blueprint.rows_needed)
    rows = min(
        len(one.train) + len(one.unlabelled) * least.entry.uses_unlabelled for one in split_plan.splits
    )
    training_set = "a training set"
    if all(len(candidate.blueprints) > 1 for candidate in candidates) and rows > 2:
        rows, training_set = rows - ceil(rows / tuning_folds), "an inner training set of the tuning"
    if least.rows_needed.count > rows:
        message = f"{least.rows_needed.reason}, and {training_set} has only {rows:,} rows."
        raise UserError(message, least.recipe.model.key)
