"""Print the bounds' widths (upper end minus empirical value) beside those of a 30% hold-out.

    python bench/widths.py [--anchored-only]

Fails unless, on the Brier score, `anchored` is 4x narrower than `restricted` for every group of
300 to 5,000 rows.
"""

from __future__ import annotations

import argparse
import itertools
import sys
import warnings
from collections.abc import Callable, Collection
from typing import Any

import further_tables
import numpy as np
from oracles import hold_outs, tables
from oracles.hold_outs import RATES
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairpool as fp


def pooled(*scalers: Any, **settings: Any) -> Callable[..., Any]:
    return lambda X, y, groups: make_pipeline(*scalers, LogisticRegression(**settings)).fit(X, y)


def tempered(*rows: Any) -> fp.Model:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fp.ConvergenceWarning)  # Adult's rare levels separate
        return fp.fit(*rows, loss="logistic")


# Each with whether the group is a feature.
RECIPES = {
    "`LogisticRegression()`": (pooled(), False),
    "behind a `StandardScaler`": (pooled(StandardScaler()), False),
    "balanced classes": (pooled(class_weight="balanced"), False),
    "ridge, `C=0.01`": (pooled(C=0.01), False),
    "lasso, `C=0.1`": (pooled(C=0.1, l1_ratio=1, solver="liblinear", random_state=0), False),
    "the group as a feature": (pooled(), True),
    "`fit`, with tempered weights": (tempered, False),
}


def print_row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_heading(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")


def print_rates(rows_of: Callable[[str, bool], hold_outs.Rows], names: Collection[str]) -> None:
    print_heading("model", "small groups", "at threshold 0.3", "large groups", "at threshold 0.3")
    for recipe, (train, group_is_feature) in RECIPES.items():
        ratios = hold_outs.median_ratios(train, [rows_of(name, group_is_feature) for name in names])
        print_row(recipe, *(f"{ratio:.2f}" for ratio in ratios.values()))
    print()


def print_worst_cells() -> None:
    print("The worst cell on COMPAS with hold_out's split, over ten seeds:")
    for name, audits in [("four rates", [RATES]), ("one rate", [[rate] for rate in RATES])]:
        cases = itertools.product(["compas"], audits, range(10))
        print(f"{name}: {max(itertools.starmap(hold_outs.worst_ratio_after_hold_out, cases)):.2f}")
    print()


def fitted(table: tables.Table, weights: str, intercept: bool) -> fp.Model:
    malfare = fp.PowerMean(1, weights)
    return fp.fit(
        *table[:3], loss=table.loss, malfare=malfare, radius=table.radius, fit_intercept=intercept
    )


def widths(table: tables.Table, model: fp.Model, method: str = "anchored") -> np.ndarray:
    """Before any cut to the metric's range, in units of the target's range squared."""
    certificate = fp.certify(
        model,
        *table[:3],
        method=method,
        metric="squared_error" if table.target_range else "brier",
        feature_bound=1,
        target_range=table.target_range,
        random_state=0,
    )
    above = certificate.upper - certificate.empirical
    unit = np.ptp(table.target_range or (0, 1)) ** 2
    return (above if method == "anchored" else certificate.deviation) / unit


def hold_out_widths(table: tables.Table, model: fp.Model) -> np.ndarray:
    """The best that 30% of the rows could prove, if their losses were like these."""
    X, y, groups, _, _, target_range = table
    if target_range:
        losses = np.minimum(((model.predict(X) - y) / np.ptp(target_range)) ** 2, 1)
    else:
        losses = (model.predict_proba(X)[:, 1] - (y == model.classes[1])) ** 2
    alpha = hold_outs.DELTA / (2 * len(model.groups))
    owns = [losses[groups == group] for group in model.groups]
    return np.array(
        [betting_upper_end(own, hold_outs.SHARE * len(own), alpha) - own.mean() for own in owns]
    )


def betting_upper_end(losses: np.ndarray, rows: float, alpha: float) -> float:
    """The betting bound, with its best bet given for free."""
    slopes = -np.expm1(-np.geomspace(1e-2, 20, 100))
    terms = np.array([-np.log1p(-slope * losses).mean() for slope in slopes])
    return min(np.min(-np.expm1(-terms + np.log(alpha) / rows) / slopes), 1)


def print_losses(slow_methods: tuple[str, ...]) -> float:
    """Returns the least gain over the first of the slow methods."""
    print_heading(
        "data", "group", "rows", "anchored", "tempered weights", "hold-out", *slow_methods
    )
    least_gain = np.inf
    for name in ["poster", *(tables.LAYOUTS if tables.available() else ())]:
        table = tables.poster() if name == "poster" else tables.load(name)
        model, own = (fitted(table, weights, name != "poster") for weights in ("size", "tempered"))
        columns = [widths(table, model), widths(table, own), hold_out_widths(table, model)]
        columns += [widths(table, model, method) for method in slow_methods]
        for group, size, *row in zip(model.groups, model.sizes, *columns, strict=True):
            if 200 <= size <= 5000:
                print_row(name, group, f"{size:,}", *(f"{width:.3f}" for width in row))
            if slow_methods and not table.target_range and 300 <= size <= 5000:
                least_gain = min(least_gain, row[3] / row[0])
    return least_gain


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anchored-only", action="store_true")
    slow_methods = () if parser.parse_args().anchored_only else ("restricted", "uniform")
    if tables.available():
        print_rates(hold_outs.standardised, tables.LAYOUTS)
        print_worst_cells()
    print("On the further tables:")
    print_rates(further_tables.standardised, further_tables.SOURCES)
    least_gain = print_losses(slow_methods)
    if slow_methods:
        print(f"\nBrier score: anchored is at least {least_gain:.1f}x narrower than restricted.")
    return int(least_gain < 4)


if __name__ == "__main__":
    sys.exit(main())
