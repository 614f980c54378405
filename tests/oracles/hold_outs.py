"""What giving up 30% of a group's rows would prove, and the rates from training rows beside it."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import scipy.stats
from sklearn.linear_model import LogisticRegression

import fairpool as fp

from . import tables

RATES = ["selection_rate", "false_positive_rate", "false_negative_rate", "error"]
SHARE, DELTA, FEWEST_ROWS = 0.3, 0.05, 250

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # features, outcomes and groups


def exact_upper_end(rate: Any, rows: Any, alpha: float) -> Any:
    """Clopper and Pearson's."""
    return scipy.stats.beta.isf(alpha, rate * rows + 1, (1 - rate) * rows)


def prepared(frame: pd.DataFrame, target: str, group: str, group_is_feature: bool) -> Rows:
    """Standardised numbers and one-hot text. A target of many values is cut at its median."""
    y, groups = frame[target], frame[group].to_numpy()
    y = y > y.median() if y.nunique() > 2 else y == y.max()
    X = frame.drop(columns=[target, *[group] * (not group_is_feature)])
    numbers = X.select_dtypes("number")
    X[numbers.columns] = (numbers - numbers.mean()) / numbers.std()
    return pd.get_dummies(X).to_numpy(float), y.to_numpy(int), groups


@functools.cache
def standardised(name: str, group_is_feature: bool = False) -> Rows:
    layout, frame = tables.LAYOUTS[name], pd.read_csv(tables.path_of(name))
    frame = frame.drop(columns=list(layout.dropped))
    return prepared(frame, layout.target, layout.group, group_is_feature)


def median_ratios(
    train: Callable[..., Any], tables_rows: Iterable[Rows]
) -> dict[tuple[str, float], float]:
    """Upper end minus rate, over the hold-out's, for small or large groups at each threshold.

    Each rate has a `DELTA` of its own. A small group has under a tenth of its table's rows.
    """
    ratios = collections.defaultdict(list)
    for rows in tables_rows:
        model = train(*rows)
        for threshold in (0.5, 0.3):
            audit = fp.audit(
                model, train=rows, metrics=RATES, threshold=threshold, delta=DELTA * len(RATES)
            )
            alpha, is_small = DELTA / (2 * len(audit.groups)), audit.sizes < audit.sizes.sum() / 10
            for found in audit.certificates:
                held = exact_upper_end(found.empirical, SHARE * found.sizes, alpha)
                ratio = (found.upper - found.empirical) / (held - found.empirical)
                is_wanted = (audit.sizes >= FEWEST_ROWS) & (found.empirical < 1)
                for kind, chosen in [("small", is_small), ("large", ~is_small)]:
                    ratios[kind, threshold] += ratio[chosen & is_wanted].tolist()
    return {key: float(np.median(ratios[key])) for key in sorted(ratios, reverse=True)}


def worst_ratio_after_hold_out(name: str, metrics: list[str], seed: int) -> float:
    """That ratio on `hold_out`'s split, at its worst over the cells of 100 rows or more."""
    rows = _, y, groups = standardised(name)
    is_held = fp.hold_out(groups, seed)
    train, test = (tuple(each[part] for each in rows) for part in (~is_held, is_held))
    audit = fp.audit(LogisticRegression().fit(*train[:2]), train=train, test=test, metrics=metrics)
    alpha, ratios = DELTA / (2 * len(audit.groups) * len(metrics)), []
    for found in audit.certificates:
        among = {"false_positive_rate": y == 0, "false_negative_rate": y == 1}.get(
            found.metric, True
        )
        sizes = np.sum((groups == audit.groups[:, None]) & among, axis=1)
        held = exact_upper_end(found.empirical, SHARE * sizes, alpha)
        ratios += list(((found.upper - found.empirical) / (held - found.empirical))[sizes >= 100])
    return max(ratios)
