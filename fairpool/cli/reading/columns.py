"""A sheet's columns as groups, classes, numbers or features."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow

from ..._arrays import Floats, Labels
from ..._inputs.categories import Level
from ..._inputs.columns import Factorised
from ..._inputs.labels import is_measurement
from ...report.cells import counted
from .arrow import Spelled, rows_matching
from .numbers import read_numbers
from .sheet import Sheet, listed
from .spelling import (
    TRUTHS,
    as_class,
    as_number_by_either_mark,
    could_be_number,
    lookalikes,
    respelled,
    spells_missing,
)

BLANK_GROUP = "(blank)"
_FILL_IN = "Fill it in, or remove such rows."
_MEND = "Mend it, or remove such rows."
_FOR_AN_OUTCOME = "To predict a number, pass --target-range LOW HIGH."
_CODE = r"^\s*0\d+\s*$"
# In a smaller share of the rows, a leading zero is as likely a slip as a sign of codes.
_LEAST_SHARE_OF_CODES = 0.05


def arrow_table(columns: dict[str, Any]) -> Any:
    return pyarrow.table(columns)


def read_groups(sheet: Sheet, names: Sequence[str]) -> Factorised | Labels:
    parts = [_read_group_column(sheet, name) for name in names]
    return parts[0] if len(parts) == 1 else np.array([part.to_numpy() for part in parts]).T


def _read_group_column(sheet: Sheet, name: str) -> Factorised:
    spelled = Spelled.of(sheet.columns[name])
    _refuse_measurement(name, spelled)
    if "" in spelled.texts:
        blanks = counted(spelled.rows([not text for text in spelled.texts]).sum(), "row")
        sheet.remarks.append(f"The group {BLANK_GROUP} has the {blanks} where {name!r} is empty.")
    _remark_on_lookalikes(sheet, name, spelled)
    return spelled.column([text or BLANK_GROUP for text in spelled.texts], object)


def _refuse_measurement(name: str, spelled: Spelled) -> None:
    numbers = [as_number_by_either_mark(text) for text in spelled.texts if not spells_missing(text)]
    if numbers and None not in numbers and is_measurement(np.array(numbers), len(spelled.codes)):
        raise ValueError(
            f"The column {name!r} in --groups looks continuous: {len(numbers):,} different numbers "
            f"in {len(spelled.codes):,} rows. Bin it into a few ranges chosen beforehand. If each "
            "number does name a group, put a letter in front of it."
        )


def read_classes(sheet: Sheet, name: str, instead: str = _FOR_AN_OUTCOME) -> Factorised:
    """Numbers or truth values if they all are such, and otherwise text."""
    spelled = Spelled.of(sheet.columns[name])
    is_gap = list(map(spells_missing, spelled.texts))
    # "None" or "-" may be one of two words, but not a third, and not a number's partner.
    are_two_words = len(set(spelled.texts)) <= 2 and not any(
        could_be_number(text) for text in spelled.texts if not spells_missing(text)
    )
    if "" in spelled.texts or (any(is_gap) and not are_two_words):
        raise sheet.refusal(name, spelled.rows(is_gap), "so its value is missing", _FILL_IN)
    classes = [as_class(text, sheet.decimal) for text in spelled.texts]
    is_text = any(isinstance(each, str) for each in classes)
    labels: Sequence[Any] = spelled.texts if is_text else classes
    if len(set(labels)) > 2:
        rarest = np.bincount(spelled.codes).argmin()
        trouble = f"one of {len(set(labels)):,} different values where there must be two"
        remedy = (
            f"They are {listed(sorted(set(labels)))}. Merge them into two, or remove any row of "
            f"totals. {instead}"
        )
        raise sheet.refusal(name, spelled.codes == rarest, trouble, remedy)
    return spelled.column(labels, object if is_text else None)


def read_targets(sheet: Sheet, name: str, low: float, high: float) -> Floats:
    numbers = read_numbers(sheet, name, _MEND)
    if numbers is None:
        raise ValueError(f"The column {name!r} must hold numbers, since --target-range is given.")
    if (outside := (numbers < low) | (numbers > high)).any():
        remedy = "Give limits that no outcome could pass."
        raise sheet.refusal(name, outside, "which is outside --target-range", remedy)
    return _complete(sheet, name, numbers)


def read_predictions(sheet: Sheet, name: str) -> Factorised | Floats:
    numbers = read_numbers(sheet, name, _MEND)
    if numbers is None:
        return read_classes(sheet, name, "Or name a column of numeric scores, with --threshold.")
    return _complete(sheet, name, numbers)


def read_feature(sheet: Sheet, name: str) -> Any:
    """A NumPy array of numbers, with NaN where one is missing, or else a category."""
    column, remedy = sheet.columns[name], "Mend it, or name the column in --categories or --ignore."
    codes = rows_matching(column, _CODE)
    if codes.mean() >= _LEAST_SHARE_OF_CODES:
        return read_category(sheet, name)
    numbers = read_numbers(sheet, name, remedy)
    if numbers is None:
        numbers = _read_truths(sheet, name)
    elif codes.any():
        raise sheet.refusal(name, codes, "which is a code, where other rows hold numbers", remedy)
    return read_category(sheet, name) if numbers is None else numbers


def read_quantity(sheet: Sheet, name: str) -> Floats:
    """A feature that a model reads as numbers."""
    numbers = read_numbers(sheet, name, _MEND)
    if numbers is None and (numbers := _read_truths(sheet, name)) is None:
        raise ValueError(f"The column {name!r} holds words, and the model was trained on numbers.")
    return numbers


def read_category(sheet: Sheet, name: str, known: Sequence[Level] = ()) -> Any:
    """A dictionary array of text, with nulls for the empty cells. `known` are a model's levels."""
    spelled = Spelled.of(sheet.columns[name])
    _remark_on_lookalikes(sheet, name, spelled)
    texts = respelled(spelled.texts, known, sheet.decimal)
    levels = pyarrow.array([text or None for text in texts], pyarrow.string())
    return levels.dictionary_encode().take(spelled.codes)


def _remark_on_lookalikes(sheet: Sheet, name: str, spelled: Spelled) -> None:
    if alike := lookalikes(spelled.texts):
        sheet.remarks.append(f"In {name!r}, these look alike but are kept apart: {listed(alike)}.")


def _read_truths(sheet: Sheet, name: str) -> Floats | None:
    spelled = Spelled.of(sheet.columns[name])
    truths = [TRUTHS.get(text.casefold()) if text else math.nan for text in spelled.texts]
    return None if None in truths else spelled.spread(truths, float)


def _complete(sheet: Sheet, name: str, numbers: Floats) -> Floats:
    if (gaps := np.isnan(numbers)).any():
        raise sheet.refusal(name, gaps, "so its value is missing", _FILL_IN)
    return numbers
