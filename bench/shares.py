"""Find the numbers in the anchored bound's plans, on simulated tables only.

    python bench/shares.py [NAME ...]

Every search starts from the same plain guess, and moves one number at a time while the geometric
mean of the widths falls. It fails if the plan in the source is wider than the one that it finds.
"""

from __future__ import annotations

import argparse
import functools
import sys
from collections.abc import Callable, Iterator

import numpy as np
from simulated import TARGET_RANGE, simulate
from threadpoolctl import threadpool_limits

from fairpool._core.team import Team
from fairpool._inputs.samples import as_samples
from fairpool.bounds.anchored import AnchoredBound, Claim, Members, rates
from fairpool.bounds.anchored.boundary import Boundary
from fairpool.bounds.anchored.placing import Placed
from fairpool.bounds.anchored.smooth import smooth_at_most
from fairpool.metrics import METRICS
from fairpool.metrics.base import Smooth
from fairpool.metrics.majorants import Plan
from fairpool.metrics.rates import DecisionRate
from fairpool.predictors.linear import read_linear
from fairpool.predictors.recipes import read_recipe

N_TABLES, ALPHA = 16, 0.002
FACTORS = (4, 2, 2**0.5)  # by which a number moves, coarsest first
LEAST_GAIN = 5e-4  # of the mean log width; a plan within ten of these counts as reproduced
FIRST_SMOOTH_GUESS = (1.0, 64.0, 0.004, 2.0)
FIRST_RATE_GUESS = (2.0, 0.5, 1.0, 2.0, 0.25, 2.0, 16.0, 1.0)
# Real tables vary more than these do, so no bell may be very narrow and no odds very long.
ODDS, ANY = (1 / 8, 8), (0, np.inf)
SMOOTH_LIMITS = (ODDS, (3, 724), ANY, (1, 8))
RATE_LIMITS = (ANY, ANY, ANY, (1, 2.5), ANY, (1, 8), ANY, ODDS)

Numbers = tuple[float, ...]
Score = Callable[[Numbers], float]  # the mean log width


@functools.cache
def groups_of(classifies: bool) -> list[Placed]:
    found = []
    for seed in range(N_TABLES):
        model, *rows = simulate(seed, classifies)
        samples = as_samples(*rows, classify=classifies, n_threads=1)
        score, recipe = read_linear(model).score, read_recipe(model, None)
        claim = Claim(Members.of(samples), score, {}, recipe)
        bound = AnchoredBound(samples, None if classifies else TARGET_RANGE, 1)
        found += [placed for *_, placed in bound.placed([claim])]
    return found


def scaled_mean(metric: Smooth, complement: bool, placed: Placed) -> float:
    rows = placed.sample(placed.sizes.item())
    low, high = metric.limits((0, 1))
    values = np.clip(metric.of_scores(rows.scores, rows.targets), low, high)
    mean = (values.mean() - low) / (high - low)
    return 1 - mean if complement else mean


def numbers_of(plan: Plan) -> Numbers:
    """The odds of the first majorant against the last, and then the plan's tuned fields."""
    shares = [share for _, share in plan.majorants]
    return shares[0] / shares[-1], plan.usual_rate, plan.usual_noise, plan.noise_octaves


def smooth_score(metric: Smooth, complement: bool) -> Score:
    majorants, *_, usual_cap = metric.plan(complement)
    cells = [(each, scaled_mean(metric, complement, each)) for each in groups_of(metric.classifies)]

    def score(numbers: Numbers) -> float:
        odds = np.array([numbers[0], 1])[-len(majorants) :]
        plan = Plan(
            tuple(zip(dict(majorants), odds / odds.sum(), strict=True)), *numbers[1:], usual_cap
        )
        alphas, team = np.array([[ALPHA]]), Team(1)
        widths = [smooth_at_most([plan], placed, alphas, team) - mean for placed, mean in cells]
        return float(np.mean(np.log(widths)))

    return score


def rate_cells() -> Iterator[tuple]:
    """Each group at two thresholds, with the four rates and their two ends in turn."""
    metrics = [metric for metric in METRICS if isinstance(metric, DecisionRate)]
    for k, placed in enumerate(groups_of(True)):
        rows = placed.sample(int(placed.sizes.max()))
        ends = [(metric, (j + k) % 2 == 1) for j, metric in enumerate(metrics)]
        for cut in (0.0, np.log(0.3 / 0.7)):
            decided = rows.scores > cut, rows.targets > 0
            seen = [
                np.mean(metric.of_rows(*decided)[metric.among(*decided)] != complement)
                for metric, complement in ends
            ]
            yield ends, Boundary(placed, cut), np.array(seen)[:, None]


def rate_score() -> Score:
    cells = list(rate_cells())

    def score(numbers: Numbers) -> float:
        plan, widths = rates.RatePlan(*numbers), []
        for ends, boundary, seen in cells:
            uppers = rates.rates_at_most(ends, boundary, np.full(seen.shape, ALPHA), plan)
            widths.append((uppers - seen)[seen < 1])
        return float(np.mean(np.log(np.concatenate(widths))))

    return score


def search(score: Score, numbers: Numbers, limits: tuple[Numbers, ...]) -> Numbers:
    score = functools.cache(score)
    for factor in FACTORS:
        settled = None
        while numbers != settled:
            settled = numbers
            for k, (low, high) in enumerate(limits):
                moves = np.clip(numbers[k] * np.array([factor, 1 / factor]), low, high)
                moves = [float(f"{move:.2g}") for move in moves]
                best = min(((*numbers[:k], move, *numbers[k + 1 :]) for move in moves), key=score)
                if score(best) < score(numbers) - LEAST_GAIN:
                    numbers = best
    return numbers


def plans() -> Iterator[tuple[str, Callable[[], Score], tuple, Numbers]]:
    """Each plan's name, its score, the first guess with its limits, and the source's numbers."""
    yield "rates", rate_score, (FIRST_RATE_GUESS, RATE_LIMITS), tuple(rates.PLAN)
    start = FIRST_SMOOTH_GUESS, SMOOTH_LIMITS
    for metric in METRICS:
        if isinstance(metric, Smooth):
            # The two ends of a bias are mirror images, and have one plan.
            for complement in (False, True) if metric.is_loss else (False,):
                name = type(metric).__name__ + "-lower" * complement
                score = functools.partial(smooth_score, metric, complement)
                yield name, score, start, numbers_of(metric.plan(complement))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of the plans to tune; by default, all")
    names, worst = parser.parse_args().names, 0.0
    for name, make_score, start, current in plans():
        if name in names or not names:
            score = make_score()
            found = search(score, *start)
            loss = score(current) - score(found)
            print(f"{name}: {found}; the source's is {loss:+.1%} wider", flush=True)
            worst = max(worst, loss)
    return int(worst > 10 * LEAST_GAIN)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
