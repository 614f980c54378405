"""The work of `fairpool train`: split, fit, audit, and compare with a model for each group."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

from .._arrays import Flags
from .._inputs.numeric import as_array
from ..auditing.job import audit
from ..auditing.splitting import hold_out
from ..imputing import Imputation
from ..malfare import PowerMean
from ..pooling import compare_pooling
from ..report.cells import counted
from ..training import fit
from ..training.ridge import RIDGE_FOR_CATEGORIES
from . import jobs
from .messages import in_terms_of_flags
from .options import seed_of
from .pooling_section import with_pooling
from .reading import columns
from .reading.sheet import Sheet, listed


def train(options: argparse.Namespace) -> None:
    jobs.check_destinations(
        options.file, (options.out, jobs.AUDIT_SUFFIXES), (options.model, [".json"])
    )
    seed, unused = seed_of(options), [options.outcome, *options.groups, *options.ignore]
    sheet = jobs.read(options, unused + options.categories, only_those=False)
    labelled = jobs.outcomes(sheet, options)
    outcomes = as_array(labelled, "y")
    groups = as_array(columns.read_groups(sheet, options.groups), "groups")
    if (groups == groups[0]).all():
        raise ValueError("All rows are in one group. Name columns in --groups that part them.")
    features = _features(sheet, unused, options.categories)
    settings = jobs.settings(options, labelled)

    def part(rows: Flags) -> tuple[dict[str, Any], Any, Any]:
        places = np.flatnonzero(rows)
        chosen = {name: column.take(places) for name, column in features.items()}
        return chosen, outcomes[places], groups[places]

    with in_terms_of_flags({"y": f"the column {options.outcome!r}"}):
        held = hold_out(groups, seed)
        (X, *labels), (X_held, *held_labels) = part(~held), part(held)
        imputation = Imputation.of(X)
        filled = columns.arrow_table(imputation.columns), *labels
        recipe: dict[str, Any] = {
            "loss": "logistic" if options.target_range is None else "squared",
            "malfare": PowerMean(options.p),
            "ridge": RIDGE_FOR_CATEGORIES,  # for numbers too: a small group may be separable
        }
        model = imputation.folded(fit(*filled, **recipe))
        result = audit(
            model,
            train=(columns.arrow_table(X), labels[0], labels[1]),
            test=(columns.arrow_table(X_held), held_labels[0], held_labels[1]),
            **settings,
        )
        pooling = compare_pooling(
            *filled, **recipe, target_range=options.target_range, random_state=seed
        )
    result = jobs.with_origin(result, sheet, options)
    if options.model is not None:
        model.save(options.model)
    jobs.hand_over(result, options.out, with_pooling(result._page(), pooling))
    if options.model is not None:
        print(f"Saved {options.model}")


def _features(sheet: Sheet, unused: list[str], categories: list[str]) -> dict[str, Any]:
    names = [name for name in sheet.columns if name not in unused]
    if not names:
        raise ValueError("No column is left to predict from, after the outcome and the groups.")
    readers = dict.fromkeys(categories, columns.read_category)
    features = {name: readers.get(name, columns.read_feature)(sheet, name) for name in names}
    numbers = [name for name in names if isinstance(features[name], np.ndarray)]
    texts = [name for name in names if name not in numbers]
    for kind, chosen in (("numbers", numbers), ("categories", texts)):
        if chosen:
            sheet.remarks.append(f"Used as {kind}: {listed(chosen, most=len(chosen))}.")
    for name in numbers:
        if count := np.count_nonzero(np.isnan(features[name])):
            sheet.remarks.append(
                f"{name!r} is missing in {counted(count, 'row')}, which are kept, with an "
                "indicator that it is missing."
            )
    return features
