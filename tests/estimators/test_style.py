import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cityblock
from scipy.stats import zscore

from mlexp.estimators.style import Style

TEXTS = pd.DataFrame(
    {
        "text": [
            "the cat and the dog of the house",
            "of mice and of men and of the sea",
            "the end of the affair and the rest of it",
        ]
    }
)


def described(text, **parameters):
    style = Style(scale=False, **parameters)
    values = style.fit_transform(pd.DataFrame({"text": [text]}))
    return dict(zip(style.get_feature_names_out(), values[0], strict=True))


def test_manhattan_distance_between_function_words_is_burrows_delta():
    style = Style(parts=["function_words"], function_words=3)
    features = style.fit_transform(TEXTS)
    assert list(style.get_feature_names_out()) == ["and", "of", "the"]
    words = [text.split() for text in TEXTS["text"]]
    scores = zscore([[Counter(text)[word] / len(text) for word in ("the", "of", "and")] for text in words])
    assert cityblock(features[0], features[1]) / 3 == pytest.approx(np.abs(scores[0] - scores[1]).mean())


def test_the_habits_of_a_small_text():
    features = described("The cat saw the DOG, barely. I ran!", function_words=["The", "upon"])
    expected = {
        "the": 2 / 8,
        "upon": 0,
        ",": 1 / 8,
        "mean word length": 25 / 8,
        "words of length 3": 6 / 8,
        "mean sentence length": 4,
        "spread of sentence length": 2,
        "type-token ratio": 7 / 8,
        "words used once": 6 / 8,
        "Yule's K": 1e4 * (6 * 1 + 1 * 4 - 8) / 8**2,
        "capitalised words": 3 / 8,
        "words in capitals": 1 / 8,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected)


def test_sentences_and_letters_in_other_scripts():
    assert described("मैं घर हूँ। वह नहीं।")["mean sentence length"] == 2.5
    assert described("我在家。他不在家。")["mean sentence length"] == 3.5
    assert described("re\u0301sume\u0301")["mean word length"] == 6


def test_only_the_parts_asked_for_are_given():
    assert list(described("A b.", parts=["capitals"])) == ["capitalised words", "words in capitals"]


def test_held_out_texts_are_described_alike_from_a_shared_measurement():
    texts = pd.DataFrame({"text": [*TEXTS["text"], "Zebra, zebra, zebra, zebra, zebra; zebra zebra!", None]})
    shared = Style(function_words=4)
    measurements = shared.measure(texts)
    shared.learn(measurements[np.arange(3)])
    plain = pickle.loads(pickle.dumps(Style(function_words=4).fit(texts[:3])))
    assert "zebra" not in shared.get_feature_names_out()
    np.testing.assert_allclose(shared.apply(measurements[np.array([3, 4])]), plain.transform(texts[3:]))
    assert np.isfinite(plain.transform(texts[4:])).all()
