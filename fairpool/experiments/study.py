"""One sample of an experiment with its fit, and what the studies ask of the pair."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._inputs.samples import as_samples
from ..bounds import theoretical
from ..bounds.certificate import Certificate
from ..bounds.rademacher import empirical_classes
from ..certification import certify, empirical_class, theoretical_bound
from ..datasets import Dataset, LogisticExperiment, RegressionExperiment
from ..malfare import PowerMean
from ..model import Model
from ..restricted import RestrictedClass
from ..training.trainer import DEFAULT_TOL, Trainer

Experiment: TypeAlias = LogisticExperiment | RegressionExperiment

# What each bound is called, and the arguments of `certify` that give it.
BOUNDS: dict[str, dict[str, Any]] = {
    "uniform": {"method": "uniform"},
    "restricted": {"method": "restricted"},
    "restricted, published": {"method": "restricted", "constants": "published"},
    "anchored": {"method": "anchored"},
}


class Study(NamedTuple):
    """Size weights, no intercept, and one thread, since sweeps run many studies at once."""

    experiment: Experiment
    rows: Dataset
    model: Model
    options: dict[str, Any]

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        rows: Dataset,
        rng: np.random.Generator,
        n_draws: int,
        p: float = 1,
        delta: float = 0.05,
    ) -> Study:
        # Not through `fit`, which would warn of the tiny groups that the curves start from.
        malfare = PowerMean(p, "size")
        trainer = Trainer.checked(experiment.loss, malfare, experiment.radius, False, DEFAULT_TOL)
        samples = as_samples(*rows, classify=trainer.loss.classifies, n_threads=1)
        model = trainer.train(samples, 1).model
        options = {
            "delta": delta,
            "feature_bound": experiment.feature_bound,
            "target_range": experiment.target_range,
            "n_draws": n_draws,
            "random_state": rng,
            "n_threads": 1,
        }
        return cls(experiment, rows, model, options)

    def certificate(self, bound: str, metric: str) -> Certificate:
        options = BOUNDS[bound] | self.options
        return certify(self.model, *self.rows, metric=metric, progress=False, **options)

    def empirical_class(self, group: int, constants: str = "proved") -> RestrictedClass:
        return empirical_class(self.model, *self.rows, group, constants=constants, **self.options)

    def theoretical_bound(self, group: int) -> theoretical.TheoreticalBound:
        """With the same probability for each event as `empirical_class`, so that they compare."""
        share = theoretical.EVENTS_PER_GROUP / empirical_classes.EVENTS_PER_GROUP["proved"]
        exact = isinstance(self.experiment, RegressionExperiment) and self.experiment.population
        return theoretical_bound(
            self.model,
            *self.rows,
            group,
            sampler=functools.partial(self.experiment.sample_group, group),
            population=exact(group) if exact else None,
            **self.options | {"delta": share * self.options["delta"]},
        )
