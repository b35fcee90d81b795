import re
from pathlib import Path

import pandas as pd
import pytest

from mlexp.commands.init import starter_config
from mlexp.config.experiment import load_experiment
from mlexp.data.load import load
from mlexp.report.terminal import Screen


@pytest.fixture
def starter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    columns = {"row": range(60), "a: b #c": [0.5, 1.5, None] * 20, "two\nlines": ["x\ny", "z"] * 30}
    pd.DataFrame(columns | {"007": ["no", "no", "yes", "no"] * 15}).to_csv("my data.csv", index=False)
    return lambda *arguments: starter_config(load_experiment("my data.csv", *arguments), Screen(quiet=True))


def dataset_of(text):
    Path("starter.yaml").write_text(text, encoding="utf-8")
    return load_experiment("starter.yaml").datasets()["my_data"]


def test_unedited_it_is_the_same_experiment(starter):
    text = starter("007", ["dataset.ignore=row"])
    assert "path: my data.csv" in text
    assert (
        dataset_of(text)
        == load_experiment("my data.csv", "007", ["dataset.ignore=row"]).datasets()["my_data"]
    )


def test_its_suggestions_can_be_uncommented(starter):
    text = starter("007")
    config = dataset_of(re.sub(r"(?m)^(    |  (?=# (task|positive)))# ", r"\1", text))
    assert (config.task, config.positive) == ("classification", "yes")
    assert config.types == load(dataset_of(text)).types
    assert re.search(r"# row: \w+ +# left out", text)


def test_without_a_target_it_suggests_the_last_column(starter):
    assert "# target: '007'" in starter()
