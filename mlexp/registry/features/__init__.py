"""The features, by name."""

from mlexp.registry.entries import Feature, gather

FEATURES: dict[str, Feature] = gather(__name__)
