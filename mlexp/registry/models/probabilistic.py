"""The baseline, and models of how each class's rows are distributed."""

from mlexp.errors import no_such
from mlexp.registry.entries import Call, Context, Model

VARIANTS = ("gaussian", "multinomial", "bernoulli", "complement", "categorical")
VARIANT_FOR = {"continuous": "gaussian", "counts": "multinomial", "binary": "bernoulli"}


def naive_bayes(call: Call, context: Context) -> Call:
    """Choose the scikit-learn class of the `variant`, which by default suits the kind of features."""
    variant = call.parameters.get("variant", VARIANT_FOR[context.output])
    if variant not in VARIANTS:
        raise no_such("variant", variant, VARIANTS, (*context.key, "variant"))
    call = Call(f"sklearn.naive_bayes.{variant.title()}NB", call.without("variant").parameters)
    if {"alpha", "var_smoothing"} <= call.parameters.keys():
        # `--tune` offers both kinds of smoothing, and a variant has one.
        call = call.without("alpha" if variant == "gaussian" else "var_smoothing")
    if variant == "multinomial" and context.automatic and context.wide:
        # Tf-idf weights are far smaller than the counts that add-one smoothing suits.
        return call.with_defaults(alpha=0.05)
    return call


def lda_solver(call: Call, context: Context) -> Call:
    """Choose a solver that allows `shrinkage`, which scikit-learn's default solver does not."""
    if "shrinkage" in call.parameters:
        return call.with_defaults(solver="lsqr")
    return call


def shrunk(call: Call, context: Context) -> Call:
    """Shrink the covariances of QDA on automatic features, with a solver that allows it."""
    # One-hot and constant columns make each class's covariance singular.
    if context.automatic and not call.parameters.keys() & {"solver", "reg_param"}:
        return call.with_defaults(solver="eigen", shrinkage=0.1)
    if "shrinkage" in call.parameters:
        return call.with_defaults(solver="eigen")
    return call


def baseline(call: Call, context: Context) -> Call:
    """Where a target drifts, any model beats the mean by repeating the last value. So must the baseline."""
    problem = context.problem
    if problem.truth.times is None or problem.task.several_targets or call.parameters:
        return call
    if problem.truth.costs:  # the baseline is then the cheapest constant answer
        return call
    name = "LastClass" if problem.task.role == "classifier" else "LastNumber"
    return Call(
        f"mlexp.estimators.last_value.{name}", {"time": problem.dataset.time, "series": problem.series}
    )


ENTRIES = {
    "baseline": Model(
        summary="The most frequent class or the mean; in time order, the last value where that is better",
        classifier="sklearn.dummy.DummyClassifier",
        regressor="sklearn.dummy.DummyRegressor",
        reads="rows",
        adapt=baseline,
        column_parameters=("time", "series"),
        seconds=lambda rows, columns: 0.001,
    ),
    "naive_bayes": Model(
        summary="Naive Bayes; the `variant` follows the features",
        classifier="sklearn.naive_bayes.MultinomialNB",
        prefers_sparse=True,
        prefers_counts=True,
        adapt=naive_bayes,
        options=("variant",),
        tune={"alpha": [0.01, 0.03, 0.1, 0.3, 1, 3], "var_smoothing": [1e-9, 1e-6, 1e-3, 1e-1]},
        seconds=lambda rows, columns: 0.002 + rows * columns * 1e-8,
        complexity=1,
    ),
    "lda": Model(
        summary="Linear discriminant analysis",
        classifier="mlexp.estimators.discriminant.LinearDiscriminantAnalysis",
        dense=True,
        needs_scaling=True,
        adapt=lda_solver,
        tune={"shrinkage": [0.0, 0.01, 0.1, 0.3, 0.6]},
        complexity=1,
    ),
    "qda": Model(
        summary="Quadratic discriminant analysis",
        classifier="mlexp.estimators.discriminant.QuadraticDiscriminantAnalysis",
        dense=True,
        needs_scaling=True,
        adapt=shrunk,
        tune={"shrinkage": [0.01, 0.1, 0.3, 0.6]},
    ),
}
