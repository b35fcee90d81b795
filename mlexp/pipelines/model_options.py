"""The options of every model: `calibrate`, `threshold`, `target_transform` and `max_rows`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from mlexp.config.candidate import Component
from mlexp.core.problem import Problem
from mlexp.errors import Key, UserError, no_such
from mlexp.estimators.resampling import RowSample
from mlexp.pipelines.estimator_factory import Maker
from mlexp.pipelines.threshold_aim import threshold_aim
from mlexp.registry.entries import Model
from mlexp.registry.lookup import is_import_path

MODEL_OPTIONS = ("calibrate", "threshold", "target_transform", "max_rows")
CALIBRATIONS = ("sigmoid", "isotonic", "temperature")
TARGET_TRANSFORMS = ("log", "standard", "none")


@dataclass(frozen=True)
class ModelOptions:
    """Checks one model's options, and wraps the model in what they ask for."""

    problem: Problem
    component: Component
    entry: Model
    names: tuple[str, ...]
    """The options that the model's class does not have as parameters of its own."""

    def given(self, name: str) -> Any:
        value = self.component.parameters.get(name) if name in self.names else None
        return None if value is False else value

    def key(self, name: str) -> Key:
        return (*self.component.key, name)

    def sampling_steps(self) -> list[tuple[str, Any]]:
        """The step that gives the model a sample of the training rows, if `max_rows` asks for one."""
        rows, key = self.given("max_rows"), self.key("max_rows")
        if rows is None:
            return []
        if not isinstance(rows, int) or rows < 2:
            raise UserError(f"expected a whole number of rows, from 2 up, not {rows!r}.", key)
        if not self.entry.can_be_sampled or not self.problem.task.supervised:
            raise UserError(f"{self.component.type} cannot train on a sample. Use dataset.sample.", key)
        return [("max_rows", RowSample(rows, self.problem.task.predicts == "class", self.problem.seed))]

    def with_target_transform(self, model: Any, standardise: bool) -> Any:
        from sklearn.compose import TransformedTargetRegressor

        name, key = self.given("target_transform"), self.key("target_transform")
        if name not in (None, *TARGET_TRANSFORMS):
            raise no_such("target transform", name, TARGET_TRANSFORMS, key)
        if name == "none" or self.problem.task.role != "regressor":
            if name not in (None, "none"):
                raise UserError(f"this is for regression, and the task is {self.problem.task.name}.", key)
            return model
        steps = [self.logarithm(key)] if name == "log" else []
        steps += [StandardScaler()] if standardise or name == "standard" else []
        if not steps:
            return model
        transformer = steps[0] if len(steps) == 1 else make_pipeline(*steps)
        return TransformedTargetRegressor(model, transformer=transformer, check_inverse=False)

    def logarithm(self, key: Key) -> Any:
        lowest = np.nanmin(self.problem.truth.values[self.problem.dataset.parts["train"]])
        if lowest < 0:
            raise UserError(f"the target goes down to {lowest:g}, which has no logarithm.", key)
        forth, back = (np.log, np.exp) if lowest > 0 else (np.log1p, np.expm1)
        return FunctionTransformer(forth, back, check_inverse=False)

    def with_calibration(self, pipeline: Any) -> Any:
        from sklearn.calibration import CalibratedClassifierCV

        method, key = self.given("calibrate"), self.key("calibrate")
        if method not in CALIBRATIONS:
            raise no_such("calibration", method, CALIBRATIONS, key)
        self.require_classes(pipeline, key)
        return CalibratedClassifierCV(pipeline, method=method, cv=self.problem.inner_folds(), ensemble=False)

    def with_threshold(self, pipeline: Any, metric: str, positive: Any, maker: Maker) -> Any:
        """The pipeline behind its `threshold`. A tuned one aims at `metric`."""
        from mlexp.estimators.threshold import Threshold

        threshold, key = self.given("threshold"), self.key("threshold")
        self.require_classes(pipeline, key)
        if len(self.problem.truth.names) != 2:
            raise UserError("a threshold needs exactly two classes.", key)
        if threshold == "tuned":
            # Loaded by the maker, a user's function counts for the cache and is saved with the model.
            function = maker.load_function(metric, key) if is_import_path(metric) else None
            aim: Any = threshold_aim(metric, function, self.problem.truth)
            return Threshold(pipeline, "tuned", positive, aim, self.problem.inner_folds())
        if not isinstance(threshold, int | float) or threshold is True:
            raise UserError(f"a threshold is a number or `tuned`, not {threshold!r}.", key)
        if hasattr(pipeline, "predict_proba") and not 0 <= threshold <= 1:
            raise UserError(f"this model gives probabilities, so {threshold} must lie between 0 and 1.", key)
        return Threshold(pipeline, float(threshold), positive)

    def require_classes(self, pipeline: Any, key: Key) -> None:
        task = self.problem.task
        if task.role != "classifier" or self.problem.truth.several_targets:
            raise UserError(f"this is for one class a row, and the task is {task.name}.", key)
        if self.entry.uses_unlabelled:
            message = f"{self.component.type} also trains on rows without a label, so it cannot take this."
            raise UserError(message, key)
        if not hasattr(pipeline, "predict_proba") and not hasattr(pipeline, "decision_function"):
            raise UserError(f"{self.component.type} gives no class scores to work on.", key)
