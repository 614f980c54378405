"""The work of `fairpool train`: split, fit, audit, and compare with a model for each group."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

from .._arrays import Flags
from .._inputs.numeric import as_array
from .._runtime import progress_bar
from ..auditing.job import audit
from ..auditing.splitting import hold_out
from ..imputing import Imputation
from ..malfare import PowerMean
from ..pooling.contest import Contest
from ..pooling.estimates import DEFAULT_FOLDS, estimate
from ..report.cells import counted
from ..training.ridge import RIDGE_FOR_CATEGORIES
from ..training.trainer import DEFAULT_TOL, Trainer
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
        filled = columns.arrow_table(imputation.columns), labels[0], labels[1]
        contest = Contest.checked(filled, _trainer(options), None, options.target_range, None)
        with progress_bar(None, 1, "train") as advance:
            rng = np.random.default_rng(seed)
            pooling = estimate(contest, DEFAULT_FOLDS, options.delta, rng, None, advance)
        model = imputation.folded(pooling.final.pooled)
        result = audit(
            model,
            train=(columns.arrow_table(X), labels[0], labels[1]),
            test=(columns.arrow_table(X_held), held_labels[0], held_labels[1]),
            **settings,
        )
    result = jobs.with_origin(result, sheet, options)
    if options.model is not None:
        model.save(options.model)
    jobs.hand_over(result, options.out, with_pooling(result._page(), contest, pooling))
    if options.model is not None:
        print(f"Saved {options.model}")


def _trainer(options: argparse.Namespace) -> Trainer:
    loss = "logistic" if options.target_range is None else "squared"
    # The ridge is for numbers too: a small group may be separable.
    return Trainer.checked(
        loss, PowerMean(options.p), None, True, DEFAULT_TOL, RIDGE_FOR_CATEGORIES
    )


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
