"""`transformer` learns each of its tasks, and is an ordinary candidate."""

import json
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mlexp
from mlexp.errors import UserError
from mlexp.estimators.pretrained.fine_tuning import Example, TransformerClassifier
from mlexp.estimators.pretrained.loading import has_bfloat16

NOUNS = {
    "animal": ["dog", "cat", "horse", "rabbit", "sheep", "lion"],
    "vehicle": ["car", "bus", "truck", "train", "van", "bicycle"],
}
FRAMES = ["I saw a {} today.", "Where is the {} now?", "That {} is very old.", "They like the big {}."]
ROWS = pd.DataFrame(
    [(frame.format(noun), kind) for frame in FRAMES for kind, nouns in NOUNS.items() for noun in nouns],
    columns=["text", "kind"],
)
TRAIN, TEST = ROWS[:36], ROWS[36:]
SMALL = {"type": "transformer", "batch_size": 6, "epochs": 4}


def pipeline(frame, target, model=SMALL, **dataset):
    types = {name: "text" for name in frame if name.startswith("text")}
    return mlexp.pipeline(
        {"dataset": {"path": frame, "target": target, "types": types, **dataset}, "model": model}
    )


def test_classes_from_a_run_that_is_cached_and_saved(capsys):
    from transformers import pipeline as their_pipeline

    dataset = {"path": TRAIN, "test": TEST, "target": "kind", "types": {"text": "text"}}
    run = mlexp.train({"dataset": dataset, "model": SMALL})
    assert "fine-tuning transformer takes about" in " ".join("".join(capsys.readouterr()).split())
    assert (run.path / "network/model.safetensors").is_file()
    assert b"torch._utils" not in (run.path / "model.joblib").read_bytes()
    predicted = mlexp.load_run(run.path).predict(TEST)
    assert predicted["prediction"].tolist() == TEST["kind"].tolist()
    theirs = their_pipeline("text-classification", str(run.path / "network"))(TEST["text"].iloc[0])[0]
    assert theirs == {
        "label": "animal",
        "score": pytest.approx(predicted["probability_animal"].iloc[0], abs=1e-4),
    }

    again = mlexp.train({"dataset": dataset, "model": SMALL}, quiet=True)
    assert json.loads((again.path / "run.json").read_text())["fits"]["fitted"] == 0


def test_the_seed_decides_the_weights():
    def probabilities(seed):
        model = pipeline(TRAIN, "kind", SMALL | {"epochs": 0.5, "random_state": seed})
        return model.fit(TRAIN, TRAIN["kind"]).predict_proba(TEST)

    first = probabilities(0)
    assert (first == probabilities(0)).all()
    assert (first != probabilities(1)).any()


def test_each_epoch_has_every_row_once_in_batches_with_little_padding():
    lengths = np.random.default_rng(0).geometric(1 / 20, 5000)
    examples = [Example({"input_ids": [0] * length}, [row]) for row, length in enumerate(lengths)]
    model = TransformerClassifier(model="", columns=["text"], epochs=1, random_state=0)
    batches = model._shuffled_batches(examples)
    assert sorted(example.rows[0] for batch in batches for example in batch) == list(range(5000))
    assert sum(len(batch) * max(map(len, batch)) for batch in batches) < 1.2 * lengths.sum()


@pytest.mark.parametrize("in_bfloat16", [False, True])
def test_numbers_in_their_own_units(in_bfloat16, monkeypatch):
    if in_bfloat16 and not has_bfloat16():
        pytest.skip("This machine has no hardware for bfloat16.")
    monkeypatch.setattr("mlexp.estimators.pretrained.fine_tuning.has_bfloat16", lambda: in_bfloat16)
    kilos = np.where(ROWS["kind"] == "animal", 100.0, 3000.0)
    frame = ROWS[["text"]].assign(kilos=kilos)
    model = pipeline(frame, "kilos", task="regression").fit(frame[:36], kilos[:36])
    assert np.abs(model.predict(frame[36:]) - kilos[36:]).mean() < 700  # the mean is 1,450 off


def test_the_second_text_of_a_pair_is_read():
    frame = ROWS.assign(text="What is it?", text_2=ROWS["text"])
    model = pipeline(frame, "kind", SMALL | {"columns": ["text", "text_2"]}).fit(frame[:36], TRAIN["kind"])
    assert model.score(frame[36:], TEST["kind"]) > 0.9


def tagged():
    rows = []
    for number, (first, second) in enumerate(product(NOUNS["animal"], NOUNS["vehicle"][:4])):
        words = {"the": "DET", first: "NOUN", "overtakes": "VERB", "a": "DET", second: "NOUN"}
        rows += [(number, word, tag) for word, tag in list(words.items())[number % 2 :]]
    return pd.DataFrame(rows, columns=["sentence", "form", "tag"])


def test_tags_also_past_the_longest_passage():
    frame = tagged()
    model = pipeline(frame, "tag", SMALL | {"max_length": 8, "batch_size": 3}, sequence="sentence")
    model = pickle.loads(pickle.dumps(model.fit(frame, frame["tag"])))
    assert model.score(frame, frame["tag"]) > 0.95
    one_long_sentence = frame.assign(sentence=0)
    assert model.score(one_long_sentence, frame["tag"]) > 0.8


def test_a_tagger_reads_embeddings_of_words():
    config = {
        "dataset": {"path": tagged(), "target": "tag", "sequence": "sentence"},
        "features": "embeddings",
        "model": "tagger",
        "evaluation": {"learning_curve": False},
    }
    run = mlexp.train(config, quiet=True)
    assert run.metrics["candidates"][0]["scores"]["accuracy"]["mean"] > 0.95
    assert run.predict(tagged()[:5])["prediction"].tolist() == ["DET", "NOUN", "VERB", "DET", "NOUN"]


def test_data_without_text_is_refused():
    with pytest.raises(UserError, match="reads text"):
        mlexp.compare("sklearn:iris", model="transformer", quiet=True)
