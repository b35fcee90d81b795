"""What the entries for pretrained networks share: which network a config means, at which revision."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlexp.errors import UserError
from mlexp.extras import require_extra, why_unavailable
from mlexp.registry.entries import Call, Context

SMALL_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
EMBEDDING_DEFAULTS = {
    "text": {"model": SMALL_ENGLISH, "norm": "l2"},
    # The last layers are fitted to the network's own task, and the middle ones say more in general.
    "word": {"model": SMALL_ENGLISH, "layer": "middle", "scale": "standard"},
    "sound": {"model": "facebook/wav2vec2-base-960h", "layer": "middle", "scale": "standard"},
    "image": {"model": "facebook/dinov2-small", "scale": "standard"},
}
PARAMETER_APPLIES_TO = {
    "max_length": ("text", "word"),
    "pooling": ("text",),
    "prefix": ("text",),
    "size": ("image",),
    "max_seconds": ("sound",),
    "reads": (),
}
ONNX_EMBEDDINGS = "mlexp.estimators.embeddings.Embeddings"


def for_embedding(call: Call, context: Context) -> Call:
    """Suit the network to the column. PyTorch runs it, but a text can do with an ONNX model instead."""
    column_type = context.problem.dataset.types[context.columns[0]]
    reads: str = column_type if column_type in EMBEDDING_DEFAULTS else "text"
    if reads == "text" and context.problem.task.in_sequences:
        reads = "word"
    for name, kinds in PARAMETER_APPLIES_TO.items():
        if name in call.parameters and reads not in kinds:
            raise UserError(f"this does not apply to embeddings of {reads}s.", (*context.key, name))

    needs_pytorch = reads != "text" or call.parameters.keys() & {"layer", "scale"}
    if needs_pytorch:
        what = "`layer` or `scale`" if reads == "text" else f"embedding {reads}s"
        require_extra("deep", what, context.key)
    elif why_unavailable("deep"):
        return _on_onnx(call, context)
    on_pytorch, has_weights = pinned(call.with_defaults(reads=reads, **EMBEDDING_DEFAULTS[reads]), context)
    if has_weights:
        return on_pytorch
    if needs_pytorch:
        raise lacks_weights(on_pytorch, context)
    require_extra("embeddings", "a model without PyTorch weights", (*context.key, "model"))
    return _on_onnx(call, context)


def pinned(call: Call, context: Context) -> tuple[Call, bool]:
    """The call with the network's exact revision, so that no stored result goes stale, and whether PyTorch
    can load that network."""
    from mlexp.estimators.pretrained.hub import Checkpoint

    model, revision = _model_and_revision(call, context)
    with _errors_at_model(context):
        network = Checkpoint.find(model, revision)
        has_weights = network.has_weights
    return Call(call.path, call.parameters | {"model": model, "revision": network.revision}), has_weights


def lacks_weights(call: Call, context: Context) -> UserError:
    """The error for a network that PyTorch cannot load."""
    message = (
        f"{call.parameters['model']!r} has no model.safetensors or pytorch_model.bin. Name another model."
    )
    return UserError(message, (*context.key, "model"))


def _on_onnx(call: Call, context: Context) -> Call:
    from mlexp.estimators.embeddings import Embeddings, locate

    model, revision = _model_and_revision(call.with_defaults(model=Embeddings.model), context)
    with _errors_at_model(context):
        _, revision = locate(model, revision)
    return Call(ONNX_EMBEDDINGS, call.parameters | {"model": model, "revision": revision})


def _model_and_revision(call: Call, context: Context) -> tuple[str, str | None]:
    """The network's name on Hugging Face or its folder's full path, and any revision that the config sets."""
    model = str(call.parameters["model"])
    folder = context.folder / Path(model).expanduser()
    if folder.is_dir():
        model = str(folder.resolve())
    revision = call.parameters.get("revision") or context.problem.revisions.get(model)
    return model, None if revision is None else str(revision)


@contextmanager
def _errors_at_model(context: Context) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(error.message, (*context.key, "model")) from error
