"""Steps that rescale, expand or project the features."""

from mlexp.registry.entries import Step

ENTRIES = {
    "scale": Step(
        summary="Standardise, or scale by another `method`; sparse features are not centred",
        transformer="mlexp.estimators.matrices.Scale",
        tune={"method": ["standard", "minmax", "robust"]},
    ),
    "polynomial": Step(
        summary="Powers and products of the features",
        transformer="sklearn.preprocessing.PolynomialFeatures",
        needs_scaling=True,
        tune={"degree": [1, 2, 3]},
    ),
    "pca": Step(
        summary="Principal components",
        transformer="sklearn.decomposition.PCA",
        dense=True,
        needs_scaling=True,
        tune={"n_components": [0.5, 0.8, 0.9, 0.95, 0.99]},
    ),
    "svd": Step(
        summary="Truncated singular value decomposition, for sparse features (LSA)",
        transformer="sklearn.decomposition.TruncatedSVD",
        needs_scaling=True,
        tune={"n_components": [2, 10, 30, 100]},
    ),
}
