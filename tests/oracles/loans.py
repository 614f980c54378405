"""A simulated table as a lender might hold it: text, codes, rare levels and gaps."""

import numpy as np
import pandas as pd
from scipy.special import expit


def make_loans(n_rows=900, seed=0):
    """The table, whether each loan was repaid, a number in [0, 1], and the groups."""
    rng = np.random.default_rng(seed)
    jobs = rng.choice(["clerk", "nurse", "cook", "pilot"], n_rows, p=[0.5, 0.3, 0.185, 0.015])
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "debt": rng.uniform(1, 50_000, n_rows),
            "income": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(3e4, 5e3, n_rows)),
            "job": pd.Series(jobs).mask(rng.random(n_rows) < 0.05),
            "branch": rng.choice([10, 20, 30], n_rows),
            "region": rng.choice(["north", "south"], n_rows, p=[0.7, 0.3]),
        }
    )
    scores = table.age / 30 - table.debt / 2e4 + (table.branch == 20) - table.income.isna()
    chances = expit(scores + (jobs == "nurse") - 1).to_numpy()
    share = np.clip(chances + rng.normal(0, 0.1, n_rows), 0, 1)
    return table, (rng.random(n_rows) < chances).astype(int), share, table["region"].to_numpy()
