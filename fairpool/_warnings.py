"""The warnings that fairpool gives."""


class FairpoolWarning(UserWarning):
    """The base of them all."""


class ConvergenceWarning(FairpoolWarning):
    """A solver stopped short of its tolerance, or had no optimum to reach."""
