"""From a fitted model and its training rows to a certificate, or to the classes behind one."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from ._estimators import LinearScore, confirm_predictions, linear_score
from ._inputs.labels import class_signs, group_index
from ._inputs.numeric import require_same_features
from ._inputs.ranges import declared_target_range
from ._inputs.samples import Samples, as_samples
from ._inputs.settings import Seed, as_choice, as_probability, as_thread_count
from ._runtime import progress_bar
from .bounds import anchored, restricted, theoretical, uniform
from .bounds.certificate import Certificate, Intervals
from .bounds.setting import Setting
from .losses import BRIER, ERROR, LOG_LOSS, SQUARED_ERROR, Metric, choose_from
from .model import Model
from .restricted import RestrictedClass

# For a classifier, the default first.
_CLASSIFIER_METRICS = {
    "anchored": (BRIER, ERROR),
    "restricted": (LOG_LOSS, BRIER),
    "uniform": (LOG_LOSS, BRIER),
}


def choose_metric(
    metric: Any, method: str, classifies: bool, has_probabilities: bool = True
) -> Metric:
    if metric is None and classifies and not has_probabilities:
        return ERROR
    if method == "anchored" and classifies and metric == LOG_LOSS.name:
        raise ValueError(
            "With method='anchored' and a classifier, metric must be 'brier' or 'error'. The log "
            "loss is unbounded: only certify's methods 'restricted' and 'uniform' cover it."
        )
    chosen = choose_from(
        _CLASSIFIER_METRICS[method] if classifies else [SQUARED_ERROR],
        metric,
        f"With method={method!r} and {'a classifier' if classifies else 'regression'}, metric",
    )
    if chosen is BRIER and not has_probabilities:
        raise ValueError(
            "metric='brier' needs probabilities that are the logistic function of the score, and "
            "this model gives none. Use metric='error'."
        )
    return chosen


class _Subject(NamedTuple):
    """A model and the rows that it was trained on, checked against each other."""

    score: LinearScore
    samples: Samples
    has_probabilities: bool
    n_threads: int | None

    @classmethod
    def checked(cls, model: Any, X: Any, y: Any, groups: Any, n_threads: Any) -> _Subject:
        n_threads, score = as_thread_count(n_threads), linear_score(model)
        samples = as_samples(X, y, groups, classify=score.classes is not None, n_threads=n_threads)
        require_same_features(samples.features, len(score.coef), score.feature_names)
        if score.classes is not None and samples.classes is not None:
            # An estimator may list its classes in another order than ours.
            orientation = class_signs(samples.classes, score.classes)[1]
            samples = dataclasses.replace(samples, targets=orientation * samples.targets)
        return cls(score, samples, confirm_predictions(model, score, X, samples), n_threads)

    def fixed_fit(self) -> Model:
        """The model, if nothing but its own fit looked at the rows."""
        if self.score.model is None or self.score.chosen_by is not None:
            raise ValueError(
                "The 'uniform' and 'restricted' bounds need a fairpool model whose features, "
                "radius and malfare were fixed before the rows were seen, and this one was "
                f"{self.score.chosen_by or 'not fitted by fairpool'}. Use method='anchored'."
            )
        return self.score.model

    def setting(self, delta: Any, events_per_group: int, **options: Any) -> Setting:
        return Setting.checked(
            self.fixed_fit(),
            self.samples,
            delta=as_probability(delta, "delta"),
            events_per_group=events_per_group,
            n_threads=self.n_threads,
            **options,
        )

    def restricted_setting(self, delta: Any, constants: Any, **options: Any) -> Setting:
        events = restricted.EVENTS_PER_GROUP
        constants = as_choice(constants, "constants", events)
        return self.setting(delta, events[constants], proved=constants == "proved", **options)

    def malfare_interval(self, intervals: Intervals) -> tuple[float, float] | None:
        model, samples = self.score.model, self.samples
        # Weights belong to the groups of the fit, and an audit may use others.
        if model is None or model.groups.tolist() != samples.groups.tolist():
            return None
        low, high = (model.malfare.of(end, model.groups, model.sizes) for end in intervals.cut())
        return low, high


def certify(
    model: Any,
    X: Any,
    y: Any,
    groups: Any,
    *,
    method: str = "anchored",
    metric: str | None = None,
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
    once. The rows must be independent draws from each group, and the features must not have been
    derived from these same rows.

    Args:
        model: a `Model` or a fitted fairpool estimator; for "anchored", any fitted linear model
            in the style of scikit-learn, also behind affine scalers or a search.
        X, y, groups: as for `fit`.
        method: "anchored" (the narrowest), "restricted" (the poster's bound) or "uniform".
        metric: for "anchored", "brier" or "error"; for the others, "log_loss" or "brier"; for
            regression, "squared_error". The first is the default, except that a classifier
            without probabilities gets "error".
        delta: the probability allowed for any interval to miss.
        feature_bound: a limit on |x| known beforehand. "restricted" needs it, and so does
            "uniform" unless the metric is "brier".
        target_range: `(low, high)` known beforehand. Regression needs it.
        constants: "published" gives the poster's constants for "restricted", which are unproved.
        n_draws, random_state: the Monte-Carlo draws of "restricted" and "uniform".
        n_threads: at most this many threads. The result does not depend on it.
        progress: whether to show a bar; by default, for long work on a terminal or in a notebook.
    """
    method = as_choice(method, "method", _CLASSIFIER_METRICS)
    delta = as_probability(delta, "delta")
    if method != "restricted" and constants != "proved":
        raise ValueError(
            f"constants={constants!r} does not apply to method={method!r}. Only "
            "method='restricted' has constants='published'."
        )
    subject = _Subject.checked(model, X, y, groups, n_threads)
    score, samples = subject.score, subject.samples
    chosen = choose_metric(metric, method, score.classes is not None, subject.has_probabilities)
    options: dict[str, Any] = {
        "feature_bound": feature_bound,
        "target_range": target_range,
        "n_draws": n_draws,
        "random_state": random_state,
    }
    with progress_bar(progress, len(samples.sizes), "certify") as advance:
        if method == "anchored":
            audit = anchored.Audit(
                samples, chosen, declared_target_range(samples, target_range), subject.n_threads
            )
            intervals = audit.intervals(score.coef, score.intercept, delta, advance)
        elif method == "uniform":
            setting = subject.setting(
                delta, uniform.EVENTS_PER_GROUP, needs_feature_bound=chosen is not BRIER, **options
            )
            intervals = uniform.uniform_intervals(setting, chosen, advance)
        else:
            setting = subject.restricted_setting(delta, constants, **options)
            intervals = restricted.restricted_intervals(setting, chosen, advance)
    lower, upper = intervals.cut()
    empirical = intervals.empirical
    return Certificate(
        groups=samples.groups,
        sizes=samples.sizes,
        empirical=empirical,
        lower=lower,
        upper=upper,
        deviation=np.maximum(intervals.upper - empirical, empirical - intervals.lower),
        malfare_interval=subject.malfare_interval(intervals),
        method=method,
        metric=chosen.name,
        metric_range=intervals.metric_range,
        delta=delta,
        proved=constants == "proved",
        rademacher=intervals.rademacher,
        epsilon=intervals.epsilon,
        converged=intervals.converged,
        group_names=samples.group_names,
    )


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
    subject = _Subject.checked(model, X, y, groups, n_threads)
    setting = subject.restricted_setting(
        delta,
        constants,
        feature_bound=feature_bound,
        target_range=target_range,
        n_draws=n_draws,
        random_state=random_state,
    )
    index = group_index(subject.samples.groups, group)
    return next(restricted.empirical_classes(setting, [index]))[1].members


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
    subject = _Subject.checked(model, X, y, groups, n_threads)
    setting = subject.setting(
        delta,
        theoretical.EVENTS_PER_GROUP,
        feature_bound=feature_bound,
        target_range=target_range,
        n_draws=n_draws,
        random_state=random_state,
        proved=False,
    )
    restricted.shared_problem(setting)
    index = group_index(subject.samples.groups, group)
    return theoretical.theoretical_bound_of(setting, index, sampler, population)
