import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairpool import PowerMean, power_mean

powers = st.one_of(st.floats(1, 20), st.sampled_from([1, 1.0001, 2, 1000, 1e12, np.inf]))
values = st.lists(st.floats(-5, 100), min_size=4, max_size=4).map(np.array)
weights = st.lists(st.floats(1e-3, 10), min_size=4, max_size=4)
ROUNDING = 1 + 1e-13


def test_values_by_hand():
    assert power_mean([1, 2, 6], 1) == pytest.approx(3)
    assert power_mean([3, -7], 2, [4, 5]) == pytest.approx(2)
    assert power_mean([1, 5], np.inf, [99, 1]) == 5
    assert power_mean([-1, -2], 3) == 0
    assert power_mean([1, np.inf], 2) == np.inf


@given(values, values, powers, weights)
def test_is_monotone(a, b, p, w):
    assert power_mean(a, p, w) <= power_mean(np.maximum(a, b), p, w) * ROUNDING


@given(values, values, st.floats(0, 1), powers, weights)
def test_is_convex(a, b, t, p, w):
    chord = t * power_mean(a, p, w) + (1 - t) * power_mean(b, p, w)
    assert power_mean(t * a + (1 - t) * b, p, w) <= chord * ROUNDING + 1e-14


@given(values, st.floats(1e-100, 1e100), powers, weights)
def test_is_homogeneous(a, scale, p, w):
    assert power_mean(scale * a, p, w) == pytest.approx(scale * power_mean(a, p, w), 1e-13, 1e-200)


@given(values, powers, powers, weights)
def test_grows_with_p(a, p, q, w):
    assert power_mean(a, min(p, q), w) <= power_mean(a, max(p, q), w) * ROUNDING


@given(st.lists(st.floats(-300, 300), min_size=4, max_size=4), powers.filter(np.isfinite), weights)
def test_matches_mpmath_at_extreme_values(exponents, p, w):
    extreme = 10 ** np.array(exponents)
    with mpmath.workdps(60):
        total = mpmath.fsum(wj * mpmath.mpf(x) ** p for x, wj in zip(extreme, w, strict=True))
        expected = float((total / mpmath.fsum(w)) ** (1 / mpmath.mpf(p)))
    assert power_mean(extreme, p, w) == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], 0.5), "p must be at least 1"),
        (([1, 2], np.nan), "p must be at least 1"),
        (([], 1), "values must be"),
        (([1, np.nan], 1), "NaN at position 1"),
        (([1, 2], 1, [1, 0]), "weights must be positive"),
        ((pd.Series([1, 2]), 1, pd.Series([1, 3])[::-1]), "in a different order"),
        (([1, 2], 1, [1]), "weights must be 2 numbers"),
    ],
)
def test_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        power_mean(*arguments)


def test_a_malfare_is_a_frozen_value():
    source = {"a": 1, "b": 3}
    malfare = PowerMean(2, source)
    source["a"] = 5
    assert pickle.loads(pickle.dumps(malfare)) == malfare == PowerMean(2.0, {"a": 1, "b": 3})
    assert len({malfare, PowerMean(2, {"a": 1, "b": 3})}) == 1
    with pytest.raises(TypeError):
        malfare.weights["a"] = 5
