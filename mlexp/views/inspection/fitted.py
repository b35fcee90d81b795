"""A fitted pipeline taken apart: the estimator inside its wrappers, and what its features mean."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from mlexp.estimators.categories import Ordinal
from mlexp.estimators.groups import FeatureGroups, Group
from mlexp.estimators.least_cost import LeastCost
from mlexp.estimators.matrices import Densify, Scale
from mlexp.estimators.online import Clip
from mlexp.estimators.temperature import TemperatureScaled
from mlexp.estimators.threshold import Threshold
from mlexp.results.refits import features_at_fitting

if TYPE_CHECKING:
    from mlexp.core.problem import Problem
    from mlexp.results.winner import Winner


@dataclass(frozen=True)
class Meaning:
    """What one of the estimator's features stands for. In its own units it is `feature * scale + offset`."""

    name: str
    offset: float = 0.0
    scale: float = 1.0
    column: str | None = None
    level: str | None = None
    """With `column`, the level that it indicates."""
    levels: Sequence[str] = ()
    """If it indicates one of a column's levels, or counts them from 0, all of those levels."""
    derived: bool = False
    """Whether a step made it out of other features, so that it has no units of its own."""


@dataclass(frozen=True)
class Fitted:
    """The estimator at the heart of a fitted model, and the stages around it."""

    estimator: Any
    stages: tuple[Any, ...] = ()
    """The features and steps that lead to it."""
    target_stages: tuple[Any, ...] = ()

    @classmethod
    def of(cls, model: Any) -> Self:
        """Unwrap a fitted model. This is the only function that knows the wrappers."""
        stages: list[Any] = []
        target_stages: list[Any] = []
        while True:
            if isinstance(model, Pipeline):
                *earlier, model = _steps(model)
                stages += earlier
            elif hasattr(model, "features_") and hasattr(model, "classifier_"):  # a tagger
                stages.append(model)
                model = model.classifier_
            elif hasattr(model, "regressor_") and hasattr(model, "transformer_"):
                target_stages += _steps(model.transformer_)
                model = model.regressor_
            elif len(getattr(model, "calibrated_classifiers_", ())) == 1:
                model = model.calibrated_classifiers_[0].estimator
            elif isinstance(model, TemperatureScaled | LeastCost):
                model = model.estimator
            elif isinstance(model, Threshold) or hasattr(model, "labeled_iter_"):  # or self-training
                model = model.estimator_
            else:
                return cls(model, tuple(stages), tuple(target_stages))

    @property
    def groups(self) -> list[Group]:
        first = self.stages[0] if self.stages else None
        return first.groups if isinstance(first, FeatureGroups) else []

    def columns(self) -> list[str]:
        """The raw columns that it reads; none if it has no feature groups of its own."""
        return list(dict.fromkeys(column for group in self.groups for column in group.columns))

    @property
    def resamples(self) -> bool:
        return any(hasattr(stage, "fit_resample") for stage in self.stages)

    @property
    def can_replay(self) -> bool:
        """Whether the estimator was fitted on one line of the groups' features for each training row."""
        return bool(self.groups) and not self.resamples

    def training_features(self, winner: Winner, rows: np.ndarray) -> Any:
        """The estimator's features for some training rows, with no resampling. It needs `groups`."""
        problem, first = winner.problem, self.stages[0]
        if problem.dataset.sequence or any(map(is_cross_fitted, self.groups)):
            # `transform` would hand each row its own target, or cut a word off from its neighbours.
            training = training_rows(problem)
            features = features_at_fitting(winner, first, training)[np.searchsorted(training, rows)]
        else:
            features = first.transform(problem.dataset.frame[self.columns()].iloc[rows])
        for stage in self.stages[1:]:
            if not hasattr(stage, "fit_resample"):
                features = stage.transform(features)
        return features

    def fitted_target(self, values: np.ndarray) -> np.ndarray:
        for stage in self.target_stages:
            values = stage.transform(values.reshape(-1, 1)).ravel()
        return values

    def original_target(self, values: np.ndarray) -> np.ndarray:
        for stage in reversed(self.target_stages):
            values = stage.inverse_transform(values.reshape(-1, 1)).ravel()
        return values

    @property
    def target_scale(self) -> float:
        """What one unit of the estimator's output is worth in the target, or in its logarithm."""
        return next((s.scale_[0] for s in self.target_stages if isinstance(s, StandardScaler)), 1.0)

    @property
    def logarithm(self) -> Any:
        return next((s.func for s in self.target_stages if isinstance(s, FunctionTransformer)), None)

    def logged_target(self, values: np.ndarray) -> np.ndarray:
        return self.logarithm(values) if self.logarithm else values

    def target_name(self, target: str) -> str:
        return {np.log: f"log({target})", np.log1p: f"log(1 + {target})"}.get(self.logarithm, target)

    def coefficients(self) -> np.ndarray | None:
        """A linear model's weights: a line for each class, or a single line."""
        weights = getattr(self.estimator, "coef_", None)
        one_against_one = (
            hasattr(self.estimator, "support_") and len(getattr(self.estimator, "classes_", ())) > 2
        )
        if weights is None or one_against_one:
            return None
        return np.atleast_2d(weights.toarray() if sparse.issparse(weights) else weights)

    def direction(self, positive: int | None) -> int:
        """What makes a two-class model's single line of weights speak for the positive class."""
        classes = list(getattr(self.estimator, "classes_", ()))
        return -1 if len(classes) == 2 and positive == classes[0] else 1

    def meanings(self, positions: Iterable[int]) -> list[Meaning]:
        return _meanings(self.stages, np.fromiter(positions, dtype=np.intp))


def training_rows(problem: Problem) -> np.ndarray:
    """The positions of the training rows that have a target."""
    rows = problem.dataset.parts["train"]
    return rows[problem.truth.known[rows]]


def is_cross_fitted(group: Group) -> bool:
    """Whether the group learns from the target on inner folds, as target encoding does."""
    return hasattr(group.transformer, "cv")


def _steps(estimator: Any) -> list[Any]:
    return [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]


def _meanings(stages: Sequence[Any], positions: np.ndarray) -> list[Meaning]:
    """Follows only these features back through the stages, as there may be a million others."""
    earlier, stage = stages[:-1], stages[-1] if stages else None
    if isinstance(stage, FeatureGroups):
        return _from_groups(stage.groups, positions)
    if isinstance(stage, Densify | Clip) or hasattr(stage, "fit_resample"):
        return _meanings(earlier, positions)
    if stage is not None and hasattr(stage, "get_support"):
        return _meanings(earlier, stage.get_support(indices=True)[positions])
    if isinstance(stage, Scale):
        return _unscaled(_meanings(earlier, positions), stage, positions)
    names = _names_out(stages)
    return [
        Meaning(f"feature {position + 1}" if names is None else str(names[position]), derived=bool(earlier))
        for position in positions
    ]


def _from_groups(groups: list[Group], positions: np.ndarray) -> list[Meaning]:
    found: dict[int, Meaning] = {}
    start = 0
    for group in groups:
        if start > positions.max(initial=-1):
            break
        if (names := _names_out([group])) is None:
            break  # Its width is unknown too, so no later feature can be placed.
        inside = np.unique(positions[(start <= positions) & (positions < start + len(names))])
        if len(inside):
            found |= zip(inside, _from_group(group, names, inside - start), strict=True)
        start += len(names)
    return [found.get(position) or Meaning(f"feature {position + 1}", derived=True) for position in positions]


def _from_group(group: Group, names: Any, positions: np.ndarray) -> list[Meaning]:
    transformer = group.transformer
    if hasattr(transformer, "origins"):
        origins, known = group.origins(), getattr(transformer, "levels_", {})
        return [
            Meaning(str(names[p]), levels=known.get(origins[p].column, ()), **origins[p]._asdict())
            for p in positions
        ]
    meanings = [Meaning(str(names[position])) for position in positions]
    if getattr(transformer, "analyzer", None) in ("char", "char_wb"):
        # Quotes show the spaces of a run of characters, and tell it from the word of the same spelling.
        meanings = [Meaning(f'{group.prefix}"{m.name.removeprefix(group.prefix)}"') for m in meanings]
    if isinstance(transformer, Ordinal):
        levels = list(transformer.levels_.values())
        meanings = [replace(m, levels=levels[p]) for m, p in zip(meanings, positions, strict=True)]
    if isinstance(scaler := getattr(transformer, "scaler_", None), Scale):
        meanings = _unscaled(meanings, scaler, positions)
    return [replace(meaning, scale=meaning.scale / group.weight) for meaning in meanings]


def _unscaled(meanings: list[Meaning], scaler: Scale, positions: np.ndarray) -> list[Meaning]:
    """What the scaler's outputs mean, given what its inputs do."""
    zero, one = scaler.inverse_transform(np.repeat([[0.0], [1.0]], scaler.n_features_in_, axis=1))
    return [
        replace(m, offset=m.offset + m.scale * zero[p], scale=m.scale * (one[p] - zero[p]))
        for m, p in zip(meanings, positions, strict=True)
    ]


def _names_out(stages: Sequence[Any]) -> Any:
    """None if a stage from elsewhere does not name its features."""
    names = None
    try:
        for stage in stages:
            if not hasattr(stage, "fit_resample"):
                names = stage.get_feature_names_out(names)
    except AttributeError:
        return None
    return names
