"""Fine-tuned networks."""

from typing import Any

from mlexp.errors import UserError, listed, no_such
from mlexp.registry.entries import Call, Context, Model
from mlexp.registry.networks import SMALL_ENGLISH, lacks_weights, pinned

MODULE = "mlexp.estimators.pretrained.fine_tuning"


def on_texts(call: Call, context: Context) -> Call:
    """Give the network its columns and its exact revision. Tags take another class than texts do."""
    problem = context.problem
    if problem.task.several_targets:
        message = "transformer predicts one target. For several, use `embeddings` with another model."
        raise UserError(message, context.key)
    call = Call(call.path, call.parameters | {"columns": _columns(call.parameters.get("columns"), context)})
    if problem.task.role == "classifier":
        call = call.with_defaults(class_names=problem.truth.names)
    if problem.task.in_sequences:
        call = Call(f"{MODULE}.TransformerTagger", call.parameters | {"sequence": problem.dataset.sequence})
    call, has_weights = pinned(call, context)
    if not has_weights:
        raise lacks_weights(call, context)
    return call


def _columns(given: Any, context: Context) -> list[str]:
    problem, key = context.problem, (*context.key, "columns")
    dataset = problem.dataset
    if given is not None:
        names = [str(name) for name in (given if isinstance(given, list) else [given])]
        strings = [name for name in dataset.inputs if dataset.types[name] in ("text", "category")]
        for name in names:
            if name not in strings:
                raise no_such("text column", name, strings, key)
        return names
    if problem.task.in_sequences:
        return [str(dataset.word_column)]
    texts = [name for name in problem.columns if dataset.types[name] == "text"]
    if not texts:
        message = (
            "transformer reads text, and no column has that type. "
            "Name its `columns`, or use `embeddings` for images and sounds."
        )
        raise UserError(message, context.key)
    if len(texts) > 2:
        raise UserError(f"transformer reads one text or a pair. Choose from {listed(map(repr, texts))}.", key)
    return texts


ENTRIES = {
    "transformer": Model(
        summary="A pretrained network, fine-tuned on texts, pairs of texts or tagged words",
        classifier=f"{MODULE}.TransformerClassifier",
        regressor=f"{MODULE}.TransformerRegressor",
        reads="rows",
        column_parameters=("columns", "sequence"),
        defaults={"model": SMALL_ENGLISH},
        adapt=on_texts,
        extra="deep",
        needs_fresh_worker=True,
        is_slow=True,
        tune={"learning_rate": [2e-5, 6e-5, 2e-4], "epochs": [2, 3, 5]},
        main=("learning_rate",),
        class_factor=lambda classes: 1,
        megabytes=lambda rows, columns, classes: 4500,
    ),
}
