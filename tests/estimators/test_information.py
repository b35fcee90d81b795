import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

from mlexp.estimators.information import contingency, entropy, gain_ratio, information_gain


def test_quinlans_outlook():
    outlook = [[2, 3], [4, 0], [3, 2]]
    assert information_gain(outlook) == pytest.approx(0.247, abs=5e-4)
    assert gain_ratio(outlook) == pytest.approx(0.156, abs=5e-4)


def test_a_stack_of_tables_is_answered_as_scikit_learn_answers_each():
    tables = np.random.default_rng(0).integers(0, 4, size=(20, 4, 3))
    expected = [mutual_info_score(None, None, contingency=table) / np.log(2) for table in tables]
    assert information_gain(tables) == pytest.approx(expected)
    assert entropy(tables.sum(axis=1)) == pytest.approx(stats.entropy(tables.sum(axis=1), base=2, axis=1))


def test_no_rows_and_one_level_tell_nothing():
    assert information_gain(np.zeros((2, 2))) == gain_ratio([[3, 4]]) == entropy([]) == 0


def test_small_integer_codes_do_not_overflow():
    codes = np.array([100, 100, 0], dtype=np.int8)
    assert contingency(codes, codes)[100, 100] == 2
