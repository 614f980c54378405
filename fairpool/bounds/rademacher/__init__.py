"""The poster's bounds, from Rademacher averages over the l1 ball or over a part of it."""

from ...metrics.base import Lipschitz

NEEDS = Lipschitz
