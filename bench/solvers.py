"""Both solvers on the same tables, which shows the numbers in `fairpool/_solving/choice.py`."""

from __future__ import annotations

from collections.abc import Iterator
from unittest import mock

import numpy as np
from oracles.awkward import plain_search, streaming_everything
from workloads import simulated, timed

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._solving import choice
from fairpool.losses import as_loss


def seconds_per_pass(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> float:
    samples = as_samples(X, y, groups, classify=False, n_threads=None)
    with streaming_everything():
        design = choice.prepare(samples, samples.summary(None), as_loss("squared"), False, None)
    search = plain_search(design.stream, samples.sizes / len(y))
    return timed(lambda: search.start_at(np.zeros(X.shape[1])), 0.1)[0]


def compare(loss: str, n: int, d: int, on_ball: bool) -> dict:
    X, y, groups, _, radius, _ = simulated(loss, n, d)
    radius = radius / 5 if on_ball else None

    def seconds() -> float:
        return timed(lambda: fp.fit(X, y, groups, loss=loss, radius=radius), 0.2, rest=0)[0]

    with streaming_everything():
        streamed = seconds()
    with mock.patch.object(choice, "FEWEST_WIDE_FEATURES", np.inf):
        packed = seconds()
    one_pass = seconds_per_pass(X, y, groups)
    return {
        "case": f"{loss}, {n:,} × {d}",
        "ball": "yes" if on_ball else "no",
        "chosen ms": 1e3 * seconds(),
        "streamed ms": 1e3 * streamed,
        "packed ms": 1e3 * packed,
        "streamed, in passes": streamed / one_pass,
        "packed, in passes": packed / one_pass,
    }


def run(quick: bool) -> Iterator[dict]:
    if quick:
        yield compare("squared", 1000, 20, False)
        return
    for loss in ("squared", "logistic"):
        for d in (128, 256, 512, 1024):
            yield from (compare(loss, 10_000, d, on_ball) for on_ball in (False, True))
