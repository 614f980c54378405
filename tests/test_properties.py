"""Seeded properties of the suprema and of the certificates."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import awkward
from support import LOSSES, declared, make_rows, small_minimax

import fairpool as fp

CHOICES = [
    (loss, method, metric)
    for loss, method, metrics in [
        ("logistic", "anchored", ["brier", "error"]),
        ("logistic", "restricted", ["log_loss", "brier"]),
        ("logistic", "uniform", ["log_loss", "brier"]),
        *[
            ("squared", method, ["squared_error"])
            for method in ("anchored", "restricted", "uniform")
        ],
    ]
    for metric in metrics
]


@given(st.integers(0, 10**6), st.floats(1, 3), st.floats(0, 1))
def test_suprema_are_ordered_feasible_and_monotone(seed, growth, lift):
    _, case, directions = awkward.awkward_case(seed)
    both_ways = np.concatenate([directions, -directions])
    result = case.restricted_class().sup(both_ways)
    assert np.all(result.lower <= result.upper)
    assert np.all(result.upper <= case.radius * np.abs(both_ways).max(axis=1))
    assert all(map(case.holds, result.argmax))
    slack = 1e-4 * np.tile(result.upper.reshape(2, -1).sum(axis=0), 2) + 1e-12 * np.abs(
        result.upper
    )
    for change in ({"radius": growth * case.radius}, {"threshold": case.threshold + lift}):
        larger = dataclasses.replace(case, **change).restricted_class().sup(both_ways)
        assert np.all(larger.upper >= result.upper - slack)


@pytest.mark.parametrize(("loss", "method", "metric"), CHOICES)
@settings(max_examples=6)
@given(
    st.integers(0, 1000), st.floats(1e-6, 0.9), st.floats(1.2, 100), st.sampled_from([1, 2, np.inf])
)
@small_minimax
def test_intervals_hold_the_empirical_value_and_widen(loss, method, metric, seed, delta, factor, p):
    rows = make_rows(loss, sizes=(700, 90, 3), seed=seed)
    model = fp.fit(*rows, loss=loss, malfare=fp.PowerMean(p), radius=1.5)
    options = declared(loss) | {
        "method": method,
        "metric": metric,
        "n_draws": 200,
        "random_state": 0,
    }
    narrow, wide = (fp.certify(model, *rows, delta=d, **options) for d in (delta, delta / factor))
    low, high = narrow.metric_range
    ends = [low, wide.lower, narrow.lower, narrow.empirical, narrow.upper, wide.upper, high]
    assert np.all(np.diff(np.broadcast_arrays(*ends), axis=0) >= 0)
    # An exact binomial end can reach the metric's limit, and then has nowhere to go.
    at_a_limit = (metric == "error") & ((narrow.lower == low) | (narrow.upper == high))
    assert np.all((wide.deviation > narrow.deviation) | at_a_limit)
    assert np.all(narrow.upper > narrow.lower)


@pytest.mark.parametrize("method", ["anchored", "restricted", "uniform"])
@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=2)
@given(st.integers(0, 2**32))
def test_a_seed_gives_the_same_bits_on_any_number_of_threads(loss, method, seed):
    rows = make_rows(loss, sizes=(6000, 1500, 300), d=16)
    results = []
    for threads in (1, 2, 5):
        model = fp.fit(*rows, loss=loss, malfare=fp.PowerMean(2), radius=6, n_threads=threads)
        options = {"method": method, "n_draws": 100, "random_state": seed, "n_threads": threads}
        results.append(fp.certify(model, *rows, **options, **declared(loss)).to_dict())
    assert results[0] == results[1] == results[2]
