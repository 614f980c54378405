"""The three bounds on a rate from training rows, against the theory page written out again."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logsumexp, ndtr
from scipy.stats import beta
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
    candidates,
    rates,
    steps,
)

STEPS = list(enumerate(zip(steps.REACHES, steps.DEPTHS, steps.heights(), strict=True)))


def law(margins, reach, depth):
    """The chances of 0, 1 and the height, for margins in deviations of the noise."""
    one, not_0 = ndtr(-depth - margins), ndtr(reach - margins)
    return np.array([1 - not_0, one, not_0 - one])


@pytest.mark.parametrize(("k", "step"), STEPS)
def test_a_step_has_a_mean_of_at_least_one_where_a_row_counts(k, step):
    reach, depth, height = step
    means = [0, 1, height] @ law(np.linspace(-12, 0, 2401), reach, depth)
    assert means.min() >= 1 - 1e-15
    assert means[-1] == pytest.approx(1)


@pytest.mark.parametrize(("k", "step"), STEPS)
def test_a_bins_chances_are_at_least_those_of_any_margin_in_it(k, step):
    sizes = np.r_[
        0, 5e-324, 1e300, np.inf, 2.0 ** np.arange(-14, 12), np.geomspace(1e-5, 1e4, 3000)
    ]
    margins = np.r_[sizes, -sizes]
    bins = steps.bins_of(margins)
    for signed, binned in [(margins, bins), (-margins, steps.N_BINS - 1 - bins)]:
        _, one, highest = law(signed[:, None] / steps.NOISE_SCALES, *step[:2])
        slack = steps.chances()[binned, ..., k] - np.stack([one + highest, highest], axis=1)
        assert slack.min() >= -1e-15
        assert slack.max() < 0.03


def test_the_counts_against_a_row_by_row_reckoning():
    X, y, groups = make_rows(sizes=(4000, 300))
    model, cut, own = LogisticRegression().fit(X, y), np.log(0.3 / 0.7), groups == 1
    # Three times the model, at three times the cut, decides as it does.
    score = LinearScore(3 * model.coef_[0], 3 * model.intercept_[0])
    samples = as_samples(X, y, groups, classify=True, n_threads=1)
    claim = Claim(Members.of(samples).take([1]), score, {})
    ((*_, placed),) = AnchoredBound(samples, None, 1).placed([claim])
    near = boundary.Boundary(placed, 3 * cut)
    for rows in placed.blocks():
        near.add(rows)
    counts = near.counts()

    Z = placed.basis.of_rows(X[own])
    variances = placed.bands.per_axis(boundary.shapes_for(placed)[0][:, :-1])
    anchor = placed.basis.of_model(LinearScore(np.zeros(4), -near.pairing.cut)) + placed.centres[0]
    scaled = near.pairing.factor * placed.basis.of_model(score.less(3 * cut))
    unit, lengths = placed.anchors[0].usual_distance, np.sqrt(variances @ Z.T**2)
    distance = np.sqrt((scaled - anchor) ** 2 @ (1 / variances[0]))
    np.testing.assert_array_equal(near.encloses, unit * boundary.RADII >= distance)
    assert 0 < near.encloses.sum() < len(near.encloses)
    assert near.pairing.factor == pytest.approx(1 / 3, rel=0.1)

    for decision, outcome in np.ndindex(2, 2):
        signed, cell = (1 - 2 * decision) * Z, y[own] == outcome
        margins, anchors = (signed @ scaled)[cell], (signed @ anchor)[cell]
        enveloped = anchors[:, None] <= np.outer(lengths[0, cell], unit * boundary.RADII)
        assert np.all(enveloped[margins <= 0][:, near.encloses])
        np.testing.assert_array_equal(counts.enveloped[decision, outcome], enveloped.sum(axis=0))
        assert counts.anchor[decision, outcome] == np.sum(anchors <= 0)
        assert counts.others[decision, outcome] == np.sum(anchors > 0)
        noises = unit * steps.NOISE_SCALES[:, None, None] * lengths[:, None, None, cell]
        _, one, highest = law(margins / noises, steps.REACHES[:, None], steps.DEPTHS[:, None])
        for kind, rows in enumerate([anchors > 0, anchors <= 0]):
            exact = np.stack([one + highest, highest], axis=1)[..., rows].sum(axis=-1)
            slack = counts.chances[decision, outcome, kind] - exact
            assert -1e-9 <= slack.min() <= slack.max() < 0.01 * cell.sum()

    shape, scale = 1, 11
    noise = variances[shape] * (unit * steps.NOISE_SCALES[scale]) ** 2
    priors = candidates.WIDENINGS[:, None] * noise
    kl = np.sum((noise + (scaled - anchor) ** 2) / priors - 1 + np.log(priors / noise), axis=1) / 2
    share = boundary.shapes_for(placed)[1][shape]
    assert near.costs[shape, scale] == pytest.approx(
        -logsumexp(-kl, b=share * candidates.WIDENING_SHARES)
    )


@pytest.mark.parametrize("bases", [(0.0, 0.0), (0.0, 1.0)])
def test_a_bet_by_hand(bases):
    rng, cost, usual_rate = np.random.default_rng(0), 9.0, 30
    margins = rng.normal(3, 8, 400)
    kinds = (margins + rng.normal(size=400) <= 0).astype(int)
    laws = law(margins, steps.REACHES[:, None], steps.DEPTHS[:, None])  # value, step, row
    thetas, shares = candidates.rates_for(usual_rate, 400)

    def log_evidence(mean):
        terms = []
        for k, (_, _, height) in STEPS:
            for slope, share in zip((1 - np.exp(-thetas)) / height, shares, strict=True):
                values = np.array([[0], [1], [height]]) - np.take(bases, kinds)
                paid = np.sum(laws[:, k] * -np.log(1 - slope * values))
                terms.append(np.log(share) - 400 * np.log(1 - slope * mean) - paid - cost)
        return logsumexp(terms)

    summed = [[(laws[1] + laws[2]) @ (kinds == k), laws[2] @ (kinds == k)] for k in (0, 1)]
    chances, costs = np.reshape(summed, (2, 1, 2, 1, -1)), np.full((1, 1), cost)
    found = rates.bet_at_most(chances, np.bincount(kinds), np.array(bases), costs, usual_rate)
    assert found == pytest.approx(brentq(log_evidence, -1, 0.99), abs=1e-7)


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
