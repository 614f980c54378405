"""The anchors: models fitted without a group.

Nothing here ever receives the rows of the group being certified. That independence is the one
condition of the anchored bound's proof.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._inputs.samples import Samples
from ..._matrices import dense_rows
from ..._problem import decrement_caution
from ..._recipe import Recipe
from ..._score import LinearScore
from .bands import Bands
from .basis import Basis, Scaling, principal_axes
from .following import Follower, Target
from .menu import FOR_RATES, FOR_SMOOTH, USUAL
from .outliers import without_wild_rows

MAX_FOLDS = 8
SAMPLED_ROWS = 512
# Where no column varies less, the usual ridge is about as weak unscaled as scaled.
NEARLY_STANDARD = 0.5


def assign_folds(sizes: Indices) -> Indices:
    """Groups in one fold share the anchors fitted on the other folds.

    Up to eight groups have a fold each. More are dealt out by size, which keeps the work linear
    in the number of groups.
    """
    folds, loads = np.empty(len(sizes), dtype=np.intp), [0] * MAX_FOLDS
    for group in np.argsort(-sizes, kind="stable").tolist():
        lightest = loads.index(min(loads))
        folds[group] = lightest
        loads[lightest] += int(sizes[group])
    return folds


class Anchor(NamedTuple):
    recipe: Recipe
    centre: Floats  # in the basis
    rate_share: float
    smooth_share: float
    usual_distance: float  # of a model with that recipe, weighted by the curvatures


class Anchors(NamedTuple):
    basis: Basis
    n_rows: int  # that gave the basis
    sample: Floats  # of those rows, in the basis
    fitted: list[Anchor]

    def following(self, recipes: Collection[Recipe]) -> list[Anchor]:
        return [anchor for anchor in self.fitted if anchor.recipe in recipes]


def fit_anchors(
    others: Samples,
    absent_sizes: Indices,
    target: Target,
    recipes: Collection[Recipe],
    n_threads: int | None,
    blocks: Sequence[slice],
) -> Anchors:
    """`others` is a matrix of numbers, in which the columns of each of `blocks` sum to 1."""
    whole = others.summary(n_threads)
    tame = without_wild_rows(others, whole)
    summary = whole if tame is others else tame.summary(n_threads)
    follower = Follower(tame, summary, absent_sizes, target, n_threads)
    usual, scaling = follower.fit(USUAL, None), Scaling.of(summary)
    hessian, offsets = follower.hessian(usual), follower.packing.offsets
    values, axes = principal_axes(hessian, scaling, offsets, blocks)
    basis = Basis(*scaling, axes, Bands.of(values / target.doubling), target.middle, target.width)
    n_rows = len(tame.order)
    sample = basis.of_rows(
        dense_rows(tame.features.values, tame.order[:: 1 + n_rows // SAMPLED_ROWS])
    )
    if tame is others:
        return Anchors(basis, n_rows, sample, list(_follow(follower, usual, recipes, basis, 1)))

    # One wild row can move a fit a long way, and the model may have seen it or not.
    fitted = list(_follow(follower, usual, recipes, basis, 0.5))
    caution = decrement_caution(others, whole)
    follower = Follower(others, whole, absent_sizes, target, n_threads, caution)
    fitted += _follow(follower, follower.fit(USUAL, None), recipes, basis, 0.5)
    return Anchors(basis, n_rows, sample, fitted)


def _follow(
    follower: Follower, usual: LinearScore, recipes: Collection[Recipe], basis: Basis, part: float
) -> Iterator[Anchor]:
    """Each fit starts from the usual one, so none depends on which others were asked for."""
    # Axes with less curvature than one row gives are mostly the penalty's to decide.
    curvatures, counts = basis.bands
    dimension = 1 + float(counts @ (curvatures / (curvatures + 1 / follower.n_rows)))
    needless = []
    if follower.usual_scaling.scale.min() >= NEARLY_STANDARD:
        needless = [USUAL._replace(scaler="none")]
    for recipe in dict.fromkeys(recipes):
        if recipe not in needless:
            score = usual if recipe == USUAL else follower.fit(recipe, usual)
            for_rates, for_smooth = (
                part * menu.share_of(recipe, usual.norm) for menu in (FOR_RATES, FOR_SMOOTH)
            )
            distance = follower.usual_distance(recipe, dimension)
            yield Anchor(recipe, basis.of_model(score), for_rates, for_smooth, distance)
