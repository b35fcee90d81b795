"""Discriminant analysis on classes that barely vary."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn import discriminant_analysis
from sklearn.utils.validation import validate_data

SHRINKAGE = 0.1


class LinearDiscriminantAnalysis(discriminant_analysis.LinearDiscriminantAnalysis):
    """scikit-learn's model, with a clear error where no feature varies within a class."""

    def fit(self, X: Any, y: Any) -> Self:
        try:
            return super().fit(X, y)
        except IndexError as error:  # scikit-learn takes the first of no directions
            raise ValueError("lda needs a feature that varies within a class, and none does") from error


class QuadraticDiscriminantAnalysis(discriminant_analysis.QuadraticDiscriminantAnalysis):
    """scikit-learn's model, which shrinks the covariances where a class is too small to have its own."""

    def fit(self, X: Any, y: Any) -> Self:
        try:
            return super().fit(X, y)
        except ValueError as error:
            if not isinstance(error, np.linalg.LinAlgError) and "only 1 sample" not in str(error):
                raise
        message = "a class has too few distinct rows for its covariance, so qda shrank the covariances"
        warnings.warn(message, stacklevel=1)
        return self._fit_shrunk(*validate_data(self, X, y))

    def _fit_shrunk(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Add to each class's variances a share of the mean variance of all the rows."""
        by_class = [X[y == label] for label in self.classes_]
        floor = SHRINKAGE * (X.var(axis=0).mean() or 1) * np.eye(X.shape[1])
        covariances = [(1 - SHRINKAGE) * np.cov(rows.T, bias=True) + floor for rows in by_class]
        decomposed = [np.linalg.eigh(covariance) for covariance in covariances]
        self.means_ = np.array([rows.mean(axis=0) for rows in by_class])
        self.scalings_ = [one.eigenvalues for one in decomposed]
        self.rotations_ = [one.eigenvectors for one in decomposed]
        if self.store_covariance:
            self.covariance_ = covariances
        return self
