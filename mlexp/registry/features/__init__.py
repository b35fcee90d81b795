"""The features, by name."""

from mlexp.gathering import gather
from mlexp.registry.entries import Feature

FEATURES: dict[str, Feature] = gather(__name__)
