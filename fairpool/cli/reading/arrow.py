"""Looking into a column of pyarrow without a Python object for each row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow
import pyarrow.compute as compute

from ..._arrays import Flags, Labels
from ..._inputs.columns import Factorised
from .spelling import as_label

SAMPLED_ROWS = 1000


class Spelled(NamedTuple):
    """A column's different texts, which are few enough to read one by one."""

    texts: list[str]
    codes: Labels

    @classmethod
    def of(cls, column: Any) -> Spelled:
        try:
            text = column.cast(pyarrow.string())
        except pyarrow.ArrowException:
            raise ValueError(f"A column of type {column.type} cannot be used.") from None
        encoded = text.dictionary_encode(null_encoding="encode").combine_chunks()
        texts = [as_label(text or "") for text in encoded.dictionary.to_pylist()]
        return cls(texts, to_numpy(encoded.indices))

    def column(self, values: Sequence[Any], dtype: Any) -> Factorised:
        """From a value for each text, a column that the library reads without spreading it."""
        return Factorised(np.array(values, dtype), self.codes)

    def spread(self, values: Sequence[Any], dtype: Any) -> Labels:
        """From a value for each text, one for each row."""
        return self.column(values, dtype).to_numpy()

    def rows(self, chosen: Sequence[bool]) -> Flags:
        return self.spread(chosen, bool)


def to_numpy(numbers: Any) -> Labels:
    # pyarrow's own conversion imports pandas, which takes as long as reading a million rows.
    return np.asarray(numbers) if numbers.null_count else np.from_dlpack(numbers)


def rows_matching(column: Any, pattern: str) -> Flags:
    """None match, unless the file left this column as text."""
    flags = np.zeros(len(column), bool)
    if pyarrow.types.is_string(column.type):
        matches = compute.match_substring_regex(column, pattern).combine_chunks()
        flags[to_numpy(compute.indices_nonzero(matches))] = True
    return flags


def first_texts(column: Any) -> list[str]:
    """The first rows' texts, if the file left this column as text."""
    cells = column[:SAMPLED_ROWS].to_pylist()
    return [as_label(cell) for cell in cells if isinstance(cell, str)]
