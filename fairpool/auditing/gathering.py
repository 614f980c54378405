"""From the user's model and tables to the evidence, refusing what would void a guarantee."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Indices
from .._inputs.copies import Draws, refuse_copies, refuse_overlap
from .._inputs.given import Given, blaming
from .._inputs.labels import Coded, merge_groups
from .._inputs.numeric import as_numbers
from .._inputs.predictions import as_predictions
from .._inputs.ranges import require_within
from .._inputs.tables import read_table
from ..bounds.anchored import AnchoredBound
from ..bounds.scored import ScoredRows
from ..metrics.base import Predictions
from ..predictors import decisions
from ..predictors.classes import Classes, classes_of
from ..predictors.confirmation import confirm
from ..predictors.outputs import Outputs
from ..predictors.recipes import read_recipe
from ..predictors.ties import Decided, confirm_decisions
from .evidence import Evidence, Trained
from .question import Question
from .subject import Subject


class Part(NamedTuple):
    """The training rows or the held-out ones."""

    name: str | None  # for messages, where the user named it
    given: Given
    outputs: Outputs | None  # None where `given.X` holds the predictions themselves


def gather(
    question: Question, train: Part | None, test: Part | None, subject: Subject | None
) -> Evidence:
    """Without a `subject`, the training rows serve only to check the held-out ones."""
    if train is not None and test is not None:
        groups = merge_groups(train.given.groups, test.given.groups)
        train, test = map(_with_groups, (train, test), groups)
    parts = [part for part in (train, test) if part is not None]
    classes = _classes(question, parts) if question.classifies else None
    held_out = None if test is None else _scored(question, test, classes)
    trained = None
    if subject is not None and train is not None:
        trained = _trained(question, subject, _scored(question, train, classes), classes)
        if test is not None and held_out is not None and held_out.outcomes is not None:
            trained = _joined(question, trained, subject, test, held_out, classes)
        if classes is not None and question.counts_decisions:
            _confirm_decisions(subject.outputs.name, trained)
    if train is not None and test is not None:
        refuse_overlap(*(_draws(question, part, classes) for part in (train, test)))
    sizes = np.sum([part.given.groups.sizes() for part in parts], axis=0)
    return Evidence(
        groups=parts[0].given.groups.labels,
        group_names=parts[0].given.group_names,
        sizes=sizes,
        target_range=question.target_range,
        classes=classes,
        threshold=question.threshold,
        held_out=held_out,
        trained=trained,
        reserved=np.zeros(len(sizes), bool) if train is None else train.given.groups.sizes() > 0,
    )


def _confirm_decisions(name: str, trained: Trained) -> None:
    rows = trained.rows
    assert rows.predictions.decisions is not None
    decided = Decided(trained.scores, rows.predictions.decisions, rows.outcomes, rows.codes)
    confirm_decisions(name, trained.score, trained.cut, trained.bound.training.features, decided)


def _with_groups(part: Part, groups: Coded) -> Part:
    return part._replace(given=part.given._replace(groups=groups))


def _classes(question: Question, parts: list[Part]) -> Classes:
    last = parts[-1]
    if last.outputs is not None and last.outputs.classes is not None:
        return Classes.among(last.outputs.classes.tolist(), question.positive)
    outcomes = [part.given.y.labels for part in parts if isinstance(part.given.y, Coded)]
    seen = list(dict.fromkeys(label for labels in outcomes for label in labels.tolist()))
    if len(seen) < 2 and question.threshold is None:
        with blaming(last.name):
            column = last.given.X if last.outputs is None else last.outputs.predicted
            decided = decisions.decided_labels(as_predictions(column, "X"))
        seen = list(dict.fromkeys(seen + (decided or [])))
    return classes_of(seen, question.positive)


def _draws(question: Question, part: Part, classes: Classes | None) -> Draws:
    _, contents, y, groups, _, index = part.given
    with blaming(part.name):
        if isinstance(y, Coded):
            assert classes is not None
            return Draws(contents, index, classes.are_positive(y, "y"), groups)
        if y is not None and question.target_range is not None:
            require_within(y, question.target_range)
        return Draws(contents, index, y, groups)


def _scored(question: Question, part: Part, classes: Classes | None) -> ScoredRows:
    draws = _draws(question, part, classes)
    with blaming(part.name):
        predictions = _predictions(question, part, classes)
        refuse_copies(draws)
    labels, codes = draws.groups
    if any(each is not None and len(each) != len(codes) for each in predictions):
        raise ValueError(f"The model must give one prediction for each of {len(codes):,} rows.")
    return ScoredRows(predictions, draws.outcomes, codes, len(labels))


def _predictions(question: Question, part: Part, classes: Classes | None) -> Predictions:
    outputs, name = part.outputs, "X, the column of predictions,"
    if classes is None:
        if outputs is None:
            return Predictions(scores=as_numbers(part.given.X, name))
        return Predictions(scores=as_numbers(outputs.predicted, outputs.prediction_name))
    if outputs is None:
        column = as_predictions(part.given.X, name)
        return decisions.of_column(column, classes, question.threshold, name)
    return decisions.of_model(outputs, classes, question.threshold)


def _trained(
    question: Question, subject: Subject, rows: ScoredRows, classes: Classes | None
) -> Trained:
    samples, score, cut = subject.samples, subject.linear.score, subject.linear.cut
    scores = subject.scores
    if classes is not None and classes.positive_place == 0:
        samples, score = dataclasses.replace(samples, targets=-samples.targets), score.negated()
        scores, cut = -scores, -cut
    places: Indices = np.full(rows.n_groups, -1)
    places[rows.codes[samples.order[samples.starts]]] = np.arange(len(samples.sizes))
    bound = AnchoredBound(
        samples, question.target_range, question.n_threads, subject.linear.n_layouts
    )
    if question.threshold is not None:
        cut = decisions.cut_for(question.threshold, subject.is_logistic)
    recipe = read_recipe(subject.outputs.model, classes)
    return Trained(
        bound, rows, len(rows.codes), places, score, scores, cut, subject.is_logistic, recipe
    )


def _joined(
    question: Question,
    trained: Trained,
    subject: Subject,
    test: Part,
    held_out: ScoredRows,
    classes: Classes | None,
) -> Trained:
    """The anchored bound holds for any model, so it may count the held-out rows as well."""
    linear, samples, n_threads = subject.linear, trained.bound.training, trained.bound.n_threads
    assert test.outputs is not None
    with blaming(test.name):
        features = read_table(test.given.X, linear.layout, n_threads)
    scores, is_logistic = confirm(
        linear, test.outputs, features, samples.targets, question.threshold is not None
    )
    if classes is not None and classes.positive_place == 0:
        scores = -scores
    outcomes = held_out.outcomes
    targets: Floats = outcomes if samples.classes is None else np.where(outcomes, 1.0, -1.0)
    return trained._replace(
        bound=dataclasses.replace(trained.bound, training=samples.beside(features, targets)),
        rows=trained.rows.followed_by(held_out),
        scores=np.append(trained.scores, scores),
        is_logistic=trained.is_logistic and is_logistic,
    )
