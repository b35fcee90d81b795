"""The steps, by name."""

from mlexp.gathering import gather
from mlexp.registry.entries import Step

STEPS: dict[str, Step] = gather(__name__)
