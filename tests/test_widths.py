"""How narrow the anchored bound is on the public tables, beside what else a user could have."""

import functools

import numpy as np
import pytest
from oracles import hold_outs, tables
from sklearn.linear_model import LogisticRegression
from support import needs_tables

import fairpool as fp

# Those of version 0.1, with size weights and equal weights, for each group of 200 to 5,000 rows.
RELEASED_WIDTHS = {
    ("poster", "brier", False): [(0.01353, 0.01381), (0.02756, 0.03127)],
    ("compas", "brier", False): [
        (0.0173, 0.01839),
        (0.01987, 0.02278),
        (0.03728, 0.04719),
        (0.04202, 0.05641),
    ],
    ("compas", "brier", True): [
        (0.0218, 0.02076),
        (0.02126, 0.02211),
        (0.04712, 0.04879),
        (0.05829, 0.05928),
    ],
    ("adult", "brier", False): [
        (0.05018, 0.06524),
        (0.039, 0.04501),
        (0.01624, 0.01694),
        (0.06687, 0.09085),
    ],
    ("adult", "brier", True): [
        (0.05315, 0.0672),
        (0.04117, 0.05172),
        (0.01861, 0.01856),
        (0.07152, 0.09415),
    ],
    ("law_gpa", "squared_error", False): [
        (0.01374, 0.01651),
        (0.01097, 0.01216),
        (0.02399, 0.02937),
        (0.02937, 0.0362),
        (0.03871, 0.04322),
    ],
    ("communities", "squared_error", False): [(0.13419, 0.1674), (0.03508, 0.02486)],
}


@functools.cache
def anchored_widths(weights, name, metric, group_is_feature=False):
    """Each group's upper end minus its empirical value, in units of the metric's range."""
    table = tables.poster() if name == "poster" else tables.load(name, group_is_feature)
    settings = {"loss": table.loss, "radius": table.radius, "fit_intercept": name != "poster"}
    model = fp.fit(*table[:3], malfare=fp.PowerMean(1, weights), **settings)
    found = fp.certify(model, *table[:3], metric=metric, target_range=table.target_range)
    widths = (found.upper - found.empirical) / found.metric_range[1]
    is_listed = (model.sizes >= 200) & (model.sizes <= 5000)
    return dict(zip(found.groups[is_listed].tolist(), widths[is_listed], strict=True))


@needs_tables
@pytest.mark.parametrize("audit", RELEASED_WIDTHS, ids=str)
def test_no_width_has_grown_by_over_three_percent(audit):
    found = [list(anchored_widths(weights, *audit).values()) for weights in ("size", "equal")]
    np.testing.assert_array_less(np.transpose(found), 1.03 * np.array(RELEASED_WIDTHS[audit]))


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

    return hold_outs.median_ratios(train, map(hold_outs.standardised, tables.LAYOUTS))


@needs_tables
def test_rates_from_training_rows_beside_a_hold_out():
    ratios = rate_ratios()
    limits = {("small", 0.5): 1.15, ("small", 0.3): 1.3, ("large", 0.5): 2.4, ("large", 0.3): 2.4}
    assert {key: ratios[key] for key in limits if ratios[key] > limits[key]} == {}


@needs_tables
@pytest.mark.filterwarnings("ignore:lbfgs failed to converge")  # as it would for a user
@pytest.mark.filterwarnings("ignore::fairpool.ConvergenceWarning")  # Adult's rare levels separate
@pytest.mark.parametrize(
    "settings",
    [
        {"class_weight": "balanced"},
        {"C": 0.01},
        {"C": 0.1, "l1_ratio": 1, "solver": "liblinear", "random_state": 0},
        {"loss": "logistic"},
    ],
    ids=["balanced", "ridge", "lasso", "tempered"],
)
def test_another_recipe_costs_at_most_a_third_more(settings):
    costs = {key: ratio / rate_ratios()[key] for key, ratio in rate_ratios(**settings).items()}
    assert max(costs.values()) <= 4 / 3


@needs_tables
@pytest.mark.parametrize("metrics", [hold_outs.RATES, ["selection_rate"], ["error"]])
def test_hold_outs_split_leaves_no_cell_much_wider_than_a_hold_out(metrics):
    assert hold_outs.worst_ratio_after_hold_out("compas", metrics, seed=2) <= 1.35
