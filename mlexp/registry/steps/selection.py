"""Steps that keep some of the features."""

from mlexp.config.candidate import Component
from mlexp.registry.entries import Call, Context, Step


def best(call: Call, context: Context) -> Call:
    return call.with_defaults(numeric_target=context.problem.task.role == "regressor")


def elimination(call: Call, context: Context) -> Call:
    # Dropping thousands of terms one by one would take as many fits.
    return call.with_defaults(step=0.1) if context.wide else call


def forward(call: Call, context: Context) -> Call:
    if call.parameters.get("n_features_to_select", "auto") == "auto":
        call = call.with_defaults(tol=0.001)
    return call.with_defaults(cv=context.problem.inner_folds())


ENTRIES = {
    "variance_threshold": Step(
        summary="Drop the features whose variance is not above `threshold`",
        transformer="mlexp.estimators.selection.VarianceThreshold",
        output=None,
        tune={"threshold": [0.0, 0.01, 0.05]},
    ),
    "drop_correlated": Step(
        summary="Drop each feature that correlates above `threshold` with an earlier one",
        transformer="mlexp.estimators.selection.DropCorrelated",
        output=None,
        tune={"threshold": [0.7, 0.8, 0.9, 0.95, 0.99]},
    ),
    "select_k_best": Step(
        summary="The `k` best features by `score`: f, chi2 or information_gain",
        transformer="mlexp.estimators.selection.SelectBest",
        output=None,
        supervised=True,
        adapt=best,
        tune={"k": [3, 10, 30, 100, 1000, "all"], "score": ["f", "chi2", "information_gain"]},
    ),
    "select_from_model": Step(
        summary="The features that matter to an `estimator`, by default extra trees",
        transformer="sklearn.feature_selection.SelectFromModel",
        defaults={"estimator": Component("extra_trees")},
        output=None,
        needs_scaling=True,
        supervised=True,
        tune={"threshold": ["0.5*mean", "median", "mean"]},
    ),
    "rfe": Step(
        summary="Recursive feature elimination with an `estimator`, by default ridge",
        transformer="mlexp.estimators.capped.RFE",
        defaults={"estimator": Component("ridge")},
        output=None,
        needs_scaling=True,
        supervised=True,
        adapt=elimination,
        tune={"n_features_to_select": [0.25, 0.5, 0.75]},
    ),
    "forward_selection": Step(
        summary="Add features while an `estimator`'s cross-validated score rises, by default ridge's",
        transformer="mlexp.estimators.capped.SequentialFeatureSelector",
        defaults={"estimator": Component("ridge")},
        output=None,
        needs_scaling=True,
        supervised=True,
        adapt=forward,
        tune={"n_features_to_select": [0.25, 0.5, 0.75]},
    ),
}
