"""Labels are coded alike in every container and across blocks, in little memory."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fairpool._inputs.columns import BLOCK_ROWS
from fairpool._inputs.labels import encode_groups, encode_labels, merge_groups

CONTAINERS = {
    "array": np.asarray,
    "objects": lambda values: values.astype(object),
    "pandas": pd.Series,
    "categorical": pd.Categorical,
    "polars": pl.Series,
    "pyarrow": pa.array,
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
}
AGES = ["young", "middle", "old"]


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("dtype", ["int16", "float32", "U3"])
def test_codes_agree_with_numpy_across_blocks(container, dtype):
    values = np.random.default_rng(0).integers(10, 90, BLOCK_ROWS + 50)
    values[-3:] = 5, 99, 5  # first seen in the second block
    labels, codes = np.unique(values.astype(dtype), return_inverse=True)
    found = encode_labels(container(values.astype(dtype)), "y")
    assert found.labels.tolist() == labels.tolist()
    np.testing.assert_array_equal(found.codes, codes)


def test_intersections_agree_with_numpy_across_blocks():
    columns = np.random.default_rng(0).integers(0, 30, (BLOCK_ROWS + 50, 3))
    labels, codes = np.unique(columns, axis=0, return_inverse=True)
    found, _ = encode_groups(columns)
    assert found.labels.tolist() == list(map(tuple, labels.tolist()))
    np.testing.assert_array_equal(found.codes, codes.ravel())


def test_a_missing_label_in_a_later_block_is_located():
    with pytest.raises(ValueError, match=f"missing value .* row {BLOCK_ROWS + 1}"):
        encode_labels(pl.Series(["a"] * (BLOCK_ROWS + 1) + [None]), "y")


def test_whole_numbers_are_groups_unless_each_row_has_its_own():
    incomes = np.random.default_rng(0).integers(10_000, 200_000, 1500)
    with pytest.raises(ValueError, match="looks continuous"):
        encode_groups(incomes)
    for labels in (incomes.astype(str), np.repeat(incomes, 2)):
        assert len(encode_groups(labels)[0].labels) == len(set(incomes))


@pytest.mark.parametrize("container", [np.asarray, pd.Categorical, pl.Series, pa.array])
def test_coding_needs_little_more_than_the_codes(container):
    column = container(np.resize(np.arange(1000, dtype=np.int16), 4_000_000))
    tracemalloc.start()
    encode_groups(column)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * len(column)


def by_age(*labels):
    return pd.Categorical(labels, AGES, ordered=True)


@pytest.mark.parametrize(
    ("first", "second", "union"),
    [
        (["c", "a"], ["b", "c", "b"], ["a", "b", "c"]),
        ([2, 1], [1.0, 3.0], [1, 2, 3]),
        ([-1], [2**63 + 1, 2**63 + 2], [-1, 2**63 + 1, 2**63 + 2]),
        ([("b", 1)], [("a", 2), ("b", 1)], [("a", 2), ("b", 1)]),
        (by_age("old", "young"), by_age("middle", "old"), AGES),
        (["old", "young"], by_age(*AGES), AGES),
    ],
)
def test_merged_groups_keep_each_rows_label(first, second, union):
    merged = merge_groups(encode_groups(first)[0], encode_groups(second)[0])
    for given, (labels, codes) in zip((first, second), merged, strict=True):
        assert labels.tolist() == union
        assert labels[codes].tolist() == list(given)


@pytest.mark.parametrize(
    ("first", "second"),
    [([1], ["1"]), ([("a", 1)], [("a", 1, 2)]), ([("a", 1)], [("a", "1")]), (["a"], [("a", 1)])],
)
def test_groups_that_can_never_match_are_not_merged(first, second):
    with pytest.raises(TypeError, match="label their groups in different ways"):
        merge_groups(encode_groups(first)[0], encode_groups(second)[0])
