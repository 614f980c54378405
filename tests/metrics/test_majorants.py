"""Each majorant of the theory page, written out again and integrated numerically."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm

from fairpool.bounds.anchored.terms import row_terms
from fairpool.metrics import METRICS, probabilities, regression
from fairpool.metrics.base import Majorised, Smooth
from fairpool.metrics.rates import DecisionRate

RATES = [0.01, 0.3, 2, 8, 20]
NODES = np.linspace(-9, 9, 3601)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


CHECKED = set()


def listed(name, classifies):
    CHECKED.add((name, classifies))
    (metric,) = [each for each in METRICS if (each.name, each.classifies) == (name, classifies)]
    return [(side, each) for side in (False, True) for each in metric.plan(side).majorants]


def check(majorant, scores, target, v, metric, F, weights=WEIGHTS, error=1e-12):
    """`F` holds the majorant at each score and node; `error` is that of the quadrature."""
    moments = majorant.moments(scores, np.full(len(scores), target), np.full(len(scores), v))
    mean = (F * weights).sum(axis=1)
    assert F.min() >= -1e-15
    assert F.max() <= majorant.ceiling + 1e-15
    assert np.all(metric <= moments.floor + 1e-15)
    assert np.all(moments.floor <= mean + error)
    assert np.all(mean <= moments.mean + error)
    assert np.all(moments.mean <= majorant.ceiling + 1e-15)
    assert np.all(((F - mean[:, None]) ** 2 * weights).sum(axis=1) <= moments.variance + 1e-15)
    for rate in RATES:
        share = F / majorant.ceiling
        expected = (-np.log(1 - share + share * np.exp(-rate)) * weights).sum(axis=1)
        terms = row_terms(moments, majorant.ceiling, np.float64(rate))
        assert np.all(expected <= terms + 100 * error)


@pytest.mark.parametrize(("complement", "majorant"), listed("brier", True))
@pytest.mark.parametrize("target", [-1.0, 1.0])
def test_brier(complement, majorant, target):
    z = np.r_[np.linspace(-12, 12, 193), -800, -70, 70, 800]
    for v in [1e-8, 1e-4, 0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.51, 0.6, 1, 1.68, 1.7, 50]:
        c = min(v, 0.5)
        b = 0.2782 * c**2 / 8 + 0.1541 * (v - c) / 2
        s = expit(-(z[:, None] + np.sqrt(v) * NODES[::10]))
        smooth = s**2 - c / 2 * s**2 * (1 - s) * (4 - 6 * s)
        F = (1 - smooth if complement else smooth) + b
        brier = expit(-z) ** 2
        if b > majorant.ceiling - 1:
            F = np.ones_like(F)
        weights = WEIGHTS[::10] / WEIGHTS[::10].sum()
        check(majorant, target * z, target, v, 1 - brier if complement else brier, F, weights)


def test_the_constants_bound_the_derivatives_of_the_brier_score():
    s, grid = np.polynomial.Polynomial([0, 1]), np.linspace(0, 1, 200_001)
    derivatives = [s**2]
    for _ in range(4):
        derivatives.append(-derivatives[-1].deriv() * s * (1 - s))
    first, second, third, fourth = (each(grid) for each in derivatives[1:])
    bump, tiny = grid**2 * (1 - grid), 1e-13
    assert np.abs(second).max() <= probabilities.BRIER_SECOND
    assert np.abs(fourth).max() <= probabilities.BRIER_FOURTH
    assert np.all((-2 * bump - tiny <= second) & (second <= 4 * bump + tiny))
    assert np.all((-2.725 * bump - tiny <= fourth) & (fourth <= 16 * bump + tiny))
    for c in np.linspace(0, 0.5, 11):
        slope = np.abs(first - c / 2 * third)
        assert np.all(
            slope <= np.minimum(probabilities.BRIER_SLOPE, (2 + 11 / 16 * c) * bump + tiny)
        )


@pytest.mark.parametrize(("complement", "majorant"), listed("bias", True))
@pytest.mark.parametrize("target", [-1.0, 1.0])
def test_the_bias_of_a_probability(complement, majorant, target):
    u = np.r_[np.linspace(-12, 12, 193), -800, 800]
    for v in [1e-8, 1e-4, 0.01, 0.1, 0.35, 0.5, 0.51, 1, 4.5, 4.6, 50]:
        c = min(v, 0.5)
        b = 0.1277 * c**2 / 8 + 0.0963 * (v - c) / 2
        p = expit(u[:, None] + np.sqrt(v) * NODES[::10])
        smooth = (p - c / 2 * p * (1 - p) * (1 - 2 * p) - (target > 0) + 1) / 2
        F = (1 - smooth if complement else smooth) + b / 2
        if b / 2 > majorant.ceiling - 1:
            F = np.ones_like(F)
        scaled = (expit(u) - (target > 0) + 1) / 2
        weights = WEIGHTS[::10] / WEIGHTS[::10].sum()
        check(majorant, u, target, v, 1 - scaled if complement else scaled, F, weights)


def test_the_constants_bound_the_derivatives_of_the_logistic_function():
    p, grid = np.polynomial.Polynomial([0, 1]), np.linspace(0, 1, 200_001)
    derivatives = [p]
    for _ in range(4):
        derivatives.append(derivatives[-1].deriv() * p * (1 - p))
    first, second, third, fourth = (each(grid) for each in derivatives[1:])
    assert np.abs(second).max() <= probabilities.LOGISTIC_SECOND
    assert np.abs(fourth).max() <= probabilities.LOGISTIC_FOURTH
    for c in np.linspace(0, 0.5, 11):
        assert np.abs(first - c / 2 * third).max() <= (1 + c / 4) / 4 + 1e-15


@pytest.mark.parametrize(("complement", "majorant"), listed("squared_error", False))
def test_squared_error(complement, majorant):
    limit = majorant.ceiling - 1 if complement else {1.5: 0.04, 1.1: 0.0006}[majorant.ceiling]
    e = np.r_[np.linspace(-2, 2, 81), np.linspace(0.9, 1.1, 81), 50]
    for v in limit * np.array([1e-6, 0.01, 0.1, 0.3, 0.6, 0.9, 0.9999, 1.001, 100]):
        noisy, capped = (e[:, None] + np.sqrt(v) * NODES) ** 2, np.minimum(e**2, 1)
        F = 1 - np.minimum(noisy, 1) + v if complement else np.minimum(noisy, majorant.ceiling)
        F = np.ones_like(F) if v > limit else F
        # The corner at the cap limits the quadrature to the square of its spacing.
        metric = 1 - capped if complement else capped
        check(majorant, e + 0.25, 0.25, v, metric, F, error=3e-6 * np.sqrt(v))


RESIDUALS = np.r_[np.linspace(-2, 2, 161), np.linspace(-0.1, 0.1, 41), 0.97, 0.99, 1.01, -50, 50]
SHARES_OF_THE_LIMIT = np.array([1e-6, 0.01, 0.1, 0.3, 0.6, 0.9999, 1.001, 100])


def overflow(v, headroom):
    """The mean of the part of the noise that lies above `headroom`."""
    return quad(lambda x: (np.sqrt(v) * x - headroom) * norm.pdf(x), headroom / np.sqrt(v), np.inf)[
        0
    ]


@pytest.mark.parametrize(("complement", "majorant"), listed("absolute_error", False))
def test_absolute_error(complement, majorant):
    height, headroom = 2 / np.sqrt(np.pi), (majorant.ceiling - 1) / 1.0043
    limit = ((majorant.ceiling - 1) / height if complement else headroom / 2) ** 2
    e, capped = RESIDUALS, np.minimum(np.abs(RESIDUALS), 1)
    for v in limit * SHARES_OF_THE_LIMIT:
        noisy = np.abs(e[:, None] + np.sqrt(v) * NODES)
        if complement:
            F = 1 - np.minimum(noisy, 1) + height * np.sqrt(v) * np.exp(-(noisy**2) / (2 * v))
        else:
            F = np.minimum(noisy, 1 + headroom) + overflow(v, headroom)
        F = np.ones_like(F) if v > limit else F
        check(majorant, e, 0, v, 1 - capped if complement else capped, F, error=3e-6 * np.sqrt(v))


@pytest.mark.parametrize(("complement", "majorant"), listed("bias", False))
def test_the_bias_of_a_regression(complement, majorant):
    headroom = 2 * (majorant.ceiling - 1) / 1.0043
    limit, e = headroom**2 / 4, -RESIDUALS if complement else RESIDUALS
    for v in limit * SHARES_OF_THE_LIMIT:
        noisy = e[:, None] + np.sqrt(v) * NODES
        F = (np.clip(noisy, -1, 1 + headroom) + overflow(v, headroom) + 1) / 2
        F = np.ones_like(F) if v > limit else F
        scaled = (np.clip(e, -1, 1) + 1) / 2
        check(majorant, RESIDUALS, 0, v, scaled, F, error=3e-6 * np.sqrt(v))


def test_every_majorant_in_the_registry_is_checked():
    assert {(m.name, m.classifies) for m in METRICS if isinstance(m, Smooth)} == CHECKED
    # The rates share theirs, which tests/bounds/test_rates.py checks.
    assert all(isinstance(m, Smooth | DecisionRate) for m in METRICS if isinstance(m, Majorised))


def test_the_check_notices_a_majorant_used_past_its_limit():
    e = np.linspace(0.9, 1.1, 21)
    F = np.minimum((e[:, None] + np.sqrt(0.06) * NODES) ** 2, 1.5)
    with pytest.raises(AssertionError):
        check(regression.capped_square(1.5, 0.06), e, 0, 0.06, np.minimum(e**2, 1), F, error=1e-6)
