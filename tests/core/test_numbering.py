"""Numbering and sorting labels, against NumPy's sort."""

import numpy as np
import pytest

from fairpool._core.labels import count_codes, number_bytes, number_objects, sort_rows


@pytest.mark.parametrize("n", [1, 3, 4, 1003])
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "i8", "S3", "U5"])
def test_items_are_numbered_as_they_first_appear(dtype, n):
    items = np.random.default_rng(n).integers(200, size=n).astype(dtype)
    codes, firsts = number_bytes(items.view(np.uint8).reshape(n, -1))
    np.testing.assert_array_equal(firsts, np.sort(np.unique(items, return_index=True)[1]))
    np.testing.assert_array_equal(items[firsts][codes], items)


@pytest.mark.parametrize("n", [0, 1, 3, 4, 1003])
def test_rows_keep_their_order_within_a_code(n):
    codes = np.random.default_rng(n).integers(7, size=n, dtype=np.int32)
    order, sizes = sort_rows(codes, 9)
    np.testing.assert_array_equal(order, np.argsort(codes, kind="stable"))
    np.testing.assert_array_equal(
        [sizes, count_codes(codes, 9)], [np.bincount(codes, minlength=9)] * 2
    )


def test_texts_that_differ_in_any_one_place_get_different_codes():
    texts = ["", "\0", "é", "a" * 40 + "é", 0, None]
    for length in range(1, 25):
        texts += ["a" * length, *("a" * k + "b" + "a" * (length - k - 1) for k in range(length))]
    picks = np.random.default_rng(0).integers(len(texts), size=20_000)
    fresh = [(each + ".")[:-1] if isinstance(each, str) else each for each in texts]
    column = np.array(texts + fresh, dtype=object)[picks + np.arange(20_000) % 2 * len(texts)]
    codes, firsts = number_objects(column)
    np.testing.assert_array_equal(firsts, np.sort(np.unique(picks, return_index=True)[1]))
    np.testing.assert_array_equal(picks[firsts][codes], picks)
