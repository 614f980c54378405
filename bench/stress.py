"""Check suprema and fits against CVXPY on seeded problems that are meant to be awkward.

    python bench/stress.py --problems 5000

Fails if a bound is wrong, or if under 99.9% of the problems converge in every direction.
"""

from __future__ import annotations

import argparse
import collections
import sys
import time

import joblib
from oracles.awkward import check


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.problems)
    started = time.perf_counter()
    tally: collections.Counter[str] = collections.Counter()
    unconverged = 0
    results = joblib.Parallel(n_jobs=-1, return_as="generator")(map(joblib.delayed(check), seeds))
    for seed, (kind, faults) in zip(seeds, results, strict=True):
        tally.update(faults)
        unconverged += any("not converged" in fault for fault in faults)
        if set(faults) - {"oracle failed"}:
            print(f"seed {seed} ({kind}): {', '.join(sorted(set(faults)))}", flush=True)
    share = 1 - unconverged / len(seeds)
    print(f"{len(seeds)} problems in {time.perf_counter() - started:.0f} s, {share:.2%} converged")
    print(dict(tally) or "no faults")
    return int(share < 0.999 or any(fault.startswith("WRONG") for fault in tally))


if __name__ == "__main__":
    sys.exit(main())
