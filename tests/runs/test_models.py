import importlib
import json
import sys
from types import ModuleType

import joblib
import pytest
from sklearn.dummy import DummyRegressor

from mlexp.errors import UserError
from mlexp.runs.folder import RunFolder

PLUGIN = "class Model:\n    def answer(self):\n        return {}\n"


@pytest.fixture
def folder(tmp_path):
    folder = RunFolder.start(tmp_path / "my runs", "train", "demo")
    folder.write_config("dataset: {path: data.csv}")
    folder.write_model(DummyRegressor().fit([[0], [0]], [1, 3]), {"task": "regression"}, {})
    return folder


def test_the_model_loads_here_and_with_plain_joblib(folder):
    model, manifest = folder.read_model()
    assert (model.predict([[0]]), manifest) == ([2], {"task": "regression"})
    assert joblib.load(folder.path / "model.joblib").predict([[0]]) == [2]


def test_another_scikit_learn_is_noticed_before_loading(folder):
    (folder.path / "model.json").write_text(json.dumps({"scikit-learn": "0.24.2"}))
    (folder.path / "model.joblib").write_bytes(b"loading this would be another error")
    with pytest.raises(UserError, match=r"saved under scikit-learn 0\.24\.2") as raised:
        folder.read_model()
    assert f"mlexp train '{folder.path / 'config.yaml'}'" in raised.value.message


def test_a_damaged_model_says_how_to_refit(folder):
    (folder.path / "model.joblib").write_bytes(b"\x80\x05half")
    with pytest.raises(UserError, match=r"cannot be loaded.*mlexp train"):
        folder.read_model()


@pytest.mark.parametrize("config", ["dataset: {path: <DataFrame>}", "model: __main__.Model"])
def test_the_advice_is_no_config_that_cannot_be_run(folder, config):
    folder.write_config(config)
    (folder.path / "model.joblib").write_bytes(b"\x80\x05half")
    with pytest.raises(UserError, match="Run the notebook or script") as raised:
        folder.read_model()
    assert "config.yaml" not in raised.value.message


def test_a_notebooks_class_outlives_the_notebook_but_not_its_python(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
        exec(PLUGIN.format(7), vars(notebook))
        folder.write_config("model: __main__.Model")
        folder.write_model(notebook.Model(), {}, {})
    assert folder.read_model()[0].answer() == 7
    folder.record(versions={"python": "3.0.1"})
    with pytest.raises(UserError, match=r"compiled by Python 3\.0,"):
        folder.read_model()


def test_a_run_without_a_model_says_where_there_is_one(tmp_path):
    folder = RunFolder.start(tmp_path, "crossval", "demo")
    with pytest.raises(UserError, match="`crossval` saves no model"):
        folder.read_model()
    folder.write_model("model", {}, {}, part="iris")
    with pytest.raises(UserError, match="Name its subfolder: iris"):
        folder.read_model()


def test_the_model_keeps_the_plug_in_that_it_was_fitted_with(folder, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_model.py").write_text(PLUGIN.format(1))
    module = importlib.import_module("own_model")
    try:
        folder.write_model(module.Model(), {}, {"own_model.py": PLUGIN.format(1).encode()})
        (tmp_path / "own_model.py").write_text(PLUGIN.format(222))
        assert importlib.reload(module).Model().answer() == 222
        assert folder.read_model()[0].answer() == 1
        assert sys.modules["own_model"] is module
    finally:
        del sys.modules["own_model"]
