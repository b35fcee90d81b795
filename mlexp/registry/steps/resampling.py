"""Steps that balance the classes of the training rows. Held-out rows pass through untouched."""

from mlexp.errors import UserError, no_such
from mlexp.registry.entries import Call, Context, Step


def for_classes(call: Call, context: Context) -> Call:
    task, names = context.problem.task, context.problem.truth.names
    if task.name != "classification":
        raise UserError(
            f"resampling balances the classes of one target, and the task is {task.name}.", context.key
        )
    strategy, key = call.parameters.get("sampling_strategy"), (*context.key, "sampling_strategy")
    if not isinstance(strategy, dict):
        return call
    for name in strategy.keys() - names:
        raise no_such("class", name, names, key)
    by_code = {names.index(name): rows for name, rows in strategy.items()}
    return Call(call.path, call.parameters | {"sampling_strategy": by_code})


ENTRIES = {
    "oversample": Step(
        summary="Repeat random training rows of the rarer classes",
        transformer="imblearn.over_sampling.RandomOverSampler",
        output=None,
        supervised=True,
        adapt=for_classes,
    ),
    "undersample": Step(
        summary="Drop random training rows of the commoner classes",
        transformer="imblearn.under_sampling.RandomUnderSampler",
        output=None,
        supervised=True,
        adapt=for_classes,
    ),
}
