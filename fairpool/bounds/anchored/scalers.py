"""What a scaler would subtract from the anchors' rows, and divide them by."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._core.scales import standard_scaling, units_of, usual_scaling
from ..._recipe import Scaler
from .others import Others

SCALING_ROWS = 1024  # that tell which values are usual


class Scaling(NamedTuple):
    centre: Floats
    scale: Floats

    @classmethod
    def of_usual_values(cls, others: Others) -> Scaling:
        sample = others.samples.order[:: 1 + others.n_rows // SCALING_ROWS]
        found = usual_scaling(others.samples.features.values, sample, others.summary)
        return cls(found[0], found[1])

    def widened(self, hessian: Floats, offsets: Floats) -> Scaling:
        """To hold the far entries that still have curvature in a Hessian of `X - offsets` and 1."""
        drift, total = self.centre - offsets, max(hessian[-1, -1], 1e-300)
        about_centre = (hessian.diagonal()[:-1] - 2 * drift * hessian[-1, :-1]) / total + drift**2
        squares = about_centre / self.scale**2
        return self._replace(scale=self.scale * np.sqrt(np.maximum(squares, 1)))

    @classmethod
    def by(cls, scaler: Scaler, others: Others, is_rough: bool = False) -> Scaling:
        """That of a recipe's scaler. A wide table's rare columns need all of its rows."""
        low, high, _ = summary = others.summary
        if scaler == "none":
            return cls(np.zeros(len(low)), np.ones(len(low)))
        if scaler == "range":
            return cls(low, units_of(high - low, low, high))
        X = others.samples.features.values
        sample = others.samples.order if others.is_wide else others.sample
        variances = None if is_rough or others.is_wide else others.variances()
        found = standard_scaling(X, sample, summary, others.n_rows, scaler == "numbers", variances)
        return cls(found[0], found[1])
