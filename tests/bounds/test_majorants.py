"""Each majorant of the theory page, written out again and integrated numerically."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

from fairpool.bounds import majorants
from fairpool.bounds.candidates import plan_for

RATES = [0.01, 0.3, 2, 8, 20]
NODES = np.linspace(-9, 9, 3601)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


def listed(metric):
    return [(side, each) for side in (False, True) for each in plan_for(metric, side).majorants]


def check(majorant, positions, v, metric, F, weights=WEIGHTS, error=1e-12):
    """`F` holds the majorant at each position and node; `error` is that of the quadrature."""
    moments = majorant.moments(positions, np.full(len(positions), v))
    mean = (F * weights).sum(axis=1)
    assert F.min() >= -1e-15
    assert F.max() <= majorant.ceiling + 1e-15
    assert np.all(metric <= moments.floor + 1e-15)
    assert np.all(moments.floor <= mean + error)
    assert np.all(mean <= moments.mean + error)
    assert np.all(moments.mean <= majorant.ceiling + 1e-15)
    if moments.variance is not None:
        assert np.all(((F - mean[:, None]) ** 2 * weights).sum(axis=1) <= moments.variance + 1e-15)
    for rate in RATES:
        share = F / majorant.ceiling
        expected = (-np.log(1 - share + share * np.exp(-rate)) * weights).sum(axis=1)
        terms = majorants.row_terms(moments, majorant.ceiling, np.float64(rate))
        assert np.all(expected <= terms + 100 * error)


@pytest.mark.parametrize(("complement", "majorant"), listed("brier"))
def test_brier(complement, majorant):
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
        check(majorant, z, v, 1 - brier if complement else brier, F, weights)


def test_the_constants_bound_the_derivatives_of_the_brier_score():
    s, grid = np.polynomial.Polynomial([0, 1]), np.linspace(0, 1, 200_001)
    derivatives = [s**2]
    for _ in range(4):
        derivatives.append(-derivatives[-1].deriv() * s * (1 - s))
    first, second, third, fourth = (each(grid) for each in derivatives[1:])
    bump, tiny = grid**2 * (1 - grid), 1e-13
    assert np.abs(second).max() <= majorants.BRIER_SECOND
    assert np.abs(fourth).max() <= majorants.BRIER_FOURTH
    assert np.all((-2 * bump - tiny <= second) & (second <= 4 * bump + tiny))
    assert np.all((-2.725 * bump - tiny <= fourth) & (fourth <= 16 * bump + tiny))
    for c in np.linspace(0, 0.5, 11):
        slope = np.abs(first - c / 2 * third)
        assert np.all(slope <= np.minimum(majorants.BRIER_SLOPE, (2 + 11 / 16 * c) * bump + tiny))


@pytest.mark.parametrize(("complement", "majorant"), listed("error"))
def test_error_rate(complement, majorant):
    (gamma,) = [x for x in np.arange(0.5, 5, 0.5) if np.isclose(ndtr(x) * majorant.ceiling, 1)]
    for v in [1e-8, 1e-3, 0.3, 40]:
        z = np.sqrt(v) * np.linspace(-8, 8, 161)
        signed = -z if complement else z
        # F takes two values, so its law is exact: the chance that the noisy margin is below γ√v.
        chance = ndtr((gamma * np.sqrt(v) - signed) / np.sqrt(v))
        F = np.tile([majorant.ceiling, 0], (len(z), 1))
        check(majorant, z, v, signed <= 0, F, np.c_[chance, 1 - chance])


@pytest.mark.parametrize(("complement", "majorant"), listed("squared_error"))
def test_squared_error(complement, majorant):
    limit = majorant.ceiling - 1 if complement else {1.5: 0.04, 1.1: 0.0006}[majorant.ceiling]
    e = np.r_[np.linspace(-2, 2, 81), np.linspace(0.9, 1.1, 81), 50]
    for v in limit * np.array([1e-6, 0.01, 0.1, 0.3, 0.6, 0.9, 0.9999, 1.001, 100]):
        noisy, capped = (e[:, None] + np.sqrt(v) * NODES) ** 2, np.minimum(e**2, 1)
        F = 1 - np.minimum(noisy, 1) + v if complement else np.minimum(noisy, majorant.ceiling)
        F = np.ones_like(F) if v > limit else F
        # The corner at the cap limits the quadrature to the square of its spacing.
        check(majorant, e, v, 1 - capped if complement else capped, F, error=3e-6 * np.sqrt(v))


def test_the_check_notices_a_majorant_used_past_its_limit():
    e = np.linspace(0.9, 1.1, 21)
    F = np.minimum((e[:, None] + np.sqrt(0.06) * NODES) ** 2, 1.5)
    with pytest.raises(AssertionError):
        check(majorants.squared_error(1.5, 0.06), e, 0.06, np.minimum(e**2, 1), F, error=1e-6)
