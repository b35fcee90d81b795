"""Our estimators pass scikit-learn's own checks, and each exception has its reason here."""

import importlib
import inspect
import pkgutil

import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import mlexp.estimators
from mlexp.estimators import capped
from mlexp.estimators.bayesian_network import BayesianNetwork
from mlexp.estimators.calibrated_svm import CalibratedSVM
from mlexp.estimators.clustering import DensityClusters, RandomClusters
from mlexp.estimators.discriminant import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from mlexp.estimators.few_labels import LabelSpreading, SelfTraining
from mlexp.estimators.genetic_program import GeneticClassifier, GeneticRegressor
from mlexp.estimators.hierarchical import Hierarchical
from mlexp.estimators.kernel_ridge import KernelRidgeClassifier, KernelRidgeRegressor
from mlexp.estimators.lightgbm import LightGBMClassifier, LightGBMRegressor
from mlexp.estimators.lvq import LVQ
from mlexp.estimators.manifold import Manifold
from mlexp.estimators.matrices import Densify, Scale
from mlexp.estimators.measured import Measured
from mlexp.estimators.memory_based import MemoryBased
from mlexp.estimators.multiway_tree import MultiwayTree
from mlexp.estimators.network import NetworkClassifier, NetworkRegressor
from mlexp.estimators.ordinal import OrdinalRegression
from mlexp.estimators.representations import Autoencoder, Discretize, StandardisedRBM, Topics
from mlexp.estimators.resampling import Oversample, RowSample, Undersample
from mlexp.estimators.rule_list import RuleList
from mlexp.estimators.selection import DropCorrelated, SelectBest, VarianceThreshold
from mlexp.estimators.threshold import Threshold

CHECKED = [
    Autoencoder(max_iter=5),
    BayesianNetwork(),
    Densify(),
    DensityClusters(),
    Discretize(),
    Discretize(strategy="mdl"),
    DropCorrelated(),
    GeneticClassifier(population_size=25, generations=2),
    GeneticRegressor(population_size=25, generations=2),
    Hierarchical(GaussianNB()),
    CalibratedSVM(),
    KernelRidgeClassifier(relevance_rounds=1),
    KernelRidgeRegressor(landmarks=50, relevance_rounds=1),
    LightGBMClassifier(max_rounds=10),
    LightGBMRegressor(max_rounds=10),
    NetworkClassifier(hidden_layer_sizes=(8,)),
    NetworkRegressor(hidden_layer_sizes=(8,)),
    LVQ(max_iter=2),
    LabelSpreading(),
    LinearDiscriminantAnalysis(),
    Manifold(),
    Manifold(method="locally_linear"),
    MemoryBased(),
    MultiwayTree(),
    OrdinalRegression(),
    Oversample(),
    QuadraticDiscriminantAnalysis(),
    RandomClusters(),
    RuleList(),
    RowSample(max_rows=15),
    Scale(),
    SelectBest(k=1),
    SelfTraining(GaussianNB()),
    StandardisedRBM(n_components=4, n_iter=2),
    Threshold(LogisticRegression(), threshold=0.5),
    Topics(max_iter=500),
    Undersample(),
    VarianceThreshold(),
    capped.PCA(),
    capped.RFE(DecisionTreeClassifier(random_state=0)),
    capped.SequentialFeatureSelector(GaussianNB(), n_features_to_select=1, cv=2),
    capped.TruncatedSVD(),
]

OWN_MESSAGE = "It refuses the input, but in words meant for mlexp's users."
SCORE_IS_A_PARAMETER = "The check calls `score`, which here is a documented parameter and not a method."
KEEPS_ONE_FEATURE = "The check gives it one feature, which it keeps without looking at the values."
RANDOM_SCORE = "`score_samples` is a random estimate, as in scikit-learn's BernoulliRBM."
SETS_ROWS_ASIDE = "It sets rows aside at random, and a weight keeps a row whole where its copies would part."
DENSE_WEIGHTS = {"check_sample_weight_equivalence_on_dense_data": SETS_ROWS_ASIDE}
ANY_WEIGHTS = DENSE_WEIGHTS | {"check_sample_weight_equivalence_on_sparse_data": SETS_ROWS_ASIDE}
EXPECTED_FAILURES = {
    **dict.fromkeys([CalibratedSVM, LightGBMClassifier, LightGBMRegressor], ANY_WEIGHTS),
    **dict.fromkeys([NetworkClassifier, NetworkRegressor], DENSE_WEIGHTS),
    MemoryBased: {"check_dict_unchanged": "`predict` keeps its search index for the next call."},
    RandomClusters: {"check_clustering": "It is the baseline, and is not meant to find the clusters."},
    SelectBest: {
        "check_fit_score_takes_y": SCORE_IS_A_PARAMETER,
        "check_n_features_in_after_fitting": SCORE_IS_A_PARAMETER,
        "check_pipeline_consistency": SCORE_IS_A_PARAMETER,
    },
    SelfTraining: {
        "check_classifiers_classes": "As in scikit-learn's class, -1 is unlabelled, so `y` cannot be text.",
        "check_non_transformer_estimators_n_iter": "As in scikit-learn's class, full labels need 0 rounds.",
    },
    StandardisedRBM: {
        "check_methods_sample_order_invariance": RANDOM_SCORE,
        "check_methods_subset_invariance": RANDOM_SCORE,
    },
    Threshold: {"check_classifier_not_supporting_multiclass": OWN_MESSAGE},
    capped.RFE: {
        "check_complex_data": KEEPS_ONE_FEATURE,
        "check_supervised_y_2d": "It hands `y` on to its estimator, and a tree takes a column quietly.",
    },
    capped.SequentialFeatureSelector: {"check_complex_data": KEEPS_ONE_FEATURE},
}

# The checks feed an estimator matrices of numbers, with one target. These classes cannot take that.
# Nor can any subclass of Measured, as those read the raw columns of a frame, such as text.
RAW_FRAME = "It reads the raw columns of a frame by name."
BASE_CLASS = "It is a base class, whose subclasses are checked."
SPELLS_LABELS = "It wraps a model that is already fitted, to spell its predictions."
PIPELINE = "It is a Pipeline, which fits its steps in place and so fails the checks in scikit-learn too."
STREAM = "It is made only for a stream, whose rows have been checked."
OPTIONAL_BOOSTING = "Its library is optional, and it shares its conventions with the LightGBM classes."
NOT_CHECKED = {
    "Clip": STREAM,
    "BoostedClasses": BASE_CLASS,
    "BoostedNumbers": BASE_CLASS,
    "Boosting": BASE_CLASS,
    **dict.fromkeys(["CatBoost", "CatBoostClassifier", "CatBoostRegressor"], OPTIONAL_BOOSTING),
    **dict.fromkeys(["XGBoost", "XGBoostClassifier", "XGBoostRegressor"], OPTIONAL_BOOSTING),
    "ColumnClassifier": BASE_CLASS,
    "Ensemble": RAW_FRAME,
    "EnsembleClassifier": RAW_FRAME,
    "EnsembleRegressor": RAW_FRAME,
    "FeatureGroups": RAW_FRAME,
    "FineTuned": RAW_FRAME,
    "GeneticProgram": BASE_CLASS,
    "Group": RAW_FRAME,
    "HiddenMarkovModel": RAW_FRAME,
    "InnerFolds": "It is a splitter, and has no `fit`.",
    "KernelRidge": BASE_CLASS,
    "LastClass": RAW_FRAME,
    "LastNumber": RAW_FRAME,
    "LastValue": RAW_FRAME,
    "LightGBM": BASE_CLASS,
    "LeastCost": "It wraps a model that may be fitted already, and its costs fix the classes.",
    "MatrixFactorization": RAW_FRAME,
    "MostFrequentTag": RAW_FRAME,
    "MultiLabel": "Its target is always a matrix, with a column for each label.",
    "Network": BASE_CLASS,
    "OneRule": RAW_FRAME,
    "RawRows": RAW_FRAME,
    "ResamplingPipeline": PIPELINE,
    "RewardLearner": STREAM,
    "RunningMajority": STREAM,
    "RunningMean": STREAM,
    "Sampler": BASE_CLASS,
    "Selector": BASE_CLASS,
    "SpelledClasses": SPELLS_LABELS,
    "SpelledLabels": SPELLS_LABELS,
    "Tagger": RAW_FRAME,
    "TemperatureScaled": "It wraps a model that is already fitted, to give it probabilities.",
    "TransformerClassifier": RAW_FRAME,
    "TransformerRegressor": RAW_FRAME,
    "TransformerTagger": RAW_FRAME,
    "WeightedPipeline": PIPELINE,
}


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):  # the matrices are tiny, and threads only slow them down
        yield


@pytest.mark.filterwarnings("ignore")  # the checks' odd data makes solvers warn
@parametrize_with_checks(
    CHECKED,
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES.get(type(estimator), {}),
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def estimator_classes():
    for found in pkgutil.walk_packages(mlexp.estimators.__path__, "mlexp.estimators."):
        for _, member in inspect.getmembers(importlib.import_module(found.name), inspect.isclass):
            if member.__module__ == found.name and issubclass(member, BaseEstimator):
                yield member


def test_every_estimator_is_checked_or_has_a_reason():
    checked = {type(estimator) for estimator in CHECKED}
    others = [one for one in estimator_classes() if one not in checked and not issubclass(one, Measured)]
    assert {one.__name__ for one in others} == set(NOT_CHECKED)
