"""Features from categories and lists. A missing value is a level of its own."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from annotated_types import Ge, Gt
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from mlexp.estimators.folds import structured_folds
from mlexp.estimators.groups import Origin
from mlexp.estimators.matrices import Scale, ScaleMethod
from mlexp.estimators.measured import Measured

MISSING = "(missing)"
UNSEEN = -1


@dataclass(frozen=True)
class Coded:
    """Columns as positions in their levels. The position after the last level is a missing value."""

    codes: np.ndarray
    levels: dict[str, pd.Index]

    def __getitem__(self, rows: np.ndarray) -> Coded:
        return Coded(self.codes[rows], self.levels)


def spelled(levels: pd.Index) -> pd.Index:
    """Levels as text, so that the number 3.0 in one frame is the level `3` of another."""
    if pd.api.types.is_float_dtype(levels):
        return pd.Index([f"{level:.15g}" for level in levels], dtype="str")
    return levels.astype("str")


class Levels(Measured):
    """Numbers the levels of the training rows from 0, in order. Subclasses encode these numbers."""

    def measure(self, frame: pd.DataFrame) -> Coded:
        codes, levels = np.empty(frame.shape, dtype=np.int32), {}
        for position, name in enumerate(frame):
            found, distinct = pd.factorize(frame[name], sort=True)
            codes[:, position] = np.where(found < 0, len(distinct), found)
            levels[name] = spelled(pd.Index(np.asarray(distinct))).append(pd.Index([MISSING]))
        return Coded(codes, levels)

    def learn(self, measurements: Coded, y: Any = None) -> Any:
        self.levels_ = {
            name: levels[np.bincount(codes, minlength=len(levels)) > 0]
            for (name, levels), codes in zip(measurements.levels.items(), measurements.codes.T, strict=True)
        }
        return self.learn_codes(self.codes(measurements), y)

    def apply(self, measurements: Coded) -> Any:
        return self.encode(self.codes(measurements))

    def codes(self, measurements: Coded) -> np.ndarray:
        """Each value's position among the training levels of its column, or UNSEEN."""
        columns = zip(self.levels_.values(), measurements.levels.values(), measurements.codes.T, strict=True)
        return np.column_stack([known.get_indexer(levels)[codes] for known, levels, codes in columns])

    def learn_codes(self, codes: np.ndarray, y: Any) -> Any:
        """Fit on the training rows' codes, and return their features."""
        return self.encode(codes)

    def encode(self, codes: np.ndarray) -> Any:
        """Turn codes into features."""
        return codes

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        return list(self.levels_)


class Ordinal(Levels):
    """Each level as its position. A missing value comes after the last level, and an unseen one is -1.

    With `fill="median"`, both take the training rows' median level, as suits levels that have an order.
    """

    fill = "none"  # for saved models that lack it

    def __init__(
        self, scale: ScaleMethod | Literal["none"] = "none", fill: Literal["none", "median"] = "none"
    ) -> None:
        self.scale = scale
        self.fill = fill

    def learn_codes(self, codes: np.ndarray, y: Any) -> np.ndarray:
        if self.fill == "median":
            known = pd.DataFrame(codes).mask(self._is_unknown(codes))
            self.medians_ = known.quantile(0.5, interpolation="lower").fillna(0).to_numpy()
        self.scaler_ = None if self.scale == "none" else Scale(self.scale).fit(self._positions(codes))
        return self.encode(codes)

    def encode(self, codes: np.ndarray) -> np.ndarray:
        positions = self._positions(codes)
        return self.scaler_.transform(positions) if self.scaler_ else positions

    def _positions(self, codes: np.ndarray) -> np.ndarray:
        if self.fill == "median":
            codes = np.where(self._is_unknown(codes), self.medians_, codes)
        return codes.astype(float)

    def _is_unknown(self, codes: np.ndarray) -> np.ndarray:
        missing = [len(levels) - 1 if levels[-1] == MISSING else UNSEEN for levels in self.levels_.values()]
        return (codes == UNSEEN) | (codes == missing)


class NativeCategories(Levels):
    """A frame of pandas categories, for models that split on them directly."""

    def encode(self, codes: np.ndarray) -> pd.DataFrame:
        columns = zip(self.levels_.items(), codes.T, strict=True)
        return pd.DataFrame(
            {name: pd.Categorical.from_codes(c, range(len(known))) for (name, known), c in columns}
        )


class OneHot(Levels):
    """scikit-learn's OneHotEncoder. An unseen level gets no indicator."""

    def __init__(
        self,
        drop: Literal["first", "if_binary"] | None = None,
        min_frequency: Annotated[int, Ge(1)] | Annotated[float, Gt(0)] | None = None,
        max_categories: Annotated[int, Ge(1)] | None = None,
        handle_unknown: Literal["ignore"] = "ignore",
        sparse_output: bool = True,
    ) -> None:
        self.drop = drop
        self.min_frequency = min_frequency
        self.max_categories = max_categories
        self.handle_unknown = handle_unknown
        self.sparse_output = sparse_output

    def learn_codes(self, codes: np.ndarray, y: Any) -> Any:
        # The encoder decides the columns; looking them up is far quicker than its own transform.
        categories = [np.arange(len(levels)) for levels in self.levels_.values()]
        deciding = codes if self.min_frequency or self.max_categories else codes[:1]
        encoder = OneHotEncoder(categories=categories, **self.get_params()).fit(deciding)
        names = encoder.get_feature_names_out([str(position) for position in range(len(categories))])
        self.targets_ = [np.full(len(levels) + 1, UNSEEN) for levels in categories]
        self.indicators_: list[tuple[str, str]] = []
        columns = list(self.levels_)
        for target, name in enumerate(names):
            position, code = name.split("_", 1)
            column = columns[int(position)]
            rare = not code.isdigit()
            members = encoder.infrequent_categories_[int(position)] if rare else int(code)
            self.targets_[int(position)][members] = target
            self.indicators_.append((column, "(rare)" if rare else self.levels_[column][members]))
        return self.encode(codes)

    def encode(self, codes: np.ndarray) -> Any:
        targets = np.column_stack(
            [lookup[column] for lookup, column in zip(self.targets_, codes.T, strict=True)]
        )
        present = targets != UNSEEN
        pointers = np.concatenate([[0], present.sum(axis=1).cumsum()])
        shape = len(codes), len(self.indicators_)
        matrix = sparse.csr_matrix((np.ones(pointers[-1]), targets[present], pointers), shape=shape)
        return matrix if self.sparse_output else matrix.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        return [f"{column}={level}" for column, level in self.indicators_]

    def origins(self) -> list[Origin]:
        return [Origin(column, level) for column, level in self.indicators_]


class TargetEncoding(Levels):
    """scikit-learn's cross-fitted TargetEncoder; with `count`, also each level's training frequency."""

    def __init__(
        self,
        target_type: Literal["auto", "continuous"] = "auto",
        smooth: Literal["auto"] | Annotated[float, Ge(0)] = "auto",
        cv: Annotated[int, Ge(2)] = 5,
        count: bool = False,
        scale: ScaleMethod | Literal["none"] = "none",
        random_state: int | None = None,
    ) -> None:
        self.target_type = target_type
        self.smooth = smooth
        self.cv = cv
        self.count = count
        self.scale = scale
        self.random_state = random_state

    def folds(self, y: Any) -> Any:
        """The inner folds, which keep a row's own target out of its encoding."""
        from sklearn.model_selection import KFold, StratifiedKFold

        if structured := structured_folds(len(y), self.cv):
            return structured
        folds = min(self.cv, len(y))
        stratified = self.target_type == "auto" and np.unique(y, return_counts=True)[1].min() >= folds
        splitter = StratifiedKFold if stratified else KFold
        return splitter(folds, shuffle=True, random_state=self.random_state)

    def learn_codes(self, codes: np.ndarray, y: Any) -> np.ndarray:
        self.encoder_ = TargetEncoder(target_type=self.target_type, smooth=self.smooth, cv=self.folds(y))
        self.counts_ = [np.append(np.bincount(column), 0) for column in codes.T] if self.count else []
        features = self.with_counts(self.encoder_.fit_transform(codes, y), codes)
        self.encoder_.set_params(cv=None)  # only a fit needs them, and they may be large
        self.scaler_ = None if self.scale == "none" else Scale(self.scale).fit(features)
        return self.scaler_.transform(features) if self.scaler_ else features

    def encode(self, codes: np.ndarray) -> np.ndarray:
        features = self.with_counts(self.encoder_.transform(codes), codes)
        return self.scaler_.transform(features) if self.scaler_ else features

    def with_counts(self, means: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return np.column_stack([means, *(counts[codes[:, i]] for i, counts in enumerate(self.counts_))])

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        means = self.encoder_.get_feature_names_out([f"{column}: target mean" for column in self.levels_])
        counts = [f"{column}: count" for column in self.levels_] if self.count else []
        return [*means, *counts]
