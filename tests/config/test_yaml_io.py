from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlexp.config import yaml_io
from mlexp.config.experiment import load_experiment
from mlexp.config.values import interpret

LABELS = [
    "no",
    "yes",
    "on",
    "+1",
    "-1",
    "007",
    "1.0",
    "1e3",
    "True",
    "None",
    "NULL",
    "1_000",
    "2021-03-04",
    "0x1F",
]


@pytest.mark.parametrize("label", LABELS)
def test_labels_keep_their_spelling_in_the_file_and_when_resolved(load, label):
    experiment = load(f"""
        dataset:
          path: data.csv
          target: {label}
          positive: {label}
          relabel: {{{label}: {label}}}
          where: {{a: {label}, b: [{label}], c: {{not: {label}}}}}
          missing: [{label}]
          columns: [{label}]
          types: {{a: [{label}, other]}}
        """)
    for loaded in (experiment, load(yaml_io.dump(experiment.resolved()))):
        dataset = loaded.datasets()["data"]
        assert dataset.positive == label
        assert dataset.target == dataset.missing == dataset.columns == [label]
        assert dataset.relabel == {label: label}
        assert dataset.where == {"a": label, "b": [label], "c": {"not": label}}
        assert dataset.types == {"a": [label, "other"]}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("1e-3", 0.001),
        ("010", 10),
        ("10_000", 10000),
        ("1.", 1.0),
        ("inf", float("inf")),
        ("no", False),
        ("False", False),
        ("yes", True),
        ("None", None),
        ("null", None),
        ("none", "none"),
        ("'10'", "10"),
        ("(1, 2)", [1, 2]),
        ("12:30", "12:30"),
        ("2**3", "2**3"),
    ],
)
def test_parameters_mean_what_was_intended(candidates, typed, meant):
    (candidate,) = candidates(f"model:\n  type: svm\n  C: {typed}")
    value = candidate.recipes[0].model.parameters["C"]
    assert (value, type(value)) == (meant, type(meant))


def test_switches_bounds_and_the_key_on(load):
    experiment = load("""
        dataset:
          path: data.csv
          header: no
          missing: [NA, ?, null]
          positive: null
          join: {path: users.csv, on: user, header: yes}
          where: {age: {min: 1e1}, day: {max: 2021-03-04}, job: {missing: no}}
        evaluation: {ablation: yes, stratify: off}
        """)
    dataset = experiment.datasets()["data"]
    assert (dataset.header, dataset.missing, dataset.positive) == (False, ["NA", "?", "null"], None)
    assert (dataset.join[0].on, dataset.join[0].header) == (["user"], True)
    assert dataset.where == {"age": {"min": 10}, "day": {"max": "2021-03-04"}, "job": {"missing": False}}
    assert experiment.evaluation.ablation is True
    assert experiment.evaluation.stratify is False


def test_anchors_and_merges(candidates):
    found = candidates("model: {grid: [&base {type: svm, C: 1, kernel: poly}, {<<: *base, C: 2}]}")
    assert found[1].recipes[0].model.parameters == {"C": 2, "kernel": "poly"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_saved_on_windows(tmp_path, encoding):
    path = tmp_path / "study.YML"
    path.write_bytes("dataset:\r\n  path: data.csv\r\n  target: qualité\r\n".encode(encoding))
    assert load_experiment(path).datasets()["data"].target == ["qualité"]


def test_no_break_spaces_from_a_web_page(load):
    experiment = load("dataset:\n\xa0\xa0path:\xa0data.csv\n\xa0\xa0target: a\xa0b")
    assert experiment.datasets()["data"].target == ["a\xa0b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: svm\nseed: 1\nmodel: knn", "study.yaml:3: model: this key is already set on line 1."),
        ("model:\n\ttype: svm", "Indent with spaces"),
        ("model: {type: svm\nseed: 1", "bracket that opens on line 1"),
        ("model: !!python/name:len ''", "study.yaml:1: model: tags such as"),
        ("model: " + "[" * 60 + "]" * 60, "at most 50 levels"),
        ("model:\n" + "- " * 5_000, "at most 50 levels"),
        ("model: &self [*self]", "at most 50 levels"),
        ("#" * 1_000_001, "at most 1,000,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_is_refused_with_a_reason(error, text, message):
    assert message in error(text)


def test_aliases_cannot_multiply_without_limit(error):
    lines = ["a0: &a0 [x]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12))]
    assert "at most 200,000 values" in error("\n".join(lines))


words = st.text(max_size=6) | st.sampled_from([*LABELS, "?", "<<", "~", "(1, 2)", "inf", "a: b"])
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | words
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=8)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(values)
def test_what_is_dumped_loads_back(value):
    for text in (yaml_io.dump({"C": value}), f"C: {yaml_io.inline(value)}"):
        assert repr(interpret(yaml_io.parse(text, "").content, ("model",), Path())) == repr({"C": value})


def test_listed_words_stay_words(tmp_path):
    group = "{type: tfidf, stop_words: [the, on, no, 1]}"
    (tmp_path / "words.yaml").write_text(f"dataset: {{path: a.csv}}\nfeatures: {{text: {group}}}\n")
    features = load_experiment(tmp_path / "words.yaml").resolved()["features"]
    assert features["text"]["stop_words"] == ["the", "on", "no", "1"]
