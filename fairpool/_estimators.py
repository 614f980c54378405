"""The linear score inside a fitted model, ours or scikit-learn's, which is never imported."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Floats, Labels, linear_scores
from ._inputs.limits import MAX_MAGNITUDE
from ._inputs.samples import Samples
from .losses import logistic
from .model import Model

_AFFINE_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


class LinearScore(NamedTuple):
    """`X @ coef + intercept` on the raw features."""

    coef: Floats
    intercept: float
    classes: Labels | None
    feature_names: tuple[Hashable, ...] | None
    model: Model | None  # the fairpool fit behind it, if there is one
    chosen_by: str | None  # what looked at the rows besides that fit


def linear_score(estimator: Any) -> LinearScore:
    if isinstance(estimator, Model):
        model = estimator
        return LinearScore(
            model.coef, model.intercept, model.classes, model.feature_names, model, None
        )
    if isinstance(getattr(estimator, "model_", None), Model):
        return linear_score(estimator.model_)
    if hasattr(estimator, "best_estimator_"):
        return linear_score(estimator.best_estimator_)._replace(chosen_by="picked by a search")
    score = _pipeline_score(estimator) if hasattr(estimator, "steps") else _plain_score(estimator)
    names = getattr(estimator, "feature_names_in_", None)
    return score if names is None else score._replace(feature_names=tuple(names))


def _plain_score(estimator: Any) -> LinearScore:
    name = type(estimator).__name__
    if not (hasattr(estimator, "coef_") and hasattr(estimator, "predict")):
        raise TypeError(
            f"model must be a fitted linear model, and this {name} has no coef_: it is not "
            "linear, or not fitted yet. Pass a fairpool Model, or an estimator such as "
            "LogisticRegression, LinearSVC or Ridge after its fit."
        )
    coef = estimator.coef_.toarray() if hasattr(estimator.coef_, "toarray") else estimator.coef_
    coef = np.atleast_2d(np.asarray(coef, dtype=float))
    intercept = np.ravel(np.asarray(getattr(estimator, "intercept_", 0.0), dtype=float))
    classes = getattr(estimator, "classes_", None)
    if len(coef) != 1 or (classes is not None and len(classes) != 2):
        raise ValueError(
            f"model must have one score, for two classes or one target, and this {name} has "
            f"{len(coef)}. Certify one binary or single-target model at a time."
        )
    if not np.all(np.abs(np.append(coef, intercept)) <= MAX_MAGNITUDE):
        raise ValueError(
            f"model has coefficients that are NaN or over {MAX_MAGNITUDE:g}. Fit it again."
        )
    classes = None if classes is None else np.asarray(classes)
    return LinearScore(coef[0], float(intercept[0]), classes, None, None, None)


def _flattened(steps: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Without nesting, and without "passthrough"."""
    flat = []
    for name, step in steps:
        if hasattr(step, "steps"):
            flat += _flattened(step.steps)
        elif not (step is None or isinstance(step, str)):
            flat.append((name, step))
    return flat


def _pipeline_score(pipeline: Any) -> LinearScore:
    score = linear_score(pipeline.steps[-1][1])
    for name, step in reversed(_flattened(pipeline.steps[:-1])):
        factor, shift = _affine_map(name, step)
        score = score._replace(
            coef=score.coef * factor,
            intercept=score.intercept + float(np.sum(score.coef * shift)),
            feature_names=None,
            chosen_by="trained behind a fitted scaler",
        )
    return score


def _affine_map(name: str, step: Any) -> tuple[Any, Any]:
    """`(factor, shift)` with `step.transform(X) == X * factor + shift` for every X.

    Only known scalers will do: no check on the rows could show that a step stays affine off them.
    """
    kind = type(step).__name__
    known = kind in _AFFINE_SCALERS and type(step).__module__.startswith("sklearn.")
    if not known or getattr(step, "clip", False):
        raise ValueError(
            f"The pipeline's step {name!r} ({kind}) is not a per-feature affine scaler, so it "
            "cannot be folded into the coefficients. Pass the final step and the transformed rows: "
            "certify(pipeline[-1], pipeline[:-1].transform(X), y, groups). The guarantee then "
            "assumes that the transformation was fixed before these rows were seen."
        )
    if kind == "MinMaxScaler":
        return step.scale_, step.min_
    factor = 1.0 if step.scale_ is None else 1 / np.asarray(step.scale_, dtype=float)
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    return factor, 0.0 if centre is None else -centre * factor


def _rounding_slack(score: LinearScore, samples: Samples, scores: Floats) -> Floats:
    """How far a row's prediction may be from its score: float32 rounding, where harmless."""
    X = samples.features.values
    blocks = np.array_split(X, -(-X.size // 2**16))
    reach = np.concatenate([linear_scores(np.abs(x), np.abs(score.coef)) for x in blocks])
    reach += abs(score.intercept)
    harmless = 1e-4 * np.ptp(samples.targets) if score.classes is None else 1e-3 * (1 + abs(scores))
    return np.asarray(np.minimum(4e-6 * reach, harmless + 1e-13 * reach))


def confirm_predictions(estimator: Any, score: LinearScore, X: Any, samples: Samples) -> bool:
    """Refuse an estimator that does not predict by its score.

    Returns whether it also gives probabilities that are the logistic function of that score.
    """
    if isinstance(estimator, Model):
        return score.classes is not None
    scores = samples.scores(score.coef, score.intercept)
    slack = _rounding_slack(score, samples, scores)
    predicted = np.ravel(estimator.predict(X))
    if score.classes is None:
        agrees = np.abs(predicted - scores) <= slack
    else:
        agrees = (np.abs(scores) <= slack) | ((predicted == score.classes[1]) == (scores > 0))
    if not agrees.all():
        raise ValueError(
            f"The predictions of this {type(estimator).__name__} are not those of its linear "
            f"score, first in row {agrees.argmin()}: it has a link function, a threshold or a "
            "non-linear part. Only a model that predicts by X @ coef + intercept can be certified."
        )
    if score.classes is None or not hasattr(estimator, "predict_proba"):
        return False
    error = np.abs(np.asarray(estimator.predict_proba(X))[:, 1] - logistic(scores))
    return bool(np.all(error <= np.minimum(slack + 1e-6, 1e-4)))
