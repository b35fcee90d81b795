import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

import mlexp
from mlexp.errors import UserError
from mlexp.estimators.embeddings import Embeddings, locate
from mlexp.extras import why_unavailable

onnxruntime = pytest.importorskip("onnxruntime", reason=why_unavailable("embeddings"))
SENTENCES = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]


def frame(texts):
    return pd.DataFrame({"text": texts})


@pytest.fixture(scope="module")
def folder():
    try:
        return locate(Embeddings.model)[0]
    except UserError as error:
        pytest.skip(str(error))


def test_similarities_are_those_that_sentence_transformers_documents(folder):
    vectors = Embeddings().fit_transform(frame(SENTENCES))
    assert vectors.shape == (3, 384)
    np.testing.assert_allclose(
        (vectors @ vectors.T)[np.triu_indices(3, 1)], [0.6660, 0.1046, 0.1411], atol=1e-4
    )


def test_each_distinct_text_is_embedded_once_and_a_pickle_holds_no_network(folder, monkeypatch):
    embedded, run = [], onnxruntime.InferenceSession.run

    def counting(session, outputs, inputs):
        embedded.extend(inputs["input_ids"])
        return run(session, outputs, inputs)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", counting)
    embeddings = Embeddings(model=str(folder), max_length=16)
    vectors = embeddings.fit_transform(frame([SENTENCES[0], None, "", "long " * 900, SENTENCES[0]]))
    assert sorted(map(len, embedded)) == [2, 8, 16]
    pickled = pickle.dumps(embeddings)
    assert len(pickled) < 1000
    np.testing.assert_allclose(
        pickle.loads(pickled).transform(frame(SENTENCES[:1]))[0], vectors[4], atol=1e-6
    )


def test_a_changed_folder_is_another_revision(folder, tmp_path):
    shutil.copy(folder / "tokenizer.json", tmp_path)
    with pytest.raises(UserError, match="ONNX export"):
        locate(str(tmp_path))
    (tmp_path / "model.onnx").write_bytes(b"old")
    _, revision = locate(str(tmp_path))
    (tmp_path / "model.onnx").write_bytes(b"newer")
    with pytest.raises(UserError, match="Train again"):
        locate(str(tmp_path), revision)


@pytest.mark.parametrize(
    ("settings", "pooling"),
    [
        ({"pooling_mode": "cls"}, "cls"),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "cls"),
        ({"pooling_mode_cls_token": False, "pooling_mode_max_tokens": True}, "max"),
        ({"pooling_mode": "mean"}, "mean"),
        ({"pooling_mode": "weightedmean"}, None),
    ],
)
def test_auto_pooling_follows_the_models_config(tmp_path, settings, pooling):
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling" / "config.json").write_text(json.dumps(settings))
    if pooling:
        assert Embeddings()._pooling(tmp_path) == pooling
    else:
        with pytest.raises(UserError, match="weightedmean"):
            Embeddings()._pooling(tmp_path)


def test_a_stored_config_keeps_its_revision_after_the_network_is_updated(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = pd.DataFrame({"text": [f"{word} number {n}" for n in range(10) for word in ("cat", "bus")]})
    texts.assign(kind=["animal", "vehicle"] * 10).to_csv("texts.csv", index=False)
    config = {
        "dataset": {"path": "texts.csv", "target": "kind", "types": {"text": "text"}},
        "features": {"type": "embeddings", "model": Embeddings.model},
        "model": "ridge",
    }
    stored = mlexp.train(config, quiet=True).path / "config.yaml"
    assert yaml.safe_load(stored.read_text())["revisions"] == {Embeddings.model: folder.name}

    newer = shutil.copytree(folder, tmp_path / "newer")
    monkeypatch.setattr(
        "mlexp.estimators.embeddings._download", lambda _, commit: folder if commit else newer
    )
    assert "revision='newer'" in repr(mlexp.pipeline(config).get_params())
    assert f"revision='{folder.name}'" in repr(mlexp.pipeline(stored).get_params())
