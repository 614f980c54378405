"""Bad inputs are refused, with their cause, at every public entry point."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from entries import (
    ENTRIES,
    NAMES,
    TAKE_A_MODEL,
    clean,
    every_entry,
    via_class,
    via_estimator,
    via_fit,
    via_held_out,
    via_pooling,
    via_restricted,
)
from support import TARGET_RANGE

import fairpool as fp
from fairpool.sklearn import MalfareClassifier

pytestmark = pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")


def replaced(array, where, value, dtype=None):
    array = array.astype(dtype or array.dtype)
    array[where] = value
    return array


def framed(X):
    return pd.DataFrame(X, columns=NAMES)


def with_column(X, **columns):
    return framed(X).assign(**columns)


def damaged(X):
    matrix = scipy.sparse.csr_array(X)
    matrix.indices[-1] = X.shape[1]
    return matrix


def arrow_dictionary(values, null_row):
    nulls = np.arange(len(values)) == null_row
    return pa.chunked_array([pa.array(values, mask=nulls).dictionary_encode()])


class Fault:
    """Replacements for some of the clean X, y and groups, and the message that they must get."""

    def __init__(self, message, **replacements):
        self.message = message
        self.rows = {**CLEAN, **replacements}.values()


def faults(*tables):
    named = {name: fault for table in tables for name, fault in table.items()}
    return pytest.mark.parametrize("fault", named.values(), ids=named)


CLEAN = dict(zip(("X", "y", "groups"), clean(), strict=True))


def bad_features(X):
    return {
        "NaN": Fault("X column 2 has a missing value .* row 5", X=replaced(X, ([5, 9], 2), np.nan)),
        "infinity": Fault(
            "X column 'b' has an infinity in row 7", X=framed(replaced(X, (7, 1), -np.inf))
        ),
        "pandas NA": Fault(
            "X column 'a' has a missing value .* row 3",
            X=framed(replaced(X, (3, 0), np.nan)).astype("Int64"),
        ),
        "Polars null": Fault(
            "X column 'd' has a missing value .* row 1",
            X=pl.DataFrame(replaced(X, (1, 3), np.nan), schema=NAMES).fill_nan(None),
        ),
        "NaN in float32": Fault(
            "X column 2 has a missing value .* row 5", X=replaced(X, (5, 2), np.nan, np.float32)
        ),
        "sparse infinity": Fault(
            "X column 1 has an infinity in row 7",
            X=scipy.sparse.csc_array(replaced(X, (7, 1), np.inf)),
        ),
        "sparse complex": Fault("X holds complex128", X=scipy.sparse.csr_array(1j * X)),
        "sparse vector": Fault("X must be a table", X=scipy.sparse.coo_array(X[:, 0])),
        "sparse entry out of range": Fault("X is a damaged sparse matrix", X=damaged(X)),
        "sparse frame of gaps": Fault(
            "X column 'a' has a missing value",
            X=framed(np.where(X, X, np.nan)).astype(pd.SparseDtype(float)),
        ),
        "huge value": Fault(r"X column 0 has 1e\+200 in row 0", X=replaced(X, (0, 0), 1e200)),
        "text column": Fault("X column 'c' holds text in row 0: '1.5'", X=with_column(X, c="1.5")),
        "one word in a list": Fault(
            r"X column 1 holds text in row 4: '\?'", X=replaced(X, (4, 1), "?", object).tolist()
        ),
        "decimal comma": Fault(
            "X column 'c' holds text in row 1: '0,27', .* decimal comma",
            X=with_column(X, c=["3", "0,27"] * 60),
        ),
        "dates": Fault("X column 'a' holds datetime", X=with_column(X, a=pd.Timestamp(0))),
        "one dimension": Fault("X must be a table", X=X[:, 0]),
        "ragged": Fault("X must be rectangular", X=[*X[1:].tolist(), [1]]),
    }


def categories_for_numbers(X):
    table = with_column(X, b=pd.Categorical(10 * X[:, 1].astype(int) + 10))
    return {
        "pandas category of integers": Fault("X column 'b' is categorical", X=table),
        "pyarrow dictionary of integers": Fault("X column 'b' is categorical", X=pa.table(table)),
    }


def bad_tables(X, y, groups):
    return {
        "masked": Fault("X has masked", X=np.ma.masked_equal(X, 1)),
        "lazy": Fault("X is a lazy frame", X=pl.LazyFrame(X)),
        "empty": Fault("X has no rows", X=X[:0], y=y[:0], groups=groups[:0]),
        "too wide": Fault(
            "Features in X: 100,001 is past the limit .* sparse matrix",
            X=np.broadcast_to(1.0, (120, 100_001)),
        ),
        "too wide, even if sparse": Fault(
            "Features in X: 1,000,001 is past the limit", X=scipy.sparse.eye(120, 1_000_001)
        ),
    }


def bad_classes(y):
    return {
        "NaN class": Fault("y has a missing value .* row 6", y=replaced(y, 6, np.nan, float)),
        "null in a dictionary of classes": Fault(
            "y has a missing value .* row 6", y=arrow_dictionary(y, null_row=6)
        ),
        "infinite class": Fault("y has an infinity in row 2", y=replaced(y, 2, np.inf, float)),
        "one class": Fault("y has only one class", y=0 * y),
        "three classes": Fault("y has 3 classes", y=replaced(y, 0, 2)),
        "short y": Fault("X has 120 rows and y has 119", y=y[1:]),
    }


def bad_groups(groups):
    text = replaced(groups.astype(str), 8, None, object)
    measured = np.linspace(0, 1, 120)
    return {
        "short groups": Fault("X has 120 rows and groups has 119", groups=groups[1:]),
        "list of columns": Fault("X has 120 rows and groups has 2", groups=[groups, groups]),
        "column's name": Fault("groups is the text 'race'", groups="race"),
        "None group": Fault(r"groups has a missing value \(None\) in row 8", groups=text),
        "NaN group": Fault(
            r"groups has a missing value \(nan\) in row 8",
            groups=replaced(groups, 8, np.nan, float),
        ),
        "NaN among words": Fault(
            r"groups has a missing value \(nan\) in row 119", groups=["a"] * 119 + [np.nan]
        ),
        "pandas NA group": Fault(
            r"groups has a missing value \(<NA>\) in row 8", groups=pd.Series(text, dtype="string")
        ),
        "missing category": Fault("groups has a missing .* row 8", groups=pd.Categorical(text)),
        "Polars null group": Fault("groups has a missing .* row 8", groups=pl.Series(list(text))),
        "null in a dictionary of groups": Fault(
            "groups has a missing .* row 8", groups=arrow_dictionary(groups.astype(str), null_row=8)
        ),
        "missing in one of two columns": Fault(
            r"groups column 'b' has a missing value .* row 8\.",
            groups=pd.DataFrame({"a": groups, "b": text}),
        ),
        "mixed types": Fault("groups mixes labels of different types", groups=[1, "1"] * 60),
        "continuous": Fault("groups looks continuous.* Bin it", groups=measured),
        "one of two columns continuous": Fault(
            "groups column 'b' looks continuous", groups=pd.DataFrame({"a": groups, "b": measured})
        ),
    }


def bad_indexes(X, y, groups):
    reordered, different = "the same labels in a different order", "different labels"
    longer = pd.RangeIndex(121)
    panel = pd.MultiIndex.from_product([range(61), ["spring", "autumn"]])
    by_group = pd.Series(y, index=[groups, np.arange(120)]).sort_index()
    return {
        "groups reversed": Fault(
            f"indexes of X and groups hold {reordered}", X=framed(X), groups=pd.Series(groups)[::-1]
        ),
        "y reversed": Fault(
            f"indexes of y and groups hold {reordered}",
            y=pd.Series(y)[::-1],
            groups=pd.Series(groups),
        ),
        "different rows dropped": Fault(
            f"indexes of X and y hold {different}",
            X=pd.DataFrame(X, longer.drop(3)),
            y=pd.Series(y, longer.drop(110)),
        ),
        "samples with no row in common": Fault(
            f"indexes of X and y hold {different}",
            X=pd.DataFrame(X, range(0, 240, 2)),
            y=pd.Series(y, range(1, 240, 2)),
        ),
        "different rows of a panel": Fault(
            f"indexes of X and y hold {different}",
            X=pd.DataFrame(X, panel[:120]),
            y=pd.Series(y, panel[2:]),
        ),
        "reordered by a groupby": Fault(
            f"indexes of X and y hold {reordered}", X=framed(X), y=by_group
        ),
    }


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry is not via_restricted])
@faults(
    bad_features(CLEAN["X"]),
    bad_tables(**CLEAN),
    bad_classes(CLEAN["y"]),
    bad_groups(CLEAN["groups"]),
    bad_indexes(**CLEAN),
)
def test_bad_rows_are_refused_with_their_cause(entry, fault):
    if entry is via_held_out and "only one class" in fault.message:
        pytest.skip("held-out rows may be of one class")
    given = {"model": fp.fit(*clean(), loss="logistic")} if entry in TAKE_A_MODEL else {}
    with pytest.raises((ValueError, TypeError), match=fault.message):
        entry(*fault.rows, "logistic", **given)


@faults(bad_features(CLEAN["X"]), categories_for_numbers(CLEAN["X"]))
def test_bad_features_are_refused_at_prediction(fault):
    X, _, _ = fault.rows
    for model in (fp.fit(*clean(), loss="logistic"), MalfareClassifier().fit(*clean())):
        for method in (model.predict, model.predict_proba, model.decision_function):
            with pytest.raises((ValueError, TypeError), match=fault.message):
                method(X)


@every_entry
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, "y has a missing value .* row 3"),
        ("high", "y holds text in row 3"),
        ("0,27", "y holds text in row 3: .* decimal comma"),
    ],
)
def test_bad_numeric_targets(entry, value, message):
    X, y, groups = clean("squared")
    with pytest.raises((ValueError, TypeError), match=message):
        entry(X, replaced(y, 3, value, object), groups, "squared")


@every_entry
def test_a_null_in_a_dictionary_of_numeric_targets(entry):
    X, y, groups = clean("squared")
    with pytest.raises(ValueError, match=r"y has a missing value .* row 3"):
        entry(X, arrow_dictionary(y, null_row=3), groups, "squared")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame[NAMES[::-1]], "another order"),
        (lambda frame: frame.rename(columns={"a": "e"}), r"missing \['a'\], unexpected \['e'\]"),
        (lambda frame: frame.to_numpy()[:, 1:], "X has 3 features, but the model was fitted on 4"),
    ],
)
def test_columns_that_differ_from_the_fit(change, message):
    X, y, groups = clean()
    for model in (
        fp.fit(framed(X), y, groups, loss="logistic"),
        MalfareClassifier().fit(framed(X), y, groups),
    ):
        with pytest.raises(ValueError, match=message):
            model.predict(change(framed(X)))
        with pytest.raises(ValueError, match=message):
            fp.certify(model, change(framed(X)), y, groups)


@every_entry
@pytest.mark.parametrize(
    ("p", "weights", "radius", "message"),
    [
        (0.5, "equal", 3, "p must be at least 1"),
        (1, "sizes", 3, "weights must be 'tempered' or 'equal' or 'size'"),
        (1, [1, 2, 3], 3, "weights must be .* a mapping"),
        (1, {0: 1, 1: 0, 2: 1}, 3, "weights for 1 must be positive"),
        (1, {0: 1, 1: 1}, 3, "weights is missing an entry for the group 2"),
        (
            1,
            {0: 1, 1: 1, "2": 1},
            3,
            "weights (has an entry for '2', which names no group|is missing)",
        ),
        (1, "equal", 0, "radius must be positive"),
        (1, "equal", np.nan, "radius must be positive"),
        (1, "equal", "3", "radius must be a number"),
    ],
)
def test_bad_settings(entry, p, weights, radius, message):
    with pytest.raises((ValueError, TypeError), match=message):
        entry(*clean(), "logistic", fp.PowerMean(p, weights), radius)


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry is not via_estimator])
def test_a_weight_that_names_no_group(entry):
    with pytest.raises(ValueError, match="weights has an entry for 9, which names no group"):
        entry(*clean(), "logistic", fp.PowerMean(1, {0: 1, 1: 1, 2: 1, 9: 1}))


@pytest.mark.parametrize(
    ("loss", "options", "message"),
    [
        ("logistic", {"delta": 0}, "delta must lie strictly between"),
        ("logistic", {"delta": 95}, "delta must lie strictly between"),
        ("logistic", {"method": "best"}, "method must be"),
        ("logistic", {"n_threads": 0}, "n_threads must be from 1"),
        (
            "logistic",
            {"metric": "log_loss"},
            "method='anchored' and a classifier, metric must be 'brier' or 'error'",
        ),
        (
            "logistic",
            {"method": "uniform", "metric": "error"},
            "metric must be 'log_loss' or 'brier'",
        ),
        ("squared", {"metric": "brier"}, "regression, metric must be 'squared_error'"),
        ("logistic", {"constants": "published"}, "Only method='restricted'"),
        ("logistic", {"method": "restricted", "constants": "poster"}, "constants must be"),
        ("logistic", {"target_range": (0, 1)}, "target_range is for regression"),
        ("squared", {}, "needs target_range"),
        ("squared", {"method": "uniform", "feature_bound": 1}, "needs target_range"),
        ("squared", {"target_range": (0, 1)}, r"y has .* in row \d+, outside target_range"),
        ("squared", {"target_range": (4, -4)}, "width of target_range"),
        ("squared", {"target_range": 4}, "target_range must be a pair"),
        ("logistic", {"method": "uniform"}, "needs feature_bound"),
        ("logistic", {"method": "restricted", "metric": "brier"}, "needs feature_bound"),
        (
            "logistic",
            {"method": "uniform", "feature_bound": 0.5},
            r"X column 0 has 1.0 in row \d+, beyond",
        ),
        (
            "logistic",
            {"method": "uniform", "metric": "brier", "n_draws": 20},
            "too few draws .* at least 22",
        ),
        (
            "logistic",
            {"method": "uniform", "metric": "brier", "n_draws": 10**9},
            "n_draws must be from",
        ),
        (
            "logistic",
            {"method": "uniform", "metric": "brier", "random_state": "x"},
            "random_state must be",
        ),
    ],
)
def test_bad_arguments_of_certify(loss, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fp.certify(fp.fit(*clean(loss), loss=loss, radius=3), *clean(loss), **options)


@pytest.mark.parametrize(
    ("loss", "options", "message"),
    [
        ("hinge", {}, "loss must be 'logistic' or 'squared'"),
        ("logistic", {"delta": 1}, "delta must lie"),
        ("logistic", {"cv": 1}, "cv must be from 2"),
        ("logistic", {"malfare": 2}, "malfare must be a PowerMean"),
        ("logistic", {"metric": "log_loss"}, "metric must be"),
        ("logistic", {"target_range": TARGET_RANGE}, "target_range is for regression"),
        ("squared", {}, "needs target_range"),
    ],
)
def test_bad_arguments_of_compare_pooling(loss, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fp.compare_pooling(*clean(), loss=loss, **options)


def test_bad_arguments_of_a_restricted_class():
    options = {"loss": "logistic", "malfare": fp.PowerMean(), "radius": 1, "threshold": 1}
    with pytest.raises(ValueError, match="shifts has an entry for 'x', which names no group"):
        fp.RestrictedClass(*clean(), **options, shifts={"x": 1})
    with pytest.raises(ValueError, match="threshold must be finite"):
        fp.RestrictedClass(*clean(), **options | {"threshold": np.nan})
    members = fp.RestrictedClass(*clean(), **options)
    with pytest.raises(ValueError, match=r"directions must have shape \(4,\) or \(n, 4\)"):
        members.sup(np.ones((2, 5)))
    with pytest.raises(ValueError, match=r"directions has a missing value .* row 1"):
        members.sup([[1, 1, 1, 1], [1, np.nan, 1, 1]])
    with pytest.raises(ValueError, match="rtol must be positive"):
        members.sup(np.ones(4), rtol=0)


def test_certify_checks_the_model_against_the_rows():
    X, y, groups = clean()
    model = fp.fit(X, y, groups, loss="logistic")
    with pytest.raises(ValueError, match="needs a model fitted with a radius"):
        fp.certify(model, X, y, groups, method="uniform", feature_bound=1)
    with pytest.raises(ValueError, match=r"the model's classes are \[0, 1\]"):
        fp.certify(model, X, y + 1, groups)
    unneeded = fp.certify(
        model, X, y, groups, feature_bound=1, random_state=np.random.RandomState(0)
    )
    assert unneeded.to_dict() == fp.certify(model, X, y, groups).to_dict()
    assert fp.certify(model, X, y, groups == 0).malfare_interval is None


@pytest.mark.parametrize("entry", [via_fit, via_estimator, via_class, via_pooling])
def test_work_that_cannot_fit_is_refused_before_allocating(entry):
    n = 900_000_000
    X, column = scipy.sparse.coo_array((n, 5000)), np.broadcast_to(0, n)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"needs about .* GiB of memory"):
        entry(X, column, column, "logistic")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e7


@pytest.mark.parametrize("method", ["uniform", "restricted"])
def test_the_posters_bounds_take_fewer_features(method):
    _, y, groups = clean()
    X = scipy.sparse.eye(120, 5001)
    model = fp.fit(X, y, groups, loss="logistic", radius=0.01)
    with pytest.raises(ValueError, match=r"bound: 5,001 is past the limit .* method='anchored'"):
        fp.certify(model, X, y, groups, method=method, feature_bound=1)


def test_a_restricted_class_of_too_many_features():
    _, y, groups = clean()
    with pytest.raises(ValueError, match="RestrictedClass: 5,001 is past the limit"):
        via_class(scipy.sparse.eye(120, 5001), y, groups, "logistic")


def test_too_many_groups():
    n = 100_001
    with pytest.raises(ValueError, match="Distinct labels in groups: 100,001 is past the limit"):
        fp.fit(np.ones((n, 1)), np.ones(n), np.arange(n), loss="squared")
