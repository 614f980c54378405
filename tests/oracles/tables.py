"""The four public tables, prepared as the reference figures expect. They are not shipped."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import fairpool as fp

CHECKOUT = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ.get("FAIRPOOL_DATA", CHECKOUT.parent / "shared" / "data"))


class Layout(NamedTuple):
    target: str
    group: str
    dropped: tuple[str, ...]
    radius: float
    target_range: tuple[float, float] | None = None


LAYOUTS = {
    "compas": Layout(
        "two_year_recid", "race", ("age_cat", "c_charge_desc", "decile_score", "score_text"), 15
    ),
    "adult": Layout("income", "race", ("split", "fnlwgt", "education"), 30),
    "law_gpa": Layout("ZFYA", "race", ("first_pf",), 6, (-4, 4)),
    "communities": Layout("ViolentCrimesPerPop", "race_group", ("state",), 2, (0, 1)),
}


class Table(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    loss: str
    radius: float
    target_range: tuple[float, float] | None


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.csv.gz"


def available() -> bool:
    return all(path_of(name).exists() for name in LAYOUTS)


def poster(n_rows: int = 10_000) -> Table:
    """The poster's simulated logistic experiment, which is fitted without an intercept."""
    return Table(*fp.datasets.LogisticExperiment().sample(n_rows, 0), "logistic", 15, None)


@functools.cache
def load(name: str, group_is_feature: bool = False) -> Table:
    """Columns are divided by their own maximum: fine for comparing figures, not for an audit."""
    layout, frame = LAYOUTS[name], pd.read_csv(path_of(name))
    dropped = [layout.target, *layout.dropped, *([] if group_is_feature else [layout.group])]
    X = pd.get_dummies(frame.drop(columns=dropped), drop_first=True).to_numpy(float)
    return Table(
        np.ascontiguousarray(X / np.abs(X).max(axis=0)),
        frame[layout.target].to_numpy(),
        frame[layout.group].to_numpy(),
        "squared" if layout.target_range else "logistic",
        layout.radius,
        layout.target_range,
    )
