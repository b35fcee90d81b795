"""Vectors equal those of each network's own library."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import mlexp
from mlexp.data.media import ImageFile, SoundFile
from mlexp.errors import UserError
from mlexp.estimators.embeddings import Embeddings
from mlexp.estimators.pretrained.embeddings import NetworkEmbeddings
from mlexp.estimators.pretrained.hub import Checkpoint
from mlexp.registry.networks import SMALL_ENGLISH
from tests.media_files import blotches, tone, write_images

TEXTS = ["The weather is lovely today.", "", "Sunny!", "He drove to the stadium. " * 80, "Sunny!"]
RESNET, DINO = "timm/resnet18.a1_in1k", "facebook/dinov2-small"
VIT = "timm/vit_small_patch16_224.augreg_in21k_ft_in1k"
WAV2VEC, WHISPER = "facebook/wav2vec2-base-960h", "openai/whisper-tiny"


def embedded(values, **parameters):
    return NetworkEmbeddings(**parameters).fit_transform(pd.DataFrame({"input": values}))


def assert_close(found, expected):
    np.testing.assert_allclose(found, np.asarray(expected), atol=2e-4)


@pytest.fixture
def _no_gradients():
    import torch

    with torch.no_grad():
        yield


pytestmark = pytest.mark.usefixtures("_no_gradients")


def test_texts():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(Checkpoint.find(SMALL_ENGLISH).fetch()), device="cpu")
    assert_close(embedded(TEXTS, model=SMALL_ENGLISH), model.encode(TEXTS))
    states = model[0].model(**model.tokenizer(TEXTS[2], return_tensors="pt"), output_hidden_states=True)
    expected = [states.hidden_states[layer][0].mean(0) for layer in (2, 3)]
    assert_close(embedded(TEXTS, model=SMALL_ENGLISH, layer=[2, "middle"])[2], np.concatenate(expected))
    with pytest.raises(UserError, match="layers are 0 to 6"):
        embedded(TEXTS, model=SMALL_ENGLISH, layer=7)


def test_onnx_works_beside_pytorch_and_gives_the_same_vectors():
    pytest.importorskip("onnxruntime")
    on_onnx = Embeddings().fit_transform(pd.DataFrame({"text": TEXTS}))
    assert_close(on_onnx, embedded(TEXTS, model=SMALL_ENGLISH))


def test_words_in_their_sentences():
    from transformers import AutoModel, AutoTokenizer

    folder, words = Checkpoint.find(SMALL_ENGLISH).fetch(), ["We", "saw", "unicyclists", "."]
    tokens = AutoTokenizer.from_pretrained(folder)(words, is_split_into_words=True, return_tensors="pt")
    states = AutoModel.from_pretrained(folder)(**tokens).last_hidden_state[0].numpy()
    expected = [states[np.equal(tokens.word_ids(), word)].mean(0) for word in range(len(words))]
    long = ["saw", "\u200b", *["wood"] * 600]
    frame = pd.DataFrame({"word": [*words, *long], "sentence": [1] * len(words) + [2] * len(long)})
    vectors = NetworkEmbeddings(model=SMALL_ENGLISH, reads="word").fit_transform(frame)
    assert_close(vectors[:4], expected)
    assert len(vectors) == len(frame)
    assert np.abs(vectors[1] - vectors[4]).max() > 0.1  # one word in two sentences


def test_images(tmp_path):
    import timm
    import torch
    from transformers import AutoImageProcessor, AutoModel

    images = [blotches(0), blotches(1, size=(90, 300))]
    files = []
    for image in images:
        image.save("image.png")
        files.append(ImageFile.of("", Path("image.png").read_bytes()))

    resnet = timm.create_model(f"local-dir:{Checkpoint.find(RESNET).fetch()}", pretrained=True, num_classes=0)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(resnet))
    expected = resnet.eval()(torch.stack([transform(image) for image in images]))
    assert_close(embedded([*files, None], model=RESNET, reads="image"), [*expected, expected.mean(0)])
    assert embedded(files, model=RESNET, reads="image", layer=["middle", "output"]).shape == (2, 128 + 512)

    folder = Checkpoint.find(DINO).fetch()
    pixels = AutoImageProcessor.from_pretrained(folder)(images, return_tensors="pt")
    assert_close(embedded(files, model=DINO, reads="image"), AutoModel.from_pretrained(folder)(**pixels)[1])
    with pytest.raises(UserError, match="cannot be loaded for images"):
        embedded(files, model=SMALL_ENGLISH, reads="image")


def test_a_vision_transformer_from_timm_at_another_size():
    import timm
    import torch

    image = blotches(0)
    image.save("image.png")
    file = ImageFile.of("", Path("image.png").read_bytes())
    vit = timm.create_model(
        f"local-dir:{Checkpoint.find(VIT).fetch()}", pretrained=True, num_classes=0
    ).eval()
    pixels = timm.data.create_transform(**timm.data.resolve_model_data_config(vit))(image)[None]
    assert_close(embedded([file], model=VIT, reads="image"), vit(pixels))
    vit.set_input_size(64)
    smaller = torch.nn.functional.interpolate(pixels, 64, mode="bilinear", antialias=True)
    assert_close(embedded([file], model=VIT, reads="image", size=64), vit(smaller))


@pytest.mark.parametrize("name", [WAV2VEC, WHISPER])
def test_sounds(name):
    from transformers import AutoFeatureExtractor, AutoModel

    waves = [tone(0, 440, seconds, 16_000).astype(np.float32) for seconds in (0.5, 0.001)]
    files = []
    for wave in waves:
        soundfile.write("sound.wav", wave, 16_000, subtype="FLOAT")
        files.append(SoundFile.of("", Path("sound.wav").read_bytes()))
    folder = Checkpoint.find(name).fetch()
    model = AutoModel.from_pretrained(folder)
    encoder = model.encoder if name == WHISPER else model
    inputs = AutoFeatureExtractor.from_pretrained(folder)(waves[0], sampling_rate=16_000, return_tensors="pt")
    half_a_second = encoder(**inputs, output_hidden_states=True).hidden_states[2][0, :25]
    assert_close(embedded(files, model=name, reads="sound", layer=2)[0], half_a_second.mean(0))


def test_one_pass_serves_every_layer_and_split_and_the_run_predicts_offline(tmp_path, monkeypatch):
    counts, measure_each = [], NetworkEmbeddings.measure_each

    def counting(self, inputs):
        counts.append(len(inputs))
        return measure_each(self, inputs)

    monkeypatch.setattr(NetworkEmbeddings, "measure_each", counting)
    config = {
        "dataset": {"path": str(write_images(tmp_path / "images"))},
        "features": {"type": "embeddings", "model": RESNET, "size": 64, "layer": {"grid": [1, "output"]}},
        "model": {"grid": ["ridge", "logistic_regression"]},
        "evaluation": {"folds": 3},
    }
    run = mlexp.compare(config, jobs=2, quiet=True)
    assert counts == [24, 8, 8]  # the data, and the saved model's check rows
    assert run.metrics["candidates"][0]["scores"]["accuracy"]["mean"] == 1
    recorded = json.loads((run.path / "run.json").read_text())["networks"]
    assert recorded == [{"name": RESNET, "revision": Checkpoint.find(RESNET).fetch().name}]

    offline = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONPATH": str(Path(mlexp.__file__).parents[1])}
    command = [sys.executable, "-m", "mlexp", "predict", str(run.path), "images/red", "--output", "out.csv"]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "refit" not in done.stderr
    assert "leaked" not in done.stderr
    assert set(pd.read_csv("out.csv")["prediction"]) == {"red"}

    monkeypatch.setattr("mlexp.extras.find_spec", lambda package: None)
    with pytest.raises(UserError, match=r"^the network .* needs the extra `deep`"):
        mlexp.load_run(run.path).predict("images/red")


def test_a_download_is_announced_and_waits_for_the_fit(tmp_path, monkeypatch):
    from mlexp.config.experiment import load_experiment
    from mlexp.plan.study import plan_one_model

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    study = plan_one_model(load_experiment(write_images(tmp_path / "images")))
    assert any(DINO in note and "88 MB" in note for note in study.notes)
    assert not list(tmp_path.glob("hub/**/*.safetensors"))
