import pickle

import numpy as np
import pytest

from mlexp.estimators.window import Window
from mlexp.estimators.word_views import shape
from tests.estimators.corpus import synthetic, tokens

COLUMNS = ["form", "sentence"]
EVERYTHING = {"pairs": True, "known_tags": True}


def active(window, matrix):
    names = window.get_feature_names_out()
    assert len(names) == matrix.shape[1]
    return [set(names[row.indices]) for row in matrix]


def test_a_token_is_described_by_its_words_affixes_and_shapes():
    window = Window(size=1, prefixes=1, suffixes=1)
    rows = active(window, window.fit_transform(tokens("In/A Prague/N 1990/M", "We/P left/V")[COLUMNS]))
    assert rows[1] == {
        *("word[-1]=in", "word=prague", "word[+1]=1990", "form=Prague", "prefix1=p", "suffix1=e"),
        *("shape[-1]=Xx", "shape=Xxx", "shape[+1]=99", "length=6"),
    }
    assert "word[+1]=(edge)" in rows[2]
    assert "word[-1]=(edge)" in rows[3]


@pytest.mark.parametrize(
    ("form", "expected"), [("XML-9", "XX-9"), ("Čeněk", "Xxx"), ("हिन्दी", "xx"), ("E\u0301", "X"), ("٣", "9")]
)
def test_shapes_in_any_script(form, expected):
    assert shape(form) == expected


def test_no_feature_depends_on_another_sentence_or_on_where_its_rows_lie():
    train, text = synthetic(0, 60), synthetic(60, 66)
    window = Window(**EVERYTHING).fit(train[COLUMNS], train["tag"])
    alone = np.vstack([window.transform(rows[COLUMNS]).toarray() for _, rows in text.groupby("sentence")])
    interleaved = text.groupby("sentence").cumcount().argsort(kind="stable").to_numpy()
    np.testing.assert_array_equal(window.transform(text[COLUMNS]).toarray(), alone)
    np.testing.assert_array_equal(
        window.transform(text.iloc[interleaved][COLUMNS]).toarray(), alone[interleaved]
    )


@pytest.mark.parametrize("parameters", [{}, EVERYTHING, {"symbols": True, "known_tags": True}])
def test_a_shared_measurement_gives_the_plain_features(parameters):
    text = synthetic(0, 60)
    held_out, train = (np.flatnonzero((text["sentence"] % 3 == 0) == wanted) for wanted in (True, False))
    shared, plain = Window(**parameters), Window(**parameters)
    measurements, tags = shared.measure(text[COLUMNS]), text["tag"].iloc[train]
    learned = shared.learn(measurements[train], tags)
    assert (learned != plain.fit_transform(text.iloc[train][COLUMNS], tags)).sum() == 0
    restored = pickle.loads(pickle.dumps(plain))
    assert (
        shared.apply(measurements[held_out]) != restored.transform(text.iloc[held_out][COLUMNS])
    ).sum() == 0


def test_known_tags_never_show_a_training_row_its_own_tag():
    train = tokens(*(f"word{number}/{'AB'[number % 2]} stop/C" for number in range(20)))
    window = Window(known_tags=True)
    rows = active(window, window.fit_transform(train[COLUMNS], train["tag"]))
    assert all({"tags=(unknown)", "word=(unknown)", "tags[+1]=C"} <= row for row in rows[::2])


def test_symbols_are_codes_with_minus_one_for_the_unseen():
    window = Window(size=0, prefixes=0, suffixes=1, shapes=False, symbols=True)
    window.fit(tokens("cat/N dog/N")[COLUMNS])
    assert list(window.get_feature_names_out()) == ["word", "suffix1"]
    assert window.transform(tokens("dog/N rat/N")[COLUMNS]).tolist() == [[1, 0], [-1, 1]]
