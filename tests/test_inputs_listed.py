"""Every example in the lists of docs/inputs.md, run to a certificate."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles.loans import make_loans
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fairpool as fp
from fairpool.sklearn import MalfareClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

PAGE = (Path(__file__).parents[1] / "docs" / "inputs.md").read_text()
LISTS = {
    heading: re.findall(r"`([^`]*)` \|$", lines, re.MULTILINE)
    for heading, lines in re.findall(r"^\| (.*) \| example \|\n\|-.*\n((?:\|.*\n)+)", PAGE, re.M)
}
PRELUDE = """
import numpy as np, pandas, polars, pyarrow, scipy.sparse
import statsmodels.api as sm, statsmodels.formula.api as smf
from glum import GeneralizedLinearRegressor
from sklearn.compose import *
from sklearn.cross_decomposition import *
from sklearn.feature_selection import *
from sklearn.impute import *
from sklearn.linear_model import *
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import *
from sklearn.preprocessing import *
from sklearn.svm import *
import fairpool as fp
"""
table, y, share, groups = make_loans()
X = table[["age", "debt"]]
STEP_INPUTS = {
    "for numbers": table[["age", "debt", "income"]],
    "for categories": table[["job", "branch", "region"]],
    "for the whole table": table,
}


def built(example):
    names = {"table": table.assign(y=y) if "~" in example else table}
    names |= {"X": X, "y": y, "share": share, "groups": groups}
    exec(PRELUDE, names)
    return eval(example, names)


def assert_certifies(certificate, losses):
    np.testing.assert_allclose(certificate.empirical, pd.Series(losses).groupby(groups).mean())
    assert np.all((certificate.lower < certificate.empirical) & ~certificate.vacuous)


def test_no_line_of_the_lists_is_skipped():
    assert set(LISTS) == {"`X`", "model", *STEP_INPUTS}
    lists = PAGE[: PAGE.index("## What a raw table costs")]
    assert sum(map(len, LISTS.values())) + 2 * len(LISTS) == lists.count("\n|")


@pytest.mark.parametrize("example", LISTS["`X`"])
def test_tables(example):
    rows = built(example)
    model = fp.fit(rows, y, groups, loss="logistic")
    chances = MalfareClassifier().fit(rows, y, groups).predict_proba(rows)[:, 1]
    assert_certifies(fp.certify(model, rows, y, groups), (chances - y) ** 2)
    report = fp.compare_pooling(rows, y, groups, loss="logistic", cv=2, random_state=0)
    assert np.all(report.pooled_risk < report.pooled_upper)


@pytest.mark.parametrize(
    ("kind", "example"), [(kind, example) for kind in STEP_INPUTS for example in LISTS[kind]]
)
def test_steps(kind, example):
    rows = STEP_INPUTS[kind]
    pipeline = make_pipeline(built(example), LogisticRegression()).fit(rows, y)
    losses = (pipeline.predict_proba(rows)[:, 1] - y) ** 2
    assert_certifies(fp.certify(pipeline, rows, y, groups), losses)


@pytest.mark.parametrize("example", LISTS["model"])
def test_models(example):
    model, rows = built(example), table if re.search("table|job", example) else X
    predicted = np.ravel(model.predict(rows))
    if "share" in example:
        certificate = fp.certify(model, rows, share, groups, target_range=(0, 1))
        assert_certifies(certificate, (predicted - share) ** 2)
    else:
        audit = fp.audit(model, train=(rows, y, groups), metrics="error")
        assert_certifies(audit["error"], (predicted > 0.5) != y)
