"""The two bounds on a rate from training rows, against the theory page written out again."""

import numpy as np
import pytest
from oracles.coordinates import coordinates
from scipy.optimize import brentq
from scipy.special import expit, logsumexp, ndtr
from scipy.stats import beta, fisk
from sklearn.linear_model import LogisticRegression
from support import make_rows

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._score import LinearScore
from fairpool.bounds.anchored import (
    AnchoredBound,
    Claim,
    Members,
    boundary,
    excess,
    priors,
    rates,
    steps,
)
from fairpool.metrics.rates import METRICS, DecisionRate

VALUES = np.array([0, 1, steps.HEIGHT])


def law(margins):
    """The chances of the majorant's values, for margins in deviations of the noise."""
    one, not_0 = ndtr(-steps.DEPTH - margins), ndtr(steps.REACH - margins)
    return np.array([1 - not_0, one, not_0 - one])


def chances(margins):
    _, one, highest = law(margins)
    return np.array([one + highest, highest])


def test_the_step_has_a_mean_of_at_least_one_where_a_row_counts():
    means = VALUES @ law(np.linspace(-12, 0, 2401))
    assert means.min() >= 1 - 1e-15
    assert means[-1] == pytest.approx(1)


@pytest.mark.parametrize("is_negated", [0, 1])
def test_a_bins_chances_are_at_least_those_of_any_margin_in_it(is_negated):
    sizes = np.r_[
        0, 5e-324, 1e300, np.inf, 2.0 ** np.arange(-14, 12), np.geomspace(1e-5, 1e4, 3000)
    ]
    margins = np.r_[sizes, -sizes]
    exact = chances((-1) ** is_negated * margins[:, None] / steps.NOISE_SCALES)
    slack = steps.chances()[steps.bins_of(margins), is_negated] - exact.swapaxes(0, 1)
    assert slack.min() >= -1e-15
    assert slack.max() < 0.03


class Fold:
    """Two groups that share their anchors, and their rows as the theory page sees them."""

    def __init__(self):
        X, y, groups = make_rows(sizes=(500,) * 7 + (300, 100))
        model, cut = LogisticRegression().fit(X, y), np.log(0.3 / 0.7)
        # Three times the model, at three times the cut, decides as it does.
        score = LinearScore(3 * model.coef_[0], 3 * model.intercept_[0])
        samples = as_samples(X, y, groups, classify=True, n_threads=1)
        members = Members.of(samples).take([7, 8])
        ((*_, placed),) = AnchoredBound(samples, None, 1).placed([Claim(members, score, {})])
        self.placed, self.near = placed, boundary.Boundary(placed, 3 * cut)
        pairing, basis = self.near.pairing, placed.basis

        anchor = placed.centres[0] + basis.of_model(LinearScore(np.zeros(4), -pairing.cut))
        scaled = pairing.factor * basis.of_model(score.less(3 * cut))
        shapes = placed.bands.per_axis(boundary.shapes_for(placed)[0][:, :-1])
        self.variances, self.offset = (
            shapes * placed.anchors[0].usual_distance ** 2,
            scaled - anchor,
        )
        Z, self.y, self.groups = (
            coordinates(basis, X[members.rows]),
            y[members.rows],
            groups[members.rows],
        )
        self.margins, self.anchors, self.lengths = (
            Z @ scaled,
            Z @ anchor,
            np.sqrt(self.variances @ Z.T**2),
        )
        self.distance = np.sqrt(self.offset**2 @ (1 / self.variances[0]))


@pytest.fixture(scope="module")
def fold():
    return Fold()


def test_the_sums_against_a_row_by_row_reckoning(fold):
    near, radii = fold.near, fold.distance * np.array([1, 3])
    assert near.pairing.factor == pytest.approx(1 / 3, rel=0.1)
    assert fold.distance < near.distance < fold.distance * (1 + 1e-6)
    for at in np.ndindex(2, 2, 2, 2):
        group, decision, outcome, anchor_counts = at
        margins, anchors = (1 - 2 * decision) * np.array([fold.margins, fold.anchors])
        rows = (fold.groups == 7 + group) & (fold.y == outcome) & ((anchors <= 0) == anchor_counts)
        is_near = np.abs(anchors) <= radii[group] * fold.lengths[0]
        assert np.all(is_near[(margins <= 0) != (anchors <= 0)])
        assert near.sizes[at] == rows.sum()
        assert near.within(radii)[at] == is_near[rows].sum()
        noises = steps.NOISE_SCALES[:, None] * fold.lengths[:, None, rows]
        slack = near.chances[at] - chances(margins[rows] / noises).sum(axis=-1)
        assert -1e-9 <= slack.min() <= slack.max() <= 0.02 * rows.sum()


def test_a_cost_by_hand(fold):
    shape, scale = 1, 6
    noise = fold.variances[shape] * steps.NOISE_SCALES[scale] ** 2
    bands, usual = fold.placed.bands, fold.placed.anchors[0].usual_distance
    widenings = 1 + (usual * priors.SPREADS) ** 2 / (noise @ bands.per_axis(bands.curvatures))
    wide = widenings[:, None] * noise
    kl = np.sum((noise + fold.offset**2) / wide - 1 + np.log(wide / noise), axis=1) / 2
    shares = boundary.shapes_for(fold.placed)[1][shape] * priors.SPREAD_SHARES
    assert fold.near.costs()[shape, scale] == pytest.approx(-logsumexp(-kl, b=shares))


@pytest.mark.parametrize("complement", [False, True])
@pytest.mark.parametrize("rate", [each for each in METRICS if isinstance(each, DecisionRate)])
def test_an_envelope_by_hand(monkeypatch, fold, rate, complement):
    monkeypatch.setattr(rates, "bet_at_most", lambda cells, _: np.ones(len(cells.rows)))
    found = rates.rates_at_most([(rate, complement)], fold.near, np.array([[0.0, 0.01]]))

    plan, band, outcomes = rates.PLAN, fold.near.usual_bands[1], fold.y == 1
    radii = np.arange(1000) * plan.band_step / band
    first = np.argmax(radii >= fold.distance)
    shares = np.diff(fisk.cdf(radii, plan.radius_tail, scale=plan.usual_radius), prepend=0)
    alpha = 0.01 * fold.near.pairing.share * rates.route_shares(plan, band)[0] * shares[first]
    cell = (fold.groups == 8) & rate.among(outcomes, outcomes)
    signs = np.where(rate.counted_decision(outcomes) != complement, -1, 1)
    count = np.sum((signs * fold.anchors <= radii[first] * fold.lengths[0])[cell])
    expected = beta.isf(alpha, count + 1, cell.sum() - count) if count < cell.sum() else 1
    assert found.tolist() == [[1, pytest.approx(expected, rel=1e-9)]]


def test_a_bet_by_hand():
    rng, usual_rate, anchor_rate = np.random.default_rng(0), 30, 0.43
    margins, noises, costs = rng.normal(3, 8, 400), np.array([1, 2]), np.array([9.0, 5.0])
    kinds = (margins + rng.normal(size=400) <= 0).astype(int)

    def log_evidence(mean):
        terms = []
        for (k, j), share in np.ndenumerate(excess.bet_shares(usual_rate)):
            part, theta = excess.SUBTRACTED[k], min(excess.RATES[j] / 20, excess.MAX_RATE)
            slope = (1 - np.exp(-theta)) / steps.HEIGHT
            gained = -400 * np.log(1 - slope * (mean - part * anchor_rate))
            for noise, cost in zip(noises, costs, strict=True):
                logs = -np.log(1 - slope * (VALUES[:, None] - part * kinds))
                terms.append(np.log(share) + gained - np.sum(law(margins / noise) * logs) - cost)
        return logsumexp(terms)

    summed = [chances(margins[kinds == k] / noises[:, None]).sum(axis=-1) for k in (0, 1)]
    cell = np.bincount(kinds), anchor_rate, np.array(summed)[:, :, None], costs[None]
    found = excess.bet_at_most(excess.Cells._make(np.array([each]) for each in cell), usual_rate)
    assert found == pytest.approx([brentq(log_evidence, 0, 0.9)], abs=1e-7)


@pytest.mark.parametrize("has_indicator", [False, True])
def test_a_pooled_model_with_a_tuned_threshold_is_covered(has_indicator):
    # One normal feature and a group's own shift: the true selection rate is known exactly.
    missed, plain_missed, rng = [], [], np.random.default_rng(0)
    groups = np.repeat([0, 1], [4000, 150])
    own = groups == 1
    for _ in range(40):
        X = np.c_[rng.normal(size=len(groups)), own * has_indicator]
        y = rng.random(len(X)) < expit(2 * X[:, 0] + 0.3 * own)
        model = LogisticRegression().fit(X, y)
        (slope, shift), thresholds = model.coef_[0], np.linspace(0.05, 0.95, 181)
        cuts = (np.log(thresholds / (1 - thresholds)) - model.intercept_ - shift) / slope
        truths, seen = ndtr(-cuts), np.sum(X[own, :1] >= cuts, axis=0)
        plain = beta.isf(0.1, seen + 1, np.maximum(150 - seen, 1e-9))
        worst = np.argmax(truths - plain)
        options = {"metric": "selection_rate", "threshold": thresholds[worst], "delta": 0.4}
        missed.append(fp.certify(model, X, y, groups, **options).upper[1] < truths[worst])
        plain_missed.append(plain[worst] < truths[worst])
    assert np.mean(missed) <= 0.1 < 0.3 < np.mean(plain_missed)


def test_a_small_groups_rates_beat_a_hold_out():
    X, y, groups = make_rows(sizes=(20_000, 400))
    found = fp.certify(LogisticRegression().fit(X, y), X, y, groups, metric="error")
    count = 120 * found.empirical[1]
    assert found.upper[1] < beta.isf(0.05 / 4, count + 1, 120 - count)
