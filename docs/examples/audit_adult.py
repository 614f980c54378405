"""Audit two income models by race and sex on the UCI Adult table (Becker and Kohavi).

    python docs/examples/audit_adult.py adult.csv

The CSV needs a header with the column names used below. It may be compressed.
"""

import argparse

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairpool as fp

NUMBERS = ["age", "education_num", "hours_per_week", "capital_gain", "capital_loss"]
CATEGORIES = ["relationship", "occupation"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="the Adult table as CSV")
    table = pd.read_csv(parser.parse_args().path, skipinitialspace=True)
    X, groups = table[NUMBERS + CATEGORIES], table[["race", "sex"]]
    y = table["income"].str.rstrip(".")  # the original test file ends each label with a full stop

    settings = {"loss": "logistic", "malfare": fp.PowerMean(p=2)}
    model = fp.fit(X, y, groups, **settings)
    print(model, fp.certify(model, X, y, groups), sep="\n\n", end="\n\n")
    print(fp.compare_pooling(X, y, groups, **settings, random_state=0), end="\n\n")

    columns = make_column_transformer(
        (StandardScaler(), NUMBERS), (OneHotEncoder(handle_unknown="ignore"), CATEGORIES)
    )
    pipeline = make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(X, y)
    print("An ordinary pipeline:", fp.certify(pipeline, X, y, groups), sep="\n")


if __name__ == "__main__":
    main()
