"""What can be found wrong with built candidates and their splits, before any fit."""

from mlexp.commands.scheming import Design
from mlexp.engine.tuning import Entrant
from mlexp.errors import UserError, listed


def check_entrant(entrant: Entrant, design: Design) -> None:
    first = entrant.blueprints[0]
    model = first.recipe.model
    if len(entrant.blueprints) > 1 and design.scheme == "all":
        raise UserError("clustering holds no rows out to tune on. Use `grid` in place of `tune`.", model.key)
    if not hasattr(first.pipeline, "predict") and design.scheme != "all":
        message = f"{model.type} cannot assign new rows, so it needs `scheme: all`."
        raise UserError(message, ("evaluation", "scheme"))
    named = first.recipe.features and first.entry.reads != "rows"
    if named and all(first.problem.variety(name) == 1 for name in first.columns):
        message = f"every training row has the same {listed(map(repr, first.columns))}. Name other columns."
        raise UserError(message, ("features",))


def check_rows(entrants: list[Entrant], design: Design) -> None:
    """In a grid, a candidate that needs more rows fails alone. If they all do, there is nothing to run."""
    blueprints = [blueprint for entrant in entrants for blueprint in entrant.blueprints]
    least = min(blueprints, key=lambda blueprint: blueprint.fewest_rows)
    rows = min(len(one.train) + len(one.unlabelled) * least.entry.uses_unlabelled for one in design.splits)
    if least.fewest_rows > rows:
        needed = f"{least.entry.fewest_rows} is {least.fewest_rows:,}"
        raise UserError(f"{needed}, and a training set has only {rows:,} rows.", least.recipe.model.key)
