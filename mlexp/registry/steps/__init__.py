"""The steps, by name."""

from mlexp.registry.entries import Step, gather

STEPS: dict[str, Step] = gather(__name__)
