"""The poster's logistic experiment beside its true risks, and an audit of simulated loans."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..auditing.job import audit
from ..auditing.result import Audit
from ..auditing.splitting import hold_out
from ..certification import certify
from ..datasets import LogisticExperiment
from ..malfare import PowerMean
from ..metrics.probabilities import BRIER, LOG_LOSS
from ..pooling import compare_pooling
from ..report.cells import Column, interval_text, number_cells
from ..report.text import text_table
from ..training import fit

METHODS = {LOG_LOSS: ("uniform", "restricted"), BRIER: ("uniform", "restricted", "anchored")}


def demo(n_rows: int, seed: int) -> Iterator[str]:
    """The paragraphs to print, as they become ready."""
    experiment, malfare = LogisticExperiment(), PowerMean(1, "size")
    rows, radius = experiment.sample(n_rows, seed), experiment.radius
    model = fit(*rows, loss="logistic", malfare=malfare, radius=radius, fit_intercept=False)
    yield (
        f"One logistic model for three groups: {n_rows:,} simulated rows, 15 features, "
        f"radius {radius:g}.\nEach method's intervals hold for all groups at once, with "
        "probability at least 95%."
    )
    for metric, methods in METHODS.items():
        certificates = [
            certify(
                model, *rows, method=method, metric=metric.name, feature_bound=1, random_state=seed
            )
            for method in methods
        ]
        columns = [
            Column("group", [str(group) for group in model.groups], is_text=True),
            Column("rows", [f"{size:,}" for size in model.sizes]),
            Column("empirical", number_cells(certificates[0].empirical)),
            Column("true", number_cells(experiment.true_risks(model, metric.name))),
        ]
        for each in certificates:
            cells = [
                "says nothing" if vacuous else interval_text(low, high, 3)
                for low, high, vacuous in zip(each.lower, each.upper, each.vacuous, strict=True)
            ]
            columns.append(Column(each.method, cells))
        yield f"{metric.title.capitalize()}\n{text_table(columns)}"
    report = compare_pooling(
        *rows, loss="logistic", malfare=malfare, radius=radius, random_state=seed
    )
    yield f"To pool or not? {report}"


def loan_audit(seed: int, n_rows: int = 20_000) -> Audit:
    """Simulated loans, where incomes are lower in one region and another has few applicants."""
    rng = np.random.default_rng(seed)
    region = rng.choice(["North", "South", "East", "Isles"], n_rows, p=[0.5, 0.245, 0.24, 0.015])
    income, debt = rng.normal(size=(2, n_rows))
    income -= 0.8 * (region == "South")
    is_repaid = 0.6 + income - debt + rng.logistic(size=n_rows) > 0
    X, outcome = np.column_stack([income, debt]), np.where(is_repaid, "repaid", "defaulted")
    held = hold_out(region, rng)
    train, test = ((X[rows], outcome[rows], region[rows]) for rows in (~held, held))
    return audit(fit(*train, loss="logistic"), train=train, test=test, desired="repaid")
