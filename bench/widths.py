"""Print each method's width (upper end minus empirical value) beside a 30% hold-out.

    python bench/widths.py [--anchored-only]

Fails unless, on the Brier score, `anchored` is 4x narrower than `restricted` for every group of
300 to 5,000 rows.
"""

from __future__ import annotations

import argparse
import sys
from typing import NamedTuple

import numpy as np
import scipy.stats
from oracles import tables

import fairpool as fp


class Audited(NamedTuple):
    table: str
    metric: str
    group_is_feature: bool = False


AUDITS = [
    Audited("poster", "brier"),
    Audited("compas", "brier"),
    Audited("compas", "brier", True),
    Audited("compas", "error"),
    Audited("adult", "brier"),
    Audited("adult", "brier", True),
    Audited("adult", "error"),
    Audited("law_gpa", "squared_error"),
    Audited("communities", "squared_error"),
]


def load(audit: Audited) -> tables.Table:
    if audit.table == "poster":
        return tables.poster()
    return tables.load(audit.table, audit.group_is_feature)


def fitted(audit: Audited, weights: str) -> fp.Model:
    table, malfare = load(audit), fp.PowerMean(1, weights)
    intercept = audit.table != "poster"
    return fp.fit(
        *table[:3], loss=table.loss, malfare=malfare, radius=table.radius, fit_intercept=intercept
    )


def widths(audit: Audited, model: fp.Model, method: str = "anchored") -> np.ndarray:
    """Before any cut to the metric's range, in units of the target's range squared."""
    table = load(audit)
    certificate = fp.certify(
        model,
        *table[:3],
        method=method,
        metric=audit.metric,
        feature_bound=1,
        target_range=table.target_range,
        random_state=0,
    )
    above = certificate.upper - certificate.empirical
    unit = np.ptp(table.target_range or (0, 1)) ** 2
    return (above if method == "anchored" else certificate.deviation) / unit


def hold_out_widths(audit: Audited, model: fp.Model) -> np.ndarray:
    """The best that 30% of the rows could prove, if their losses were like these."""
    X, y, groups, _, _, target_range = load(audit)
    if target_range:
        losses = np.minimum(((model.predict(X) - y) / np.ptp(target_range)) ** 2, 1)
    elif audit.metric == "brier":
        losses = (model.predict_proba(X)[:, 1] - (y == model.classes[1])) ** 2
    else:
        losses = model.predict(X) != y
    alpha = 0.05 / (2 * len(model.groups))
    upper_end = exact_upper_end if audit.metric == "error" else betting_upper_end
    owns = [losses[groups == group] for group in model.groups]
    return np.array([upper_end(own, 0.3 * len(own), alpha) - own.mean() for own in owns])


def exact_upper_end(losses: np.ndarray, rows: float, alpha: float) -> float:
    """Clopper and Pearson's."""
    count = rows * losses.mean()
    return float(scipy.stats.beta.isf(alpha, count + 1, rows - count))


def betting_upper_end(losses: np.ndarray, rows: float, alpha: float) -> float:
    """The betting bound, with its best bet given for free."""
    slopes = -np.expm1(-np.geomspace(1e-2, 20, 100))
    terms = np.array([-np.log1p(-slope * losses).mean() for slope in slopes])
    return min(np.min(-np.expm1(-terms + np.log(alpha) / rows) / slopes), 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anchored-only", action="store_true")
    slow_methods = () if parser.parse_args().anchored_only else ("restricted", "uniform")
    print("| data | metric | group | rows | anchored | tempered weights | hold-out |", end="")
    print(*(f" {method} |" for method in slow_methods), sep="")
    print("|---" * (7 + len(slow_methods)) + "|")
    least_gain = np.inf
    for audit in AUDITS if tables.available() else AUDITS[:1]:
        model = fitted(audit, "size")
        columns = [
            widths(audit, model),
            widths(audit, fitted(audit, "tempered")),
            hold_out_widths(audit, model),
        ]
        if audit.metric != "error":
            columns += [widths(audit, model, method) for method in slow_methods]
        name = audit.table + ", race a feature" * audit.group_is_feature
        for group, size, *row in zip(model.groups, model.sizes, *columns, strict=True):
            cells = [f"{width:.3f}" for width in row] + [""] * (3 + len(slow_methods) - len(row))
            if 200 <= size <= 5000:
                print(f"| {name} | {audit.metric} | {group} | {size:,} |", " | ".join(cells), "|")
            if slow_methods and audit.metric == "brier" and 300 <= size <= 5000:
                least_gain = min(least_gain, row[3] / row[0])
    if slow_methods:
        print(f"\nBrier score: anchored is at least {least_gain:.1f}x narrower than restricted.")
    return int(least_gain < 4)


if __name__ == "__main__":
    sys.exit(main())
