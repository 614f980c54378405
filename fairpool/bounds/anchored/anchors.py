"""Models that were fitted without a group, with their shares and their coordinates."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ..._arrays import Floats
from ..._inputs.samples import Samples
from ..._recipe import Recipe
from ..._score import LinearScore
from .basis import Basis
from .wide_basis import WideBasis


class Anchor(NamedTuple):
    recipe: Recipe
    score: LinearScore
    centre: Floats  # the same, in the basis
    rate_share: float
    smooth_share: float
    usual_distance: float  # of a model with that recipe, weighted by the curvatures

    def moved_to(self, score: LinearScore, basis: Basis | WideBasis) -> Anchor:
        return self._replace(score=score, centre=basis.of_model(score))

    def halved(self) -> Anchor:
        return self._replace(rate_share=self.rate_share / 2, smooth_share=self.smooth_share / 2)


class Anchors(NamedTuple):
    basis: Basis | WideBasis
    rows: Samples  # that gave the basis
    fitted: list[Anchor]
    spread: float  # of the usual model with tempered weights: see `distances`
    # Where those rows leave the axes or the fits in doubt. Each has as much share as these have.
    alternatives: tuple[Anchors, ...] = ()

    def moved_to(self, basis: Basis) -> Anchors:
        fitted = [each.moved_to(each.score, basis) for each in self.fitted]
        return Anchors(basis, self.rows, fitted, self.spread)

    def following(self, recipes: Collection[Recipe]) -> Anchors:
        return self._replace(
            fitted=[each for each in self.fitted if each.recipe in recipes],
            alternatives=tuple(each.following(recipes) for each in self.alternatives),
        )
