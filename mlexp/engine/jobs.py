"""Requests for fits, and the jobs that serve those which can share their work."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlexp.engine.fit import Split
from mlexp.registry.build import Blueprint
from mlexp.registry.shortcuts import Shortcut


@dataclass(frozen=True, eq=False)
class Request:
    blueprint: Blueprint
    split: Split
    keep_model: bool = False


@dataclass(frozen=True, eq=False)
class Job:
    """Pipelines on one split that differ, if at all, only in what their shortcut varies."""

    keys: list[str]
    """Of the fits that it makes, one for each pipeline."""
    pipelines: list[Any]
    problem: str
    columns: list[str]
    split: Split
    split_key: str
    features_key: str
    seconds: float
    shortcut: Shortcut | None = None
    keep_model: bool = False
    uses_unlabelled: bool = False
    partition: list[tuple[np.ndarray, np.ndarray]] | None = None
    """The folds for a model that cross-fits itself."""
    foreign: bool = False
    """Whether it runs code from elsewhere, which may crash or write into its input."""

    def singly(self) -> Iterable["Job"]:
        for key, pipeline in zip(self.keys, self.pipelines, strict=True):
            yield replace(self, keys=[key], pipelines=[pipeline])

    def joined(self, other: "Job") -> "Job":
        seconds = max(self.seconds, other.seconds) + min(self.seconds, other.seconds) / 2
        return replace(
            self, keys=self.keys + other.keys, pipelines=self.pipelines + other.pipelines, seconds=seconds
        )
