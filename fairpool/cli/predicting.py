"""The work of `fairpool predict`."""

from __future__ import annotations

import argparse
import dataclasses
from typing import Any

from ..loading import load
from ..model import Model
from ..report.cells import label_text
from ..report.spreadsheet import columns_as_csv, label_cell
from ..storage.files import write_whole
from . import jobs
from .messages import in_terms_of_flags
from .reading import columns
from .reading.sheet import Sheet, listed


def predict(options: argparse.Namespace) -> None:
    jobs.check_destinations(options.file, (options.out, [".csv"]))
    model = load(options.model)
    if not isinstance(model, Model) or model.feature_names is None:
        raise ValueError(
            f"{options.model} holds no model of named columns, as train --model saves."
        )
    names = list(map(str, model.feature_names))
    sheet = jobs.read(options, names, only_those=True)
    levels = zip(names, model.levels or [None] * len(names), strict=True)
    X = columns.arrow_table({name: _as_trained(sheet, name, known) for name, known in levels})
    model = _with_levels_as_text(model)
    with in_terms_of_flags({"X": "the file"}):
        predicted = model.predict(X).tolist()
    cells: dict[str, Any] = {"row": range(1, len(X) + 1), "prediction": predicted}
    if model.classes is not None:
        labels = model.classes.tolist()
        cells["prediction"] = map({each: label_cell(each) for each in labels}.get, predicted)
        cells[f"probability of {label_text(labels[1])}"] = model.predict_proba(X)[:, 1].tolist()
    write_whole(options.out, columns_as_csv(cells))
    print(*sheet.remarks, f"Saved {options.out}", sep="\n")


def _with_levels_as_text(model: Model) -> Model:
    """A file holds only text, and a model from Python may have numbers as levels."""
    if model.levels is None:
        return model
    levels = tuple(None if own is None else _as_text(own) for own in model.levels)
    return dataclasses.replace(model, levels=levels)


def _as_text(levels: tuple[Any, ...]) -> tuple[str | None, ...]:
    return tuple(None if level is None else str(level) for level in levels)


def _as_trained(sheet: Sheet, name: str, levels: tuple[Any, ...] | None) -> Any:
    if levels is None:
        return columns.read_quantity(sheet, name)
    column, known = columns.read_category(sheet, name, levels), set(_as_text(levels))
    if new := [level for level in column.unique().to_pylist() if level not in known]:
        sheet.remarks.append(f"New in {name!r}, and counted as its average level: {listed(new)}.")
    return column
