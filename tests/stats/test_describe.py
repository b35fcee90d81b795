import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.cbook import boxplot_stats
from scipy import stats
from statsmodels.stats.diagnostic import lilliefors

from mlexp.stats.describe import (
    FIVE_NUMBERS,
    counts_over_time,
    describe_numbers,
    histogram,
    normal_quantiles,
    outlier_rows,
)

samples = st.lists(st.integers(-400, 400), min_size=1, max_size=40).map(lambda values: np.array(values) / 8)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(samples)
def test_numbers_agree_with_scipy(values):
    found = describe_numbers(values)
    assert [found[key] for key in FIVE_NUMBERS] == pytest.approx(np.percentile(values, [0, 25, 50, 75, 100]))
    assert found["mean"] == pytest.approx(values.mean())
    assert found["distinct"] == len(set(values)) == len(values) - found["ties"]
    [box] = boxplot_stats(values)
    assert sorted(values[outlier_rows(values, found)]) == sorted(box["fliers"])
    assert found["outliers"] == len(box["fliers"])
    if found["distinct"] > 1:
        sd = values.std(ddof=1)
        assert found["sd"] == pytest.approx(sd)
        assert found["skew"] == pytest.approx(stats.skew(values), abs=1e-9)
        assert found["ks_d"] == pytest.approx(
            stats.kstest(values, stats.norm(values.mean(), sd).cdf).statistic
        )


@pytest.mark.parametrize(
    ("values", "mean", "sd"), [([], np.nan, np.nan), ([2], 2, np.nan), ([0.1] * 7, 0.1, 0)]
)
def test_empty_single_and_constant_columns(values, mean, sd):
    found = describe_numbers(np.array(values, dtype=float))
    np.testing.assert_equal([found["mean"], found["sd"], found["outliers"]], [mean, sd, 0])
    assert np.isnan([found["skew"], found["ks_d"], found["ks_p"]]).all()


@pytest.mark.parametrize("size", [6, 20, 100, 1500])
def test_the_normality_p_value_agrees_with_statsmodels(size):
    random = np.random.default_rng(size)
    for freedom in [3, 10, 100] * 10:
        values = random.standard_t(freedom, size)
        expected = lilliefors(values)[1]
        assert describe_numbers(values)["ks_p"] == pytest.approx(
            expected, abs=0.02 if expected < 0.08 else 0.04
        )


def test_the_normality_test_rejects_one_normal_sample_in_twenty():
    samples = np.random.default_rng(0).normal(5, 3, size=(1500, 50))
    assert np.mean([describe_numbers(each)["ks_p"] < 0.05 for each in samples]) == pytest.approx(
        0.05, abs=0.015
    )


@settings(derandomize=True, deadline=None, max_examples=40)
@given(samples, st.sampled_from([1, 8]))
def test_a_histogram_holds_every_row(values, scale):
    bins = histogram(values * scale)
    assert bins["rows"].sum() == len(values)
    assert bins["cumulative"].iloc[-1] == 1


def test_evenly_spread_whole_numbers_give_a_flat_histogram():
    assert histogram(np.tile(np.arange(47.0), 100))["rows"].iloc[:-1].nunique() == 1


def test_the_qq_plot_of_many_rows_keeps_both_tails():
    values = np.random.default_rng(0).normal(10, 2, 50_000)
    points = normal_quantiles(values)
    assert len(points) <= 200
    assert (points["observed"].min(), points["observed"].max()) == (values.min(), values.max())
    assert (points["observed"] - points["normal"]).abs().median() < 0.05


def test_counts_over_time_include_empty_periods():
    dates = pd.Series(pd.to_datetime(["2020-12-05", "2020-01-10", "2020-01-20"]))
    assert counts_over_time(dates)["rows"].tolist() == [2, *[0] * 10, 1]
