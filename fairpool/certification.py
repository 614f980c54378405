"""From a fitted model and its training rows to a certificate, or to the classes behind one."""

from __future__ import annotations

import contextlib
import dataclasses
from typing import Any

from ._inputs.given import Given, Triple, refuse_copied_rows
from ._inputs.labels import group_index
from ._inputs.limits import MAX_CLASS_FEATURES, require_at_most
from ._inputs.settings import Seed, as_choice, as_probability
from ._inputs.tables import require_numbers
from ._runtime import Progress, progress_bar, serial_blas
from .auditing.cells import prove
from .auditing.choosing import certified_metric
from .auditing.gathering import Part, gather
from .auditing.question import Question
from .auditing.subject import Subject
from .bounds import anchored, rademacher, theoretical
from .bounds.certificate import Certificate
from .bounds.rademacher import empirical_classes, whole_ball
from .bounds.rademacher.premises import Premises
from .metrics import METRICS
from .metrics.base import CAPPED, Lipschitz
from .metrics.rates import ERROR
from .predictors.linear import read_linear
from .restricted import RestrictedClass

METHODS = ("anchored", "restricted", "uniform")
_LOSSES = {metric.name for metric in METRICS if metric.is_loss}
# For each bound and set of constants.
_EVENTS_PER_GROUP = {
    "uniform": {"proved": whole_ball.EVENTS_PER_GROUP},
    "restricted": empirical_classes.EVENTS_PER_GROUP,
    "theoretical": {"published": theoretical.EVENTS_PER_GROUP},
}


def certify(
    model: Any,
    X: Any,
    y: Any,
    groups: Any,
    *,
    method: str = "anchored",
    metric: str | None = None,
    threshold: float | None = None,
    positive: Any = None,
    delta: float = 0.05,
    feature_bound: float | None = None,
    target_range: tuple[float, float] | None = None,
    constants: str = "proved",
    n_draws: int = 1000,
    random_state: Seed = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> Certificate:
    """Bound every group's true risk from the rows that the model was trained on.

    With probability at least `1 - delta` over the draw of the rows, all the intervals hold at
    once. The rows must be independent draws from each group, none oversampled, and `X` must not
    have been prepared from these same rows: pass the raw table, and a pipeline as the model.

    Args:
        model: a `Model` or a fitted fairpool estimator; for "anchored", also a `Scorecard` or a
            linear model of scikit-learn, statsmodels or glum, with its pipeline or formula.
        X, y, groups: as for `fit`.
        method: "anchored" (the narrowest), "restricted" (the poster's bound) or "uniform".
        metric: for "anchored", any of `audit`'s but "precision"; for the others, "log_loss",
            "brier" or "squared_error". The default is the training loss where the method covers
            it, then the Brier score; with a threshold or without probabilities, it is "error".
        threshold, positive: as for `audit`.
        delta: the probability allowed for any interval to miss.
        feature_bound: a limit on |x| known beforehand. "restricted" needs it, and so does
            "uniform" unless the metric is "brier".
        target_range: `(low, high)` known beforehand. Regression needs it.
        constants: "published" gives the poster's constants for "restricted", which are unproved.
        n_draws, random_state: the Monte-Carlo draws of "restricted" and "uniform".
        n_threads: at most this many threads. The result does not depend on it.
        progress: whether to show a bar; by default, for long work on a terminal or in a notebook.
    """
    method, delta = as_choice(method, "method", METHODS), as_probability(delta, "delta")
    if method != "restricted" and constants != "proved":
        raise ValueError(
            f"constants={constants!r} does not apply to method={method!r}. Only "
            "method='restricted' has constants='published'."
        )
    if method != "anchored" and (threshold is not None or positive is not None):
        raise ValueError(
            f"threshold and positive are for rates, which method={method!r} does not cover. Use "
            "method='anchored'."
        )
    question, rows = Question.checked(threshold, positive, target_range, n_threads), (X, y, groups)
    # The model's calls and the anchors each hold BLAS, which costs less inside one hold.
    hold = serial_blas if method == "anchored" else contextlib.nullcontext()
    with hold, progress_bar(progress, 1, "certify") as advance:
        subject = Subject.checked(model, read_linear(model), rows, question)
        if method == "anchored":
            found = _anchored(subject, rows, question, metric, delta, advance)
        else:
            chosen = certified_metric(metric, rademacher.NEEDS, subject, method)
            premises = _premises(
                subject,
                rows,
                question,
                method,
                constants,
                delta=delta,
                feature_bound=feature_bound,
                needs_feature_bound=method == "restricted" or chosen.needs_score_bound,
                n_draws=n_draws,
                random_state=random_state,
            )
            found = _rademacher(premises, chosen, method, delta, advance)
    return dataclasses.replace(found, malfare_interval=_malfare_interval(subject, found))


def _anchored(
    subject: Subject, rows: Triple, question: Question, name: Any, delta: float, advance: Progress
) -> Certificate:
    """An audit of one metric from training rows."""
    if name is None and question.threshold is not None:
        name = ERROR.name
    metric = certified_metric(name, anchored.NEEDS, subject, "anchored")
    question.require_suits(subject.linear.classes)
    subject.require_anchors()
    question = question.about([metric])
    train = Part(None, Given.of(subject.samples, rows), subject.outputs)
    (certificate,) = prove(gather(question, train, None, subject), [metric], delta, advance)
    return dataclasses.replace(certificate, source=None)


def _premises(
    subject: Subject, rows: Triple, question: Question, bound: str, constants: Any, **options: Any
) -> Premises:
    """For the Rademacher bounds: nothing but the model's own fit may have looked at the rows."""
    linear = subject.linear
    if linear.fit is None or linear.chosen_by is not None:
        raise ValueError(
            "The 'uniform' and 'restricted' bounds need a fairpool model whose features, "
            "radius and malfare were fixed before the rows were seen, and this one was "
            f"{linear.chosen_by or 'not fitted by fairpool'}. Use method='anchored'."
        )
    if linear.fit.ridge and bound != "uniform":
        raise ValueError(
            f"The {bound!r} bound is for the minimiser of the malfare alone, and this model has "
            f"ridge={linear.fit.ridge:g}. Use method='anchored'."
        )
    require_numbers(subject.samples.features, f"The {bound!r} bound", "Use method='anchored'")
    what = f"Features for the {bound!r} bound"
    require_at_most(subject.samples.n_features, MAX_CLASS_FEATURES, what, "Use method='anchored'.")
    refuse_copied_rows(subject.samples, rows)
    events = _EVENTS_PER_GROUP[bound]
    constants = as_choice(constants, "constants", events)
    return Premises.checked(
        linear.fit,
        subject.samples,
        events_per_group=events[constants],
        proved=constants == "proved",
        target_range=question.target_range,
        n_threads=question.n_threads,
        **options,
    )


def _rademacher(
    premises: Premises, metric: Lipschitz, method: str, delta: float, advance: Progress
) -> Certificate:
    if method == "uniform":
        intervals = whole_ball.uniform_intervals(premises, metric, advance)
    else:
        intervals = empirical_classes.restricted_intervals(premises, metric, advance)
    samples = premises.samples
    return Certificate._of(
        intervals,
        groups=samples.groups,
        group_names=samples.group_names,
        sizes=samples.sizes,
        method=method,
        metric=metric.name,
        quantity=metric.title,
        delta=delta,
        proved=premises.proved,
    )


def _malfare_interval(subject: Subject, found: Certificate) -> tuple[float, float] | None:
    """Under the model's malfare, with the weights that it gives the groups being certified."""
    model, samples = subject.linear.fit, subject.samples
    if model is None or found.metric.removeprefix(CAPPED) not in _LOSSES:
        return None
    if model.groups.tolist() != samples.groups.tolist():
        return None
    low, high = (
        model.malfare.of(end, samples.groups, samples.sizes) for end in (found.lower, found.upper)
    )
    return low, high


def empirical_class(
    model: Any,
    X: Any,
    y: Any,
    groups: Any,
    group: Any,
    *,
    delta: float = 0.05,
    feature_bound: float | None = None,
    target_range: tuple[float, float] | None = None,
    constants: str = "proved",
    n_draws: int = 1000,
    random_state: Seed = None,
    n_threads: int | None = None,
) -> RestrictedClass:
    """The class that `certify(method="restricted")` builds for one group, given the same arguments.

    Its points are laid out as `Model.parameters`: an intercept comes last.
    """
    question, rows = Question.checked(None, None, target_range, n_threads), (X, y, groups)
    premises = _premises(
        Subject.checked(model, read_linear(model), rows, question),
        rows,
        question,
        "restricted",
        constants,
        delta=as_probability(delta, "delta"),
        feature_bound=feature_bound,
        n_draws=n_draws,
        random_state=random_state,
    )
    index = group_index(premises.samples.groups, group)
    return next(empirical_classes.build(premises, [index]))[1].members


def theoretical_bound(
    model: Any,
    X: Any,
    y: Any,
    groups: Any,
    group: Any,
    *,
    sampler: theoretical.Sampler,
    population: tuple[Any, Any] | None = None,
    delta: float = 0.05,
    feature_bound: float | None = None,
    target_range: tuple[float, float] | None = None,
    n_draws: int = 1000,
    random_state: Seed = None,
    n_threads: int | None = None,
) -> theoretical.TheoreticalBound:
    """The poster's theoretical class of one group and its bound, for a known distribution.

    `sampler(n, rng)` returns `n` fresh rows `(X, y)` of the group. `population` is a pair
    `(X, y)` whose mean loss stands for the group's true risk: by default, 100,000 fresh rows.
    The other arguments are those of `certify`.
    """
    question, rows = Question.checked(None, None, target_range, n_threads), (X, y, groups)
    premises = _premises(
        Subject.checked(model, read_linear(model), rows, question),
        rows,
        question,
        "theoretical",
        "published",
        delta=as_probability(delta, "delta"),
        feature_bound=feature_bound,
        n_draws=n_draws,
        random_state=random_state,
    )
    index = group_index(premises.samples.groups, group)
    empirical_classes.shared_problem(premises)
    return theoretical.theoretical_bound_of(premises, index, sampler, population)
