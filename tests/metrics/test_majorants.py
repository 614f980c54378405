"""Each majorant of the theory page, written out again and integrated numerically."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm

from fairpool._core.terms import FORMULAS, RATES_PER_PICK, one_row
from fairpool.bounds.anchored.excess import MAX_RATE
from fairpool.metrics import METRICS
from fairpool.metrics.base import Majorised, Smooth
from fairpool.metrics.majorants import Majorant
from fairpool.metrics.rates import DecisionRate

pytestmark = pytest.mark.usefixtures("kernels")

RATES = np.array([0.01, 0.3, 2, MAX_RATE])
NODES = np.linspace(-9, 9, 3601)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


CHECKED = set()


def listed(name, classifies):
    CHECKED.add((name, classifies))
    (metric,) = [each for each in METRICS if (each.name, each.classifies) == (name, classifies)]
    return [(side, each) for side in (False, True) for each, _ in metric.plan(side).majorants]


def check(majorant, scores, target, v, metric, F, weights=WEIGHTS, error=1e-12):
    """`F` holds the majorant at each score and node; `error` is that of the quadrature."""
    slopes = -np.expm1(-RATES) / majorant.ceiling
    terms = np.empty((len(RATES), len(scores)))
    for window in (slice(RATES_PER_PICK), slice(-RATES_PER_PICK, None)):
        found = [one_row(majorant, z, target, v, RATES[window], slopes[window]) for z in scores]
        (floor, mean, variance), terms[window] = map(np.transpose, zip(*found, strict=True))
    exact = (F * weights).sum(axis=1)
    assert F.min() >= -1e-15
    assert F.max() <= majorant.ceiling + 1e-15
    assert np.all(metric <= floor + 1e-15)
    assert np.all(floor <= exact + error)
    assert np.all(exact <= mean + error)
    assert np.all(mean <= majorant.ceiling + 1e-15)
    assert np.all(((F - exact[:, None]) ** 2 * weights).sum(axis=1) <= variance + 1e-15)
    for slope, own in zip(slopes, terms, strict=True):
        assert np.all((-np.log1p(-slope * F) * weights).sum(axis=1) <= own + 100 * error)


@pytest.mark.parametrize(("complement", "majorant"), listed("brier", True))
@pytest.mark.parametrize("target", [-1.0, 1.0])
def test_brier(complement, majorant, target):
    z = np.r_[np.linspace(-12, 12, 193), -800, -70, 70, 800]
    for v in [1e-8, 1e-4, 0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.6, 1, majorant.max_noise, 1.7, 50]:
        c = min(v, 0.5)
        b = 0.2782 * c**2 / 8 + 0.1541 * (v - c) / 2
        s = expit(-(z[:, None] + np.sqrt(v) * NODES[::10]))
        smooth = s**2 - c / 2 * s**2 * (1 - s) * (4 - 6 * s)
        F = (1 - smooth if complement else smooth) + b
        brier = expit(-z) ** 2
        if v > majorant.max_noise:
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
    assert np.abs(second).max() <= 0.1541
    assert np.abs(fourth).max() <= 0.2782
    assert np.all((-2 * bump - tiny <= second) & (second <= 4 * bump + tiny))
    assert np.all((-2.725 * bump - tiny <= fourth) & (fourth <= 16 * bump + tiny))
    for c in np.linspace(0, 0.5, 11):
        slope = np.abs(first - c / 2 * third)
        assert np.all(slope <= np.minimum(0.3462, (2 + 11 / 16 * c) * bump + tiny))


@pytest.mark.parametrize(("complement", "majorant"), listed("bias", True))
@pytest.mark.parametrize("target", [-1.0, 1.0])
def test_the_bias_of_a_probability(complement, majorant, target):
    u = np.r_[np.linspace(-12, 12, 193), -800, 800]
    for v in [1e-8, 1e-4, 0.01, 0.1, 0.35, 0.5, 0.51, 1, majorant.max_noise, 4.6, 50]:
        c = min(v, 0.5)
        b = 0.1277 * c**2 / 8 + 0.0963 * (v - c) / 2
        p = expit(u[:, None] + np.sqrt(v) * NODES[::10])
        smooth = (p - c / 2 * p * (1 - p) * (1 - 2 * p) - (target > 0) + 1) / 2
        F = (1 - smooth if complement else smooth) + b / 2
        if v > majorant.max_noise:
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
    assert np.abs(second).max() <= 0.0963
    assert np.abs(fourth).max() <= 0.1277
    for c in np.linspace(0, 0.5, 11):
        assert np.abs(first - c / 2 * third).max() <= (1 + c / 4) / 4 + 1e-15


@pytest.mark.parametrize(("complement", "majorant"), listed("squared_error", False))
def test_squared_error(complement, majorant):
    e = np.r_[np.linspace(-2, 2, 81), np.linspace(0.9, 1.1, 81), 50]
    limit = majorant.max_noise
    for v in limit * np.array([1e-6, 0.01, 0.1, 0.3, 0.6, 0.9, 1, 1.001, 100]):
        noisy, capped = (e[:, None] + np.sqrt(v) * NODES) ** 2, np.minimum(e**2, 1)
        F = 1 - np.minimum(noisy, 1) + v if complement else np.minimum(noisy, majorant.ceiling)
        F = np.ones_like(F) if v > limit else F
        # The corner at the cap limits the quadrature to the square of its spacing.
        metric = 1 - capped if complement else capped
        check(majorant, e + 0.25, 0.25, v, metric, F, error=3e-6 * np.sqrt(v))


RESIDUALS = np.r_[np.linspace(-2, 2, 161), np.linspace(-0.1, 0.1, 41), 0.97, 0.99, 1.01, -50, 50]
SHARES_OF_THE_LIMIT = np.array([1e-6, 0.01, 0.1, 0.3, 0.6, 1, 1.001, 100])


def overflow(v, headroom):
    """The mean of the part of the noise that lies above `headroom`."""
    return quad(lambda x: (np.sqrt(v) * x - headroom) * norm.pdf(x), headroom / np.sqrt(v), np.inf)[
        0
    ]


@pytest.mark.parametrize(("complement", "majorant"), listed("absolute_error", False))
def test_absolute_error(complement, majorant):
    height, limit, headroom = (
        2 / np.sqrt(np.pi),
        majorant.max_noise,
        2 * np.sqrt(majorant.max_noise),
    )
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
    headroom = 2 * np.sqrt(majorant.max_noise)
    limit, e = majorant.max_noise, -RESIDUALS if complement else RESIDUALS
    for v in limit * SHARES_OF_THE_LIMIT:
        noisy = e[:, None] + np.sqrt(v) * NODES
        F = (np.clip(noisy, -1, 1 + headroom) + overflow(v, headroom) + 1) / 2
        F = np.ones_like(F) if v > limit else F
        scaled = (np.clip(e, -1, 1) + 1) / 2
        check(majorant, RESIDUALS, 0, v, scaled, F, error=3e-6 * np.sqrt(v))


def test_every_majorant_in_the_registry_is_checked():
    assert {(m.name, m.classifies) for m in METRICS if isinstance(m, Smooth)} == CHECKED
    plans = [m.plan(side) for m in METRICS if isinstance(m, Smooth) for side in (False, True)]
    assert {each.formula for plan in plans for each, _ in plan.majorants} == set(FORMULAS)
    # The rates share theirs, which tests/bounds/test_rates.py checks.
    assert all(isinstance(m, Smooth | DecisionRate) for m in METRICS if isinstance(m, Majorised))


def test_the_check_notices_a_majorant_used_past_its_limit():
    e = np.linspace(0.9, 1.1, 21)
    F = np.minimum((e[:, None] + np.sqrt(0.06) * NODES) ** 2, 1.5)
    with pytest.raises(AssertionError):
        check(Majorant("squared_error", 1.5, 0.06), e, 0, 0.06, np.minimum(e**2, 1), F, error=1e-6)
