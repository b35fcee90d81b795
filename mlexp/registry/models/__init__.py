"""The models, by name."""

from mlexp.registry.entries import Model, gather

MODELS: dict[str, Model] = gather(__name__)
