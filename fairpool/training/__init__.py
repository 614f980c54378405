"""Training one model on all groups by minimising the malfare of their risks."""

from .job import fit

__all__ = ["fit"]
