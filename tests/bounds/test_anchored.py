import numpy as np
import pytest
from oracles.coordinates import coordinates
from scipy.optimize import brentq
from scipy.special import expit, logsumexp
from sklearn.linear_model import LinearRegression, LogisticRegression
from support import LOSSES, TARGET_RANGE, declared, make_rows

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._score import LinearScore
from fairpool.bounds import betting
from fairpool.bounds.anchored import AnchoredBound, candidates, priors
from fairpool.bounds.anchored.bands import Bands
from fairpool.bounds.anchored.encoding import Encoding


@pytest.mark.parametrize("loss", LOSSES)
def test_the_basis_keeps_the_scores(loss):
    X, y, groups = make_rows(loss)
    X = X * [1, 1e3, 0, 1e-3] + [0, 1e5, 7, 0]
    samples = as_samples(X, y, groups, classify=loss == "logistic", n_threads=None)
    bound = AnchoredBound(samples, declared(loss)["target_range"], None)
    (found,) = bound.anchors_of(Encoding(bound.folded(), 0), [[]])
    coef = np.array([0.3, 1e-3, 0.5, 200])
    scores = coordinates(found.basis, X) @ found.basis.of_model(LinearScore(coef, -100))
    np.testing.assert_allclose(scores * (8 if loss == "squared" else 1), X @ coef - 100, atol=1e-10)
    np.testing.assert_allclose(
        found.basis.axes.of_rows @ found.basis.axes.of_models.T, np.eye(5), atol=1e-14
    )


def test_divergences_against_the_gaussian_formula():
    rng = np.random.default_rng(0)
    curvatures, variances = np.array([0, 0, 0.5, 2, 2.1]), rng.uniform(0.1, 2, (2, 3))
    bands = Bands.of(curvatures)
    distances, shares = rng.normal(size=(3, 5)) * 3, np.array([0.5, 0.2, 0.01])
    usual = np.array([0.01, 0.3, 2])
    found = priors.divergences(variances, bands, bands.squares(distances), shares, usual)
    for posterior, ours in zip(variances[:, [0, 0, 1, 2, 2]], found, strict=True):
        terms, noise = [], posterior @ bands.per_axis(bands.curvatures)
        for (anchor, k, j), share in np.ndenumerate(
            np.einsum("a,k,j->akj", shares, priors.SPREAD_SHARES, priors.NULL_SHARES)
        ):
            wide = 1 + (usual[anchor] * priors.SPREADS[k]) ** 2 / noise
            prior = posterior * np.where(curvatures > 0, wide, priors.NULL_WIDENINGS[j])
            ratios = (posterior + distances[anchor] ** 2) / prior
            terms.append(np.log(share) - np.sum(ratios - 1 + np.log(prior / posterior)) / 2)
        assert ours == pytest.approx(-logsumexp(terms))


def test_the_root_is_approached_from_above(kernels):
    slopes, exponents = np.array([0.5, 0.6, 0.9]), np.array([0.150, 0.183, 0.295])
    root = brentq(lambda r: logsumexp(200 * (-np.log1p(-slopes * r) - exponents)), 0, 1, xtol=1e-15)
    (found,) = betting.mean_at_most(slopes[None], exponents[None], np.array([200]))
    assert root <= found <= root + 1e-9
    assert root < np.min(-np.expm1(-exponents) / slopes)


def test_the_bound_by_hand_with_almost_no_noise(monkeypatch):
    X, y, groups = make_rows(sizes=(300, 100), d=1)
    model = fp.fit(X, y, groups, loss="logistic")
    # One candidate is left: the wide majorant, the first shape, a rate of 1.6 and a cost of 7.
    monkeypatch.setattr(candidates, "noises_for", lambda *_: np.array([1e-10]))
    monkeypatch.setattr(priors, "divergences", lambda variances, *_: np.full(len(variances), 7))
    only_first = np.tile(np.where(np.arange(12), np.inf, 0).reshape(2, 6), (2, 1))
    monkeypatch.setattr(candidates.Grid, "costs", lambda *_: only_first)
    costs = np.tile(np.where(candidates.RATES == 16, 0, np.inf), (4, 1, 1))
    monkeypatch.setattr(candidates, "rate_costs", lambda *_: costs)
    certificate = fp.certify(model, X, y, groups, delta=0.04)
    brier = (model.predict_proba(X)[:, 1] - y)[groups == 1] ** 2
    slope = (1 - np.exp(-1.6)) / 1.1
    for losses, end in [(brier, certificate.upper[1]), (1 - brier, 1 - certificate.lower[1])]:
        exponent = -np.log(1 - slope * losses).mean() + (7 + np.log(2 * 2 / 0.04)) / 100
        assert end == pytest.approx((1 - np.exp(-exponent)) / slope, abs=1e-8)


@pytest.mark.parametrize("metric", ["brier", "error", "squared_error"])
def test_both_ends_cover_the_truth_even_for_overfitted_models(metric):
    regression = metric == "squared_error"
    experiment = (
        fp.datasets.RegressionExperiment() if regression else fp.datasets.LogisticExperiment()
    )
    missed, optimism = [], []
    for seed in range(12):
        X, y, groups = experiment.sample(1200, seed)
        small = groups == 3
        peer = LinearRegression() if regression else LogisticRegression(C=1e3)
        overfitted = peer.fit(
            X[small][: 5 if regression else 60], y[small][: 5 if regression else 60]
        )
        for model in (fp.fit(X, y, groups, loss=experiment.loss), overfitted):
            certificate = fp.certify(
                model, X, y, groups, metric=metric, delta=0.2, target_range=experiment.target_range
            )
            truth = experiment.true_risks(model, metric)
            missed.append([np.any(truth < certificate.lower), np.any(truth > certificate.upper)])
        optimism.append(truth[2] - certificate.empirical[2])
    assert np.all(np.mean(missed, axis=0) <= 0.1)
    assert regression or np.mean(optimism) > 0.1


@pytest.mark.parametrize("direction", [1, -1])
def test_a_model_that_memorises_noise_is_not_believed(direction):
    # The labels are fair coins, so every model's true error rate is exactly one half.
    rng = np.random.default_rng(0)
    X, y, groups = (
        rng.normal(size=(1100, 80)),
        rng.integers(2, size=1100),
        np.repeat([0, 1], [1000, 100]),
    )
    model = LogisticRegression(C=100).fit(X[1000:], y[1000:] if direction > 0 else 1 - y[1000:])
    errors, brier = (fp.certify(model, X, y, groups, metric=m) for m in ("error", "brier"))
    assert errors.empirical[1] == (1 - direction) / 2
    assert errors.lower[1] <= 0.5 <= errors.upper[1]
    chance = expit(model.decision_function(rng.normal(size=(50_000, 80))))
    assert brier.lower[1] <= np.mean(chance**2 + (1 - chance) ** 2) / 2 <= brier.upper[1]


def test_squared_error_is_capped_and_in_the_targets_units():
    X, y, groups = make_rows("squared", sizes=(900, 400))
    wild = LinearRegression().fit(X, 6 * y)
    certificate = fp.certify(wild, X, y, groups, target_range=TARGET_RANGE)
    capped = np.minimum((wild.predict(X) - y) ** 2, 64)
    assert (capped == 64).any()
    np.testing.assert_allclose(certificate.empirical, [capped[groups == k].mean() for k in (0, 1)])
    plain, scaled = (
        fp.certify(
            fp.fit(X, a * y + b, groups, loss="squared"),
            X,
            a * y + b,
            groups,
            target_range=(b - 4 * a, b + 4 * a),
        )
        for a, b in [(1, 0), (1000, 1e6)]
    )
    np.testing.assert_allclose(scaled.upper, 1e6 * plain.upper, rtol=0.05)


def test_the_groups_own_indicator_raw_or_standardised():
    X, y, groups = make_rows(sizes=(3000, 1000, 300))
    indicator = (groups == 2).astype(float)
    widths = []
    for column in (0 * indicator, indicator, (indicator - indicator.mean()) / indicator.std()):
        rows = np.c_[X, column], y, groups
        certificate = fp.certify(
            fp.fit(*rows, loss="logistic", malfare=fp.PowerMean(1, "size")), *rows
        )
        widths.append(certificate.upper - certificate.empirical)
    np.testing.assert_allclose(widths[2], widths[1], rtol=0.08)
    np.testing.assert_allclose(widths[1], widths[0], rtol=0.3)


@pytest.mark.parametrize("code", [1e3, 1e7, -1e7])
@pytest.mark.parametrize("loss", LOSSES)
def test_one_wild_cell_leaves_the_other_groups_intervals_about_as_they_were(loss, code):
    X, y, groups = make_rows(loss, sizes=(3000, 1000, 400))
    wild = X.copy()
    wild[np.flatnonzero(groups == 0)[0], 0] = code

    def widths(model, rows):
        found = fp.certify(model, rows, y, groups, target_range=declared(loss)["target_range"])
        return (found.upper - found.lower)[1:]

    before, after = (fp.fit(rows, y, groups, loss=loss, tol=1e-5) for rows in (X, wild))
    np.testing.assert_allclose(widths(before, wild), widths(before, X), rtol=0.06)
    assert np.all(widths(after, wild) < 1.25 * widths(before, X))
