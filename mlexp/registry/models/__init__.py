"""The models, by name."""

from mlexp.gathering import gather
from mlexp.registry.entries import Model

MODELS: dict[str, Model] = gather(__name__)
