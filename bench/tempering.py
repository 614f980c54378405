"""Cross-validate the weights `m / (m + k)` on the public tables, for several `k`.

    python bench/tempering.py

Prints the change, against equal weights, in the plain mean of the groups' held-out risks: the very
thing that equal weights aim at.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from oracles import tables
from sklearn.model_selection import RepeatedStratifiedKFold

import fairpool as fp

HALF_WEIGHT_ROWS = (0, 25, 100, 400, 1600, 10**9)  # from equal weights to size weights


def groupings() -> Iterator[tuple[str, tables.Table]]:
    for name in tables.LAYOUTS:
        yield name, tables.load(name)
    for name in ("adult", "law_gpa"):
        table, sex = tables.load(name), pd.read_csv(tables.path_of(name))["sex"].astype(str)
        yield f"{name}, by race and sex", table._replace(groups=(table.groups + sex).to_numpy())


def mean_risk(table: tables.Table, half_weight_rows: int) -> float:
    X, y, groups, loss, radius, _ = table
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0).split(X, groups)
    losses = np.zeros(len(y))
    for train, test in splits:
        sizes = pd.Series(groups[train]).value_counts()
        malfare = fp.PowerMean(1, sizes / (sizes + half_weight_rows))
        model = fp.fit(X[train], y[train], groups[train], loss=loss, malfare=malfare, radius=radius)
        scores = model.decision_function(X[test])
        if model.classes is None:
            losses[test] += (scores - y[test]) ** 2
        else:
            losses[test] += np.logaddexp(0, np.where(y[test] == model.classes[1], -scores, scores))
    return pd.Series(losses).groupby(groups).mean().mean()


def main() -> None:
    names = [f"k = {k:,}" for k in HALF_WEIGHT_ROWS[1:-1]] + ["size"]
    print("| table |", " | ".join(names), "|\n" + "|---" * (1 + len(names)) + "|")
    for name, table in groupings():
        equal, *others = (mean_risk(table, k) for k in HALF_WEIGHT_ROWS)
        print(f"| {name} |", " | ".join(f"{risk / equal - 1:+.1%}" for risk in others), "|")


if __name__ == "__main__":
    main()
