import pandas as pd

from mlexp.estimators.categories import Ordinal


def answers(*values):
    return pd.DataFrame(
        {"answer": pd.Categorical(values, ["never", "seldom", "often", "always"], ordered=True)}
    )


def test_a_missing_or_unseen_level_can_take_the_median():
    train = answers("never", "seldom", "seldom", "often", None, None, None)
    new = answers("never", "often", None, "always")
    assert Ordinal(fill="median").fit(train).transform(new).ravel().tolist() == [0, 2, 1, 1]
    assert Ordinal().fit(train).transform(new).ravel().tolist() == [0, 2, 3, -1]
