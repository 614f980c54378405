"""Figures from an independent NumPy and SLSQP prototype, on the public tables."""

import numpy as np
import pytest
from oracles import tables
from support import needs_tables, small_minimax

import fairpool as fp

MALFARES = [fp.PowerMean(1, "size"), *(fp.PowerMean(p, "equal") for p in (1, 2, np.inf))]
OPTIMA = {
    "compas": [0.6086675, 0.5714446, 0.5741370, 0.6117577],
    "adult": [0.3383738, 0.2840429, 0.2926988, 0.3640691],
    "law_gpa": [0.7856001, 0.7952201, 0.8001423, 0.9171407],
    "communities": [0.0179506, 0.0244886, 0.0274090, 0.0403031],
}


@needs_tables
@pytest.mark.parametrize("name", OPTIMA)
@small_minimax
def test_optimal_malfare(name):
    table = tables.load(name)
    found = [fp.fit(*table[:3], loss=table.loss, malfare=m, radius=table.radius) for m in MALFARES]
    np.testing.assert_allclose(
        [model.objective for model in found], OPTIMA[name], rtol=0, atol=2e-6
    )


@needs_tables
@pytest.mark.parametrize("malfare", MALFARES)
def test_adult_without_a_radius_converges_despite_its_rare_categories(malfare):
    rows = tables.load("adult")[:3]
    with pytest.warns(fp.ConvergenceWarning, match="separable by X column"):
        free = fp.fit(*rows, loss="logistic", malfare=malfare)
    wide = fp.fit(*rows, loss="logistic", malfare=malfare, radius=1e4)
    assert free.objective == pytest.approx(wide.objective, abs=1e-6)


@pytest.mark.parametrize(
    ("n_rows", "p", "share", "eta", "deviation"),
    [
        (10_000, 1, 0.27, 4.26, 2.89),
        (10_000, 2, 0.38, 4.26, 3.10),
        (10_000, np.inf, 0.95, 4.26, 4.18),
        (100_000, 1, 0.18, 1.35, 0.86),
        pytest.param(None, 1, 0.26, 4.06, 2.89, marks=needs_tables),
    ],
)
def test_the_posters_bound(n_rows, p, share, eta, deviation):
    rows = (
        fp.datasets.LogisticExperiment().sample(n_rows, 0) if n_rows else tables.load("compas")[:3]
    )
    malfare = fp.PowerMean(p, "size")
    model = fp.fit(*rows, loss="logistic", malfare=malfare, radius=15, fit_intercept=not n_rows)
    group = 3 if n_rows else "Hispanic"
    k, options = model.groups.tolist().index(group), {"feature_bound": 1, "random_state": 0}
    certificate = fp.certify(model, *rows, method="restricted", **options)
    found_eta = -fp.empirical_class(model, *rows, group, **options).shifts[k] / 2
    found_share = certificate.rademacher[k] / (found_eta / 2 - certificate.epsilon[k])
    assert certificate.converged.all()
    assert (found_eta, certificate.deviation[k]) == pytest.approx((eta, deviation), rel=0.1)
    # The prototype's share rests on a few dozen draws. On COMPAS, whose widths vary the most, such
    # an estimate has a standard deviation of 0.03.
    assert found_share == pytest.approx(share, abs=0.1 * share if n_rows else 2 * 0.03)


@needs_tables
@pytest.mark.slow
def test_every_solve_converges_on_adult():
    rows = tables.load("adult")[:3]
    model = fp.fit(*rows, loss="logistic", radius=30)
    certificate = fp.certify(model, *rows, method="restricted", feature_bound=1, random_state=0)
    assert certificate.converged.tolist() == [True] * 5
