"""The anchored bound: pay only for how far a model lies from those fitted without the group."""

from .bound import NEEDS, AnchoredBound
from .claims import Claim, Members

__all__ = ["NEEDS", "AnchoredBound", "Claim", "Members"]
