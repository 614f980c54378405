"""A column as numbers, refusing any spelling that could be read in two ways."""

from __future__ import annotations

import re

import numpy as np
import pyarrow

from ..._arrays import Floats
from .arrow import Spelled, first_texts, to_numpy
from .sheet import Sheet
from .spelling import as_number, could_be_number, spells_missing, unadorned

_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_BELOW_A_THOUSAND = re.compile(r"-?\d{1,3}")


def read_numbers(sheet: Sheet, name: str, remedy: str) -> Floats | None:
    """None for a column that is mostly words. One with only a few words is refused."""
    numbers = _parsed(sheet, name, remedy)
    if numbers is not None and (infinite := np.isinf(numbers)).any():
        raise sheet.refusal(name, infinite, "which is infinite", remedy)
    return numbers


def _parsed(sheet: Sheet, name: str, remedy: str) -> Floats | None:
    column = sheet.columns[name]
    if pyarrow.types.is_floating(column.type):
        # In its own width, so that a threshold parts it as it does for the user.
        return to_numpy(column.combine_chunks())
    if pyarrow.types.is_integer(column.type) or pyarrow.types.is_decimal(column.type):
        return to_numpy(column.cast(pyarrow.float64(), safe=False).combine_chunks())
    if sheet.decimal is None:
        _refuse_ambiguous_points(sheet, name)
    if sheet.decimal != "," and all(map(could_be_number, first_texts(column)[:1])):
        try:
            return to_numpy(column.cast(pyarrow.float64()).combine_chunks())
        except pyarrow.ArrowException:
            pass  # not all are plain numbers
    spelled = Spelled.of(column)
    numbers = [as_number(text, sheet.decimal) for text in spelled.texts]
    if None not in numbers:
        return spelled.spread(numbers, float)
    given = np.count_nonzero(~spelled.rows(list(map(spells_missing, spelled.texts))))
    words = spelled.rows([not could_be_number(text) for text in spelled.texts])
    if 2 * np.count_nonzero(words) >= given:
        return None
    if words.any():
        raise sheet.refusal(name, words, "where other rows hold numbers", remedy)
    raise sheet.refusal(
        name,
        spelled.rows([number is None for number in numbers]),
        "whose decimal mark is unclear",
        "Pass --decimal , if a half is written 0,5, or --decimal . if it is written 0.5.",
    )


def _refuse_ambiguous_points(sheet: Sheet, name: str) -> None:
    """Much of Europe writes 1200 as 1.200. The signs are a 950 beside it, or the separator."""
    texts = [text for text in first_texts(sheet.columns[name]) if not spells_missing(text)]
    rest = [text for text in texts if not _BELOW_A_THOUSAND.fullmatch(unadorned(text))]
    is_suspect = len(rest) < len(texts) or not sheet.is_comma_separated
    if rest and is_suspect and all(_MAY_BE_THOUSANDS.fullmatch(unadorned(text)) for text in rest):
        raise ValueError(
            f"The column {name!r} holds {rest[0]!r}, whose point may separate thousands. Pass "
            "--decimal , if it does, or --decimal . if it is a decimal point."
        )
