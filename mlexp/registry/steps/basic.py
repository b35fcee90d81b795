"""Steps that rescale, expand or project the features."""

from math import comb

from mlexp.errors import UserError
from mlexp.registry.entries import Call, Context, Step

COPIES_OF_A_SPARSE_ROW = 50
"""Sparse features cost no memory by the row, but solvers and reports hold many values for each."""


def within_memory(call: Call, context: Context) -> Call:
    from mlexp.data.limits import too_large

    degree = call.parameters.get("degree", 2)
    degree = degree[-1] if isinstance(degree, list) and degree else degree
    if not context.count or not isinstance(degree, int) or degree < 2:
        return call
    features, rows = context.count(), len(context.problem.dataset.parts["train"])
    pool = features if call.parameters.get("interaction_only") else features + degree
    products = comb(pool, min(degree, pool // 2, 20))
    sparse = context.wide or context.output == "binary"
    if too_large(min(rows, COPIES_OF_A_SPARSE_ROW) if sparse else rows, min(products, 10**18)):
        raise UserError(
            f"{context.source} number {features:,}, and their products up to degree {degree} would not fit "
            "in memory. Put `select_k_best` or `svd` first, or lower the degree.",
            context.key,
        )
    return call


ENTRIES = {
    "scale": Step(
        summary="Standardise, or scale by another `method`; sparse features are not centred",
        transformer="mlexp.estimators.matrices.Scale",
        keeps_count=True,
        tune={"method": ["standard", "minmax", "robust"]},
    ),
    "polynomial": Step(
        summary="Powers and products of the features",
        transformer="sklearn.preprocessing.PolynomialFeatures",
        needs_scaling=True,
        adapt=within_memory,
        tune={"degree": [1, 2, 3]},
    ),
    "pca": Step(
        summary="Principal components",
        transformer="mlexp.estimators.capped.PCA",
        dense=True,
        # Other candidates share its input.
        adapt=lambda call, context: call.without("copy"),
        needs_scaling=True,
        tune={"n_components": [0.5, 0.8, 0.9, 0.95, 0.99]},
    ),
    "svd": Step(
        summary="Truncated singular value decomposition, for sparse features (LSA)",
        transformer="mlexp.estimators.capped.TruncatedSVD",
        needs_scaling=True,
        tune={"n_components": [2, 10, 30, 100]},
    ),
}
