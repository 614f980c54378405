"""Audit an income model by race and sex on the UCI Adult table (Becker and Kohavi).

    python docs/examples/audit_adult.py adult.csv

The CSV needs a header with the column names used below. It may be compressed.
"""

import argparse

import pandas as pd

import fairpool as fp

# The limits and categories come from the table's codebook. Reading them off the rows would make
# the features depend on the sample, which no guarantee allows.
LIMITS = {
    "age": 100,
    "education_num": 16,
    "hours_per_week": 100,
    "capital_gain": 100_000,
    "capital_loss": 5_000,
}
CATEGORIES = {
    "relationship": [
        "Husband",
        "Wife",
        "Own-child",
        "Other-relative",
        "Not-in-family",
        "Unmarried",
    ],
    "occupation": ["Exec-managerial", "Prof-specialty", "Tech-support", "Sales", "Other-service"],
}
TARGET, GROUPS = "income", ["race", "sex"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="the Adult table as CSV")
    columns = [*LIMITS, *CATEGORIES, TARGET, *GROUPS]
    table = pd.read_csv(parser.parse_args().path, usecols=columns, skipinitialspace=True)

    X = table[list(LIMITS)] / pd.Series(LIMITS)
    for column, categories in CATEGORIES.items():
        for category in categories:
            X[f"{column}={category}"] = table[column] == category
    y = table[TARGET].str.rstrip(".")  # the original test file ends each label with a full stop
    groups = table[GROUPS]

    settings = {"loss": "logistic", "malfare": fp.PowerMean(p=2), "radius": 30}
    model = fp.fit(X, y, groups, **settings)
    print(model, fp.certify(model, X, y, groups), sep="\n\n", end="\n\n")
    print(fp.compare_pooling(X, y, groups, **settings, random_state=0))


if __name__ == "__main__":
    main()
