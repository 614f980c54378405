"""How often each of the theory's events happens, beside the rate that it promises."""

from __future__ import annotations

import itertools

import numpy as np

from ..bounds.rademacher.empirical_classes import EVENTS_PER_GROUP
from ..datasets import GROUPS, LogisticExperiment, RegressionExperiment
from ..losses import LOSSES
from ..report.cells import Column
from ..report.text import text_table
from .study import BOUNDS, Experiment, Study
from .sweep import Record, sweep

EXPERIMENTS: dict[str, type[Experiment]] = {
    "regression": RegressionExperiment,
    "logistic": LogisticExperiment,
}
N_DRAWS = 100
N_PROBES = 64  # extreme points of the theoretical class that must lie in the empirical one


def _class_events(study: Study, rng: np.random.Generator) -> dict[str, tuple[bool, int]]:
    """Whether each event held for all groups, and how many of a group's nine it rests on."""
    model, held = study.model, []
    gaps = np.abs(study.experiment.true_risks(model) - model.risks)
    for group, gap in zip(GROUPS, gaps, strict=True):
        ideal, found = study.theoretical_bound(group), study.empirical_class(group)
        extremes = ideal.members.sup(rng.normal(size=(N_PROBES, len(model.coef)))).argmax
        held.append(
            (
                ideal.members.contains(model.coef),
                found.contains(model.coef),
                found.contains(extremes).all(),
                gap <= ideal.deviation,
            )
        )
    events = {
        "fit in theoretical class": 2,
        "fit in empirical class": 6,
        "theoretical inside empirical": 5,
        "theoretical bound": 4,
    }
    outcomes = np.all(held, axis=0).tolist()
    return {name: (ok, count) for (name, count), ok in zip(events.items(), outcomes, strict=True)}


def resample(name: str, seed: int, index: int, n_rows: int, delta: float) -> list[Record]:
    experiment, rng = EXPERIMENTS[name](), np.random.default_rng([seed, 4, index])
    study = Study.of(experiment, experiment.sample(n_rows, rng), rng, N_DRAWS, delta=delta)
    model, loss = study.model, LOSSES[experiment.loss].metric.name
    events: dict[str, tuple[bool, float | None]] = {
        event: (held, 1 - delta * count / EVENTS_PER_GROUP["proved"])
        for event, (held, count) in _class_events(study, rng).items()
    }
    for bound in BOUNDS:
        metric = "brier" if (bound, loss) == ("anchored", "log_loss") else loss
        certificate, truth = study.certificate(bound, metric), experiment.true_risks(model, metric)
        promised = 1 - delta if certificate.proved else None
        covered = np.all((certificate.lower <= truth) & (truth <= certificate.upper))
        events[f"{bound}: risks"] = bool(covered), promised
        if (ends := certificate.malfare_interval) is not None:
            malfare = model.malfare.of(truth, model.groups, model.sizes)
            events[f"{bound}: malfare"] = ends[0] <= malfare <= ends[1], promised
    return [
        {"experiment": name, "event": event, "held": held, "promised": promised}
        for event, (held, promised) in events.items()
    ]


def coverage_study(
    resamples: int = 200,
    *,
    n_rows: int = 4000,
    delta: float = 0.05,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> list[Record]:
    """For each event, the share of resamples in which it held for all groups, per experiment."""
    tasks = list(itertools.product(EXPERIMENTS, [seed], range(resamples), [n_rows], [delta]))
    rates: dict[str, Record] = {}
    for each in sweep(resample, tasks, "coverage", n_jobs, progress):
        blank = {"event": each["event"], "promised": each["promised"]} | dict.fromkeys(
            EXPERIMENTS, 0
        )
        rates.setdefault(each["event"], blank)[each["experiment"]] += each["held"]
    return [row | {name: row[name] / resamples for name in EXPERIMENTS} for row in rates.values()]


def coverage_table(rates: list[Record]) -> str:
    columns = [Column("for all groups at once", [row["event"] for row in rates], is_text=True)]
    for key in ("promised", *EXPERIMENTS):
        cells = ["unproved" if row[key] is None else f"{row[key]:.1%}" for row in rates]
        columns.append(Column(key, cells))
    return text_table(columns)
