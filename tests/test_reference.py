"""Figures from an independent NumPy and SLSQP prototype, on the public tables."""

import functools

import numpy as np
import pytest
from oracles import hold_outs, tables
from sklearn.linear_model import LogisticRegression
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


@functools.cache
def anchored_widths(weights, name, metric, group_is_feature=False):
    """Each group's upper end minus its empirical value, in units of the metric's range."""
    table = tables.poster() if name == "poster" else tables.load(name, group_is_feature)
    settings = {"loss": table.loss, "radius": table.radius, "fit_intercept": name != "poster"}
    model = fp.fit(*table[:3], malfare=fp.PowerMean(1, weights), **settings)
    found = fp.certify(model, *table[:3], metric=metric, target_range=table.target_range)
    widths = (found.upper - found.empirical) / found.metric_range[1]
    return dict(zip(found.groups.tolist(), widths, strict=True))


@pytest.mark.parametrize(
    ("audit", "group", "size_weights", "equal_weights"),
    [
        (("poster", "brier"), 3, 0.032, 0.046),
        *(
            pytest.param(*row, marks=needs_tables)
            for row in [
                (("compas", "brier"), "African-American", 0.021, 0.027),
                (("compas", "brier"), "Hispanic", 0.043, 0.069),
                (("compas", "brier"), "Other", 0.049, 0.084),
                (("compas", "brier", True), "Hispanic", 0.053, 0.073),
                (("compas", "error"), "Hispanic", 0.160, 0.209),
                (("adult", "brier"), "Black", 0.020, 0.028),
                (("adult", "brier"), "Asian-Pac-Islander", 0.047, 0.063),
                (("adult", "brier"), "Amer-Indian-Eskimo", 0.065, 0.102),
                (("adult", "brier", True), "Amer-Indian-Eskimo", 0.080, 0.106),
                (("adult", "error"), "Black", 0.059, 0.085),
                (("law_gpa", "squared_error"), "Black", 0.017, 0.021),
                (("law_gpa", "squared_error"), "Hispanic", 0.039, 0.044),
                (("communities", "squared_error"), "black", 0.137, 0.173),
            ]
        ),
    ],
)
def test_anchored_is_at_least_as_narrow_as_the_prototype(audit, group, size_weights, equal_weights):
    assert anchored_widths("size", *audit)[group] <= size_weights
    assert anchored_widths("equal", *audit)[group] <= equal_weights


@functools.cache
def rate_ratios(**settings):
    def train(X, y, groups):
        if "loss" in settings:
            return fp.fit(X, y, groups, **settings)
        return LogisticRegression(**settings).fit(X, y)

    return hold_outs.median_ratios(train, tables.LAYOUTS)


@needs_tables
def test_rates_from_training_rows_beside_a_hold_out():
    ratios = rate_ratios()
    limits = {("small", 0.5): 1.15, ("small", 0.3): 1.3, ("large", 0.5): 2.4, ("large", 0.3): 2.4}
    assert {key: ratios[key] for key in limits if ratios[key] > limits[key]} == {}


@needs_tables
@pytest.mark.filterwarnings("ignore::fairpool.ConvergenceWarning")  # Adult's rare levels separate
@pytest.mark.parametrize(
    "settings", [{"class_weight": "balanced"}, {"C": 0.01}, {"loss": "logistic"}]
)
def test_another_recipe_costs_at_most_a_third_more(settings):
    costs = {key: ratio / rate_ratios()[key] for key, ratio in rate_ratios(**settings).items()}
    assert max(costs.values()) <= 4 / 3


@needs_tables
@pytest.mark.parametrize("metrics", [hold_outs.RATES, ["selection_rate"], ["error"]])
def test_hold_outs_split_leaves_no_cell_much_wider_than_a_hold_out(metrics):
    assert hold_outs.worst_ratio_after_hold_out("compas", metrics, seed=2) <= 1.35
