"""Count `compare_pooling`'s wrong verdicts on simulated groups whose true risks are known.

    python bench/verdicts.py [--groups 1000] [--caution FACTOR]

Fails if over 1% of the groups get a wrong verdict in any scenario.
"""

from __future__ import annotations

import argparse
import sys

from oracles.verdicts import Scenario, tally

from fairpool.pooling import verdicts

RARE = -3.8  # the intercept that gives 5% positives
SCENARIOS = {
    "5% positives, alike": Scenario((3000, *[30] * 10), 5, 0, intercept=RARE),
    "5% positives, mild": Scenario((3000, 600, 300, 300), 5, 0.6, intercept=RARE),
    "alike": Scenario((2000, 200), 3, 0),
    "mild, equal sizes": Scenario((500, 500), 3, 0.35),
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
    "800 rows of 60 features, alike": Scenario((8000, 800), 60, 0),
    "1,000 rows, opposed": Scenario((5000, 1000), 5, 0, opposed=True),
}
OUTCOMES = ("pool", "separate", "undecided", "wrong")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=1000, help="to judge in each scenario")
    parser.add_argument("--caution", type=float, default=verdicts.CAUTION)
    options = parser.parse_args()
    verdicts.CAUTION = options.caution
    print("| scenario | groups |", " | ".join(OUTCOMES), "|\n" + "|---" * 6 + "|")
    worst = 0.0
    for name, scenario in SCENARIOS.items():
        counts = tally(scenario, range(-(-options.groups // len(scenario.sizes))))
        shares = [f"{counts[outcome] / counts.total():.1%}" for outcome in OUTCOMES]
        print(f"| {name} | {len(scenario.sizes)} |", " | ".join(shares), "|", flush=True)
        worst = max(worst, counts["wrong"] / counts.total())
    return int(worst > 0.01)


if __name__ == "__main__":
    sys.exit(main())
