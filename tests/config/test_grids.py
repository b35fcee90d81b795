import pytest

from mlexp.config.candidate import Component


def test_nested_grids_give_every_combination_a_short_name(candidates):
    found = candidates("""
        features:
          words: {type: tfidf, columns: text, ngram_range: {grid: [[1, 1], [1, 2]]}}
        model:
          grid: [naive_bayes, {type: linear_svm, tol: 0.1, C: {grid: [0.1, 1]}}]
        """)
    assert [candidate.name for candidate in found] == [
        f"{model}, ngram_range={sizes}{penalty}"
        for sizes in ("(1, 1)", "(1, 2)")
        for model, penalty in (("naive_bayes", ""), ("linear_svm", ", C=0.1"), ("linear_svm", ", C=1"))
    ]
    assert found[-1].settings == {"model": "linear_svm", "features.words.ngram_range": [1, 2], "model.C": 1}
    (recipe,) = found[-1].recipes
    assert recipe.model == Component("linear_svm", {"tol": 0.1, "C": 1})
    assert recipe.model.key == ("model", "grid", 1)
    assert recipe.features == {"words": Component("tfidf", {"columns": "text", "ngram_range": [1, 2]})}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("model: {type: svm, C: 3}", ["svm"]),
        ("model: {type: {grid: [svm, ridge]}}", ["svm", "ridge"]),
        ("model: {grid: [svm, svm]}", ["svm", "svm #2"]),
        ("model: {grid: [svm, __main__.Trimmed]}", ["svm", "Trimmed"]),
        ("model: {grid: [svm, {type: svm, C: 2}]}", ["svm", "svm, C=2"]),
        ("model: {grid: [svm, {type: svm, C: {tune: [1, 2]}}]}", ["svm", "svm, C=tuned"]),
        ("model: {grid: [{type: svm, tol: 1, C: 1}, {type: svm, tol: 1, C: 2}]}", ["svm, C=1", "svm, C=2"]),
        ("model: {grid: {small: {type: svm, C: 1}, large: {type: svm, C: 9}}}", ["small", "large"]),
        ("model: {type: svm, C: {grid: {soft: 1, hard: 9}}}", ["svm, soft", "svm, hard"]),
        ("model: {grid: [knn, {grid: [svm, lda]}]}", ["knn", "svm", "lda"]),
        (
            "model: {type: bagging, estimator: {grid: [svm, knn]}}",
            ["bagging, estimator=svm", "bagging, estimator=knn"],
        ),
        ("model: svm\nsteps: [scale, {grid: [null, pca]}]", ["svm, no pca", "svm, pca"]),
        ("model: svm\nsteps: {grid: [[pca], [scale, pca]]}", ["svm, pca", "svm, scale+pca"]),
        ("model: svm\nfeatures: {grid: [counts, tfidf]}", ["svm, features=counts", "svm, features=tfidf"]),
        ("model: svm\nfeatures: {grid: {a: {w: counts}, b: {w: tfidf}}}", ["svm, a", "svm, b"]),
        (
            "model: svm\nfeatures: {a: {type: x, size: {grid: [1]}}, b: {type: x, size: {grid: [2]}}}",
            ["svm, a.size=1, b.size=2"],
        ),
        (
            "model: svm\nfeatures: {a: {grid: [tfidf, null]}, b: {grid: [style, null]}}",
            ["svm, a=tfidf, b=style", "svm, a=tfidf, b=none", "svm, a=none, b=style"],
        ),
    ],
)
def test_names_hold_only_what_differs(candidates, text, names):
    assert [candidate.name for candidate in candidates(text)] == names


@pytest.mark.parametrize(
    ("written", "groups"),
    [
        ("auto", None),
        ("tfidf", {"tfidf": Component("tfidf")}),
        ("{type: tfidf, min_df: 2}", {"tfidf": Component("tfidf", {"min_df": 2})}),
        ("[tfidf, style]", {"tfidf": Component("tfidf"), "style": Component("style")}),
        ("{a: auto, b: null}", {"a": Component("auto")}),
        ("{type: {type: one_hot, columns: 7}}", {"type": Component("one_hot", {"columns": "7"})}),
    ],
)
def test_ways_to_write_features(candidates, written, groups):
    assert candidates(f"model: svm\nfeatures: {written}")[0].recipes[0].features == groups


def test_estimators_hold_components(candidates):
    (candidate,) = candidates(
        "model: {type: stacking, estimators: [knn, {type: svm, C: 2}], final_estimator: lda}"
    )
    assert candidate.recipes[0].model.parameters == {
        "estimators": [Component("knn"), Component("svm", {"C": 2})],
        "final_estimator": Component("lda"),
    }


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("{path: {grid: [iris.arff.gz, 'sklearn:wine']}}", ["iris", "wine"]),
        ("{path: {grid: [a/train.csv, b/train.csv]}}", ["a", "b"]),
        ("{path: {grid: [d.csv, D.tsv]}}", ["d", "D-2"]),
        ("{path: d.csv, target: {grid: [x, 'weight [kg]/m']}}", ["x", "weight_kg_m"]),
        ("{path: {grid: [a.csv, b.csv]}, target: {grid: [x, y]}}", ["a-x", "a-y", "b-x", "b-y"]),
        ("{grid: [{path: a.csv, target: x}, {path: b.csv, target: y}]}", ["a", "b"]),
        ("{grid: {../up: a.csv, second: b.csv}}", ["up", "second"]),
        ("{path: d.csv, where: {grid: [null, {age: {min: 18}}]}}", ["all", "age_min_18"]),
        ("{path: d.csv, where: {grid: [1, 2]}, types: {grid: number}}", ["d"]),
    ],
)
def test_grids_over_rows_or_target_make_data_sets(load, written, names):
    assert list(load(f"dataset: {written}").datasets()) == names


def test_grids_over_columns_make_candidates_within_each_data_set(candidates):
    found = candidates("dataset: {path: {grid: [a.csv, b.csv]}, ignore: {grid: [age, sex]}}\nmodel: svm")
    assert [candidate.name for candidate in found] == ["svm, ignore=age", "svm, ignore=sex"] * 2
    assert [candidate.dataset.ignore for candidate in found] == [["age"], ["sex"]] * 2


def test_a_huge_grid_is_refused_without_being_listed(error):
    axes = ", ".join(f"p{number}: {{grid: {list(range(10))}}}" for number in range(12))
    assert "1,000,000,000,000 candidates, and the limit is 10,000" in error(f"model: {{type: svm, {axes}}}")
