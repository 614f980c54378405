"""The logistic experiment as the sample grows: one task for each size and repetition."""

from __future__ import annotations

import numpy as np

from .._inputs.samples import as_samples
from ..datasets import GROUPS, LogisticExperiment
from ..malfare import PowerMean
from ..training.trainer import DEFAULT_TOL, Trainer
from .study import BOUNDS, Study
from .sweep import Record


def pooled_and_separate(seed: int, n_rows: int, repetition: int) -> list[Record]:
    """Each group's true log loss under the shared model and under its own."""
    experiment = LogisticExperiment()
    rows = experiment.sample(n_rows, np.random.default_rng([seed, 2, n_rows, repetition]))
    # Through the samples, not `fit`, because five rows alone may hold a single class.
    samples = as_samples(*rows, classify=True, n_threads=1)
    trainer = Trainer.checked(
        "logistic", PowerMean(1, "size"), experiment.radius, False, DEFAULT_TOL
    )
    pooled = experiment.true_risks(trainer.train(samples, 1)[0])
    records = []
    for k, group in enumerate(GROUPS):
        own = experiment.true_risks(trainer.train(samples.only(k), 1)[0])
        common = {"rows": n_rows, "repetition": repetition, "group": group}
        records.append(common | {"model": "pooled", "true_risk": float(pooled[k])})
        records.append(common | {"model": "separate", "true_risk": float(own[k])})
    return records


def gaps_and_bounds(
    seed: int, n_rows: int, repetition: int, p: float, n_draws: int
) -> list[Record]:
    """Each group's actual generalisation gap, and each bound on it, metric by metric."""
    experiment, rng = LogisticExperiment(), np.random.default_rng([seed, 3, n_rows, repetition])
    study = Study.of(experiment, experiment.sample(n_rows, rng), rng, n_draws, p)
    records = []
    for metric in ("log_loss", "brier"):
        bounds = [bound for bound in BOUNDS if bound != "anchored" or metric == "brier"]
        certificates = {bound: study.certificate(bound, metric) for bound in bounds}
        gaps = np.abs(
            experiment.true_risks(study.model, metric) - certificates["uniform"].empirical
        )
        series = {"actual gap": gaps} | {
            name: each.deviation for name, each in certificates.items()
        }
        common = {"metric": metric, "p": p, "rows": n_rows, "repetition": repetition}
        records += [
            common | {"group": group, "series": name, "value": value}
            for name, values in series.items()
            for group, value in zip(GROUPS, values.tolist(), strict=True)
        ]
    return records
