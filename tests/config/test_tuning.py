import math

from sklearn.model_selection import ParameterGrid

from mlexp.config import yaml_io


def parameters(candidate):
    return [recipe.model.parameters for recipe in candidate.recipes]


def test_lists_are_tried_in_full_in_the_order_of_scikit_learn(candidates):
    (candidate,) = candidates("model: {type: svm, kernel: {tune: [rbf, poly]}, C: {tune: [10, 1, 5]}}")
    assert candidate.name == "svm"
    assert parameters(candidate) == list(ParameterGrid({"kernel": ["rbf", "poly"], "C": [10, 1, 5]}))
    assert candidate.recipes[1].tuned == {"model.C": 10, "model.kernel": "poly"}


def test_too_many_combinations_are_sampled_by_the_seed(candidates):
    axes = ", ".join(f"p{number}: {{tune: {list(range(10))}}}" for number in range(12))
    text = f"model: {{type: svm, {axes}}}\nevaluation: {{tuning: {{trials: 7}}}}"
    first, again, other = (parameters(candidates(f"{text}\nseed: {seed}")[0]) for seed in (0, 0, 1))
    assert len(set(map(str, first))) == 7
    assert first == again != other


def test_a_log_range_covers_every_decade(candidates):
    (candidate,) = candidates("model: {type: svm, C: {tune: {log: [1e-3, 100]}}}")
    decades = [math.floor(math.log10(tried["C"])) for tried in parameters(candidate)]
    assert decades == [decade for decade in range(-3, 2) for _ in range(6)]


def test_whole_bounds_give_whole_numbers_except_for_shares(candidates):
    def values(bounds):
        (candidate,) = candidates(f"model: {{type: svm, k: {{tune: {{range: {bounds}}}}}}}")
        return [tried["k"] for tried in parameters(candidate)]

    assert values([2, 5]) == [2, 3, 4, 5]
    assert all(isinstance(value, int) and 1 <= value <= 500 for value in values([1, 500]))
    assert len(values([1, 500])) == len(values([0, 1])) == 30


def test_auto_takes_the_values_of_the_registry(candidates):
    (candidate,) = candidates("""
        steps: [{type: pca, n_components: {tune: auto}}]
        model: {type: bagging, estimator: {type: svm, degree: {tune: auto}}}
        """)
    assert [recipe.tuned for recipe in candidate.recipes] == [
        {"model.estimator.degree": degree, "steps.0.n_components": size}
        for degree in (2, 3)
        for size in (2, 5)
    ]


def test_a_small_branch_is_not_crowded_out_by_a_large_one(candidates):
    ranges = "C: {tune: {log: [0.1, 9]}}, gamma: {tune: {log: [0.1, 9]}}"
    (candidate,) = candidates(f"model: {{tune: [lda, {{type: svm, {ranges}}}]}}")
    assert [recipe.model.type for recipe in candidate.recipes] == ["lda"] + ["svm"] * 29


def test_the_flag_spares_what_the_user_set_and_survives_resolving(load, candidates):
    experiment = load("seed: 0", tune=True).with_model({"grid": ["lda", {"type": "svm", "C": 3}]})
    found = candidates(experiment)
    assert [parameters(candidate) for candidate in found] == [
        [{}],
        [{"C": 3, "gamma": 0.1}, {"C": 3, "gamma": 1}],
    ]
    assert candidates(yaml_io.dump(experiment.resolved())) == found
