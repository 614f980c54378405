"""An audit of held-out predictions, with all its intervals, beside fairlearn's bare values."""

from __future__ import annotations

import tracemalloc
from collections.abc import Iterator

import numpy as np
import pandas as pd
from fairlearn import metrics as fairlearn
from sklearn.metrics import precision_score, zero_one_loss
from workloads import timed

import fairpool as fp

PEER_METRICS = {
    "selection_rate": fairlearn.selection_rate,
    "false_positive_rate": fairlearn.false_positive_rate,
    "false_negative_rate": fairlearn.false_negative_rate,
    "error": zero_one_loss,
    "precision": precision_score,
}


def scored_table(n_rows: int, n_groups: int) -> pd.DataFrame:
    rng = np.random.default_rng([n_rows, n_groups])
    score = rng.random(n_rows)
    return pd.DataFrame(
        {
            "score": score,
            "decision": (score >= 0.5).astype(int),
            "outcome": (rng.random(n_rows) < score).astype(int),
            "group": rng.integers(n_groups, size=n_rows),
        }
    )


def compare(n_rows: int, n_groups: int, column: str, as_text: bool) -> dict:
    table = scored_table(n_rows, n_groups)
    groups = "group " + table["group"].astype(str) if as_text else table["group"]
    ours, audit = timed(lambda: fp.audit(test=(table[column], table["outcome"], groups)))
    theirs, frame = timed(
        lambda: (
            fairlearn.MetricFrame(
                metrics=PEER_METRICS,
                y_true=table["outcome"],
                y_pred=table["decision"],
                sensitive_features=groups,
            ).by_group
        )
    )
    for name in PEER_METRICS:
        np.testing.assert_allclose(audit[name].empirical, frame[name])
    case = f"{n_rows:,} {column}s, {n_groups} groups" + " named by text" * as_text
    return {"case": case, "ms": 1e3 * ours, "MetricFrame ms": 1e3 * theirs, "ratio": theirs / ours}


def run(quick: bool) -> Iterator[dict]:
    yield compare(10_000, 2, "decision", False)
    if not quick:
        yield compare(10_000, 2, "score", True)
        yield compare(10_000, 6, "score", True)
        yield compare(100_000, 50, "decision", True)
        yield compare(1_000_000, 6, "score", False)


def footprint(quick: bool) -> Iterator[dict]:
    """Peak memory beyond the input."""
    table = scored_table(100_000 if quick else 10_000_000, 1000)
    compact = table.astype({"decision": bool, "outcome": bool, "group": np.int16})
    cases = {
        "64-bit scores, outcomes and groups": (table[["score", "outcome", "group"]], None),
        "the same, for brier and bias": (table[["score", "outcome", "group"]], ["brier", "bias"]),
        "Boolean decisions and outcomes, 16-bit groups": (compact.drop(columns="score"), None),
    }
    for name, (frame, metrics) in cases.items():
        columns = tuple(frame[column] for column in frame)
        seconds, _ = timed(lambda: fp.audit(test=columns, metrics=metrics))  # noqa: B023
        tracemalloc.start()
        fp.audit(test=columns, metrics=metrics)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size = frame.memory_usage(index=False).sum()
        yield {
            f"{len(frame):,} rows, 1,000 groups": name,
            "s": seconds,
            "peak / input": peak / size,
        }
