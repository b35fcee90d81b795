import textwrap

import pytest

from mlexp.config.experiment import load_experiment
from mlexp.errors import UserError

KNOWN_VALUES = {
    "svm": ({"C": [1, 10], "gamma": [0.1, 1]}, {"C": [1, 10], "gamma": [0.1, 1], "degree": [2, 3]}),
    "pca": ({}, {"n_components": [2, 5]}),
}


def tunable(section, kind):
    return KNOWN_VALUES.get(kind, ({}, {}))


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads YAML text from `study.yaml`, adding a data set at the end if it has none."""
    monkeypatch.chdir(tmp_path)

    def load(text, **options):
        text = textwrap.dedent(text).lstrip("\n")
        data = "" if "dataset:" in text else "\ndataset: {path: data.csv, target: y}\n"
        (tmp_path / "study.yaml").write_text(text + data, encoding="utf-8")
        return load_experiment("study.yaml", **options)

    return load


@pytest.fixture
def candidates(load):
    def candidates(source, **options):
        experiment = load(source, **options) if isinstance(source, str) else source
        return [candidate for group in experiment.candidates(tunable).values() for candidate in group]

    return candidates


@pytest.fixture
def error(candidates):
    def error(text, **options):
        with pytest.raises(UserError) as caught:
            candidates(text, **options)
        return str(caught.value)

    return error
