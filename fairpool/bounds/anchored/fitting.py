"""Fitting the anchors, and finding their coordinates.

Nothing here ever receives the rows of the group being certified. That independence is the one
condition of the anchored bound's proof.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from ..._inputs.indicators import on_matrix
from ..._inputs.numeric import Layout
from ..._inputs.samples import Samples
from ..._matrices import EVERY, Selection
from ..._problem import decrement_caution
from ..._recipe import Recipe
from ..._score import LinearScore
from ...malfare import DEFAULT_WEIGHTS
from .anchors import Anchor, Anchors
from .axes import Axes
from .basis import Basis
from .following import Follower
from .menu import FOR_RATES, FOR_SMOOTH, USUAL
from .others import Others
from .outliers import without_wild_rows
from .scalers import Scaling
from .target import Target
from .twins import twins_magnified
from .wide_basis import WideBasis

# An anchor so near the usual one, in usual distances, cannot make up for its smaller share.
NEAR = 0.5
LEAST_CURVATURE = 0.1  # in rows' worth: the usual ridge gives about as much
# Wild rows give up in the tame ones' coordinates. From so many on, that costs more than a share for
# coordinates that hold them. `python bench/settings.py tails` tries it.
MANY_WILD_ROWS = 5
ENTRIES_PER_COLUMN = 25  # a copy of so many takes the memory that a fit holds for one column


def fit_anchors(
    others: Others, target: Target, wishes: Sequence[Sequence[Recipe]], blocks: Sequence[slice]
) -> list[Anchors]:
    """For each of `wishes`, which are some models' `worth_fitting`. None depends on the others.

    `others` is a matrix of numbers, in which the columns of each of `blocks` sum to 1.
    """
    if others.is_wide:
        # Fits are dear here, and only one that follows the model's own recipe comes near it.
        nearest = [next((each for each in own if each != USUAL), USUAL) for own in wishes]
        found = {recipe: _wide_anchor(others, target, recipe) for recipe in set(nearest)}
        return [found[recipe] for recipe in nearest]
    wanted = dict.fromkeys(recipe for recipes in wishes for recipe in recipes)
    shared = _narrow_anchors(others, target, wanted, blocks)
    return [shared.following(recipes) for recipes in wishes]


def _wide_anchor(others: Others, target: Target, recipe: Recipe) -> Anchors:
    """It starts from 0, and has coordinates of its own."""
    columns, trimmed = _without_unused_columns(others)
    follower, coef = Follower(trimmed, target), np.zeros(others.samples.n_features)
    score = follower.fit(recipe)
    coef[columns] = score.coef
    is_dropped = (coef == 0) & (recipe.penalty in ("lasso", "ball"))
    basis = WideBasis.of(others.samples, target, is_dropped)
    anchor = _anchor(follower, recipe, score._replace(coef=coef), basis, None)
    return Anchors(basis, others.samples, [anchor], math.inf)


def _without_unused_columns(others: Others) -> tuple[Selection, Others]:
    """Their coefficients are 0. Hashed features leave so many that a copy without them repays."""
    samples, X = others.samples, others.samples.features.values
    if isinstance(X, np.ndarray):
        return EVERY, others
    used = np.flatnonzero(others.summary.largest)
    n_entries = np.diff(X.indptr)[samples.order].sum()
    if len(used) == 0 or (X.shape[1] - len(used)) * ENTRIES_PER_COLUMN < n_entries:
        return EVERY, others
    layout = Layout.of_matrix(None, len(used))
    return used, others.only(
        on_matrix(samples, X[samples.order][:, used], layout, others.n_threads)
    )


def _narrow_anchors(
    others: Others, target: Target, recipes: Collection[Recipe], blocks: Sequence[slice]
) -> Anchors:
    tame_rows = without_wild_rows(others)
    tame = others if tame_rows is others.samples else others.only(tame_rows)
    follower, scaling = Follower(tame, target), Scaling.of_usual_values(tame)
    bases = _bases(follower, scaling, tame_rows, blocks)
    anchors = _follow(follower, recipes, bases[0], tame_rows)
    alternatives: list[Anchors] = []
    if tame is not others:
        # One wild row can move a fit a long way, and the model may have seen it or not.
        follower = Follower(others, target, decrement_caution(others.samples, others.summary))
        with_wild = _follow(follower, recipes, bases[0], tame_rows)
        halves = [each.halved() for each in anchors.fitted + with_wild.fitted]
        anchors = anchors._replace(fitted=halves)
        if others.n_rows - tame.n_rows >= MANY_WILD_ROWS:
            scaling = scaling.widened(follower.hessian, follower.frame.offsets)
            alternatives += map(with_wild.moved_to, _bases(follower, scaling, tame_rows, blocks))
    return anchors._replace(alternatives=(*map(anchors.moved_to, bases[1:]), *alternatives))


def _bases(
    follower: Follower, scaling: Scaling, rows: Samples, blocks: Sequence[slice]
) -> list[Basis]:
    """That of the usual fit's curvature, and then another if some columns are nearly equal."""
    axes = Axes.of(follower.hessian.copy(), scaling, follower.frame.offsets, blocks)
    listed = (axes, twins_magnified(axes, rows, scaling))
    return [Basis.of(scaling, each, follower.target) for each in listed if each is not None]


def _follow(
    follower: Follower, recipes: Collection[Recipe], basis: Basis, rows: Samples
) -> Anchors:
    """Every other fit starts from the usual one."""
    usual_norm, n_axes = follower.usual.norm, len(basis.axes.curvatures)
    anchors = [_anchor(follower, USUAL, follower.usual, basis, usual_norm)]
    for recipe in recipes:
        if recipe != USUAL and not _stays_near(anchors[0], follower, recipe, basis):
            score = follower.fit(recipe, follower.usual)
            anchors.append(_anchor(follower, recipe, score, basis, usual_norm))
    distance = follower.others.absence(DEFAULT_WEIGHTS).distance(n_axes, follower.n_rows)
    return Anchors(basis, rows, anchors, n_axes * distance**2)


def _stays_near(usual: Anchor, follower: Follower, recipe: Recipe, basis: Basis) -> bool:
    """Whether one Newton step says that the recipe's fit would add nothing to the usual one."""
    if (added := follower.poser.added_ridge(recipe)) is None:
        return False
    target, bands = basis.target, basis.bands
    pull, of_intercept = added[0] * usual.score.coef, added[1] * usual.score.intercept
    pull = np.concatenate([(pull - of_intercept * basis.centre) / basis.scale, [of_intercept]])
    slopes = pull @ basis.axes.of_rows / (target.doubling * target.width)
    squared = bands.squares(slopes) @ (1 / (bands.curvatures + LEAST_CURVATURE / follower.n_rows))
    return bool(squared <= (NEAR * target.usual_noise * usual.usual_distance) ** 2)


def _anchor(
    follower: Follower,
    recipe: Recipe,
    score: LinearScore,
    basis: Basis | WideBasis,
    usual_norm: float | None,
) -> Anchor:
    # Axes with less curvature than one row gives are mostly the penalty's to decide.
    curvatures, counts = basis.bands
    dimension = 1 + float(counts @ (curvatures / (curvatures + 1 / follower.n_rows)))
    for_rates, for_smooth = (menu.share_of(recipe, usual_norm) for menu in (FOR_RATES, FOR_SMOOTH))
    distance = follower.usual_distance(recipe, dimension)
    return Anchor(recipe, score, basis.of_model(score), for_rates, for_smooth, distance)
