"""Count `compare_pooling`'s wrong verdicts on simulated groups whose true risks are known.

    python bench/verdicts.py [--groups 1000]

Fails if over 1% of the groups get a wrong verdict in any scenario.
"""

from __future__ import annotations

import argparse
import sys

import numpy as np
from oracles.verdicts import Scenario, outcomes

RARE = -3.8  # the intercept that gives 5% positives
SCENARIOS = {
    "5% positives, alike": Scenario((3000, *[30] * 10), 5, 0, intercept=RARE),
    "5% positives, alike, 250 rows": Scenario((3000, 250), 5, 0, intercept=RARE),
    "5% positives, mild": Scenario((3000, 600, 300, 300), 5, 0.6, intercept=RARE),
    "alike": Scenario((2000, 200), 3, 0),
    "mild, equal sizes": Scenario((500, 500), 3, 0.35),
    "mild, one feature": Scenario((500, 500), 1, 0.3),
    "strong, three rows a feature": Scenario((2000, 100), 30, 2.2),
    "mild, many features": Scenario((2000, 300), 20, 0.9),
    "mild": Scenario((3000, 600, 200, 100, 50), 8, 0.6),
    "mild, many groups": Scenario((2000, *[150] * 49), 5, 0.5),
    "strong": Scenario((2000, *[300] * 9), 8, 2),
    "mild, error rate": Scenario((2000, 300), 5, 0.5, "error"),
    "alike, regression": Scenario((2000, 200), 3, 0, "squared_error"),
    "mild, equal sizes, regression": Scenario((500, 500), 3, 0.15, "squared_error"),
    "mild, many features, regression": Scenario((2000, 80), 30, 1.0, "squared_error"),
    "mild, many groups, regression": Scenario((2000, *[60] * 49), 5, 0.35, "squared_error"),
    "strong, regression": Scenario((2000, *[100] * 9), 8, 1.5, "squared_error"),
    "800 rows of 60 features, alike": Scenario((3000, 800), 60, 0),
    "1,000 rows, opposed": Scenario((5000, 1000), 5, 0, opposed=True),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=1000, help="to judge in each scenario")
    options = parser.parse_args()
    print("| scenario | groups | pool | separate | wrong, of all groups |\n" + "|---" * 5 + "|")
    worst = 0.0
    for name, scenario in SCENARIOS.items():
        seeds = range(-(-options.groups // len(scenario.sizes)))
        found = np.array([outcomes(scenario, seed) for seed in seeds])
        # The first group is the majority, for which the two models hardly differ.
        shares = [np.mean(found[:, 1:] == verdict) for verdict in ("pool", "separate")]
        wrong = np.mean(found == "wrong")
        cells = [f"{shares[0]:.0%}", f"{shares[1]:.0%}", f"{wrong:.1%}"]
        print(f"| {name} | {len(scenario.sizes)} |", " | ".join(cells), "|", flush=True)
        worst = max(worst, wrong)
    return int(worst > 0.01)


if __name__ == "__main__":
    sys.exit(main())
