"""Which metrics a job bounds, and the true reason where one that was asked for cannot be."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from ..bounds import anchored, held_out
from ..metrics import choose_from, finest_first, offered
from ..metrics.base import Bounded, Metric
from .evidence import Evidence
from .subject import Subject

_Kind = TypeVar("_Kind", bound=Metric)

_LOGISTIC_PROBABILITIES = (
    "probabilities that are the logistic function of the score, and this model gives none"
)
_ELSEWHERE = (
    " The log loss is unbounded, and takes method='restricted' or 'uniform'. Precision takes "
    "held-out rows, in fairpool.audit. Every other metric takes method='anchored'."
)


def named_metrics(names: Any, classifies: bool) -> list[Bounded] | None:
    """None where the choice is left to the audit."""
    if names is None:
        return None
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not listed:
        raise ValueError("metrics is empty. Name at least one, or leave it out.")
    known = offered(held_out.NEEDS, classifies)
    argument = f"For {'two classes' if classifies else 'a regression'}, each of metrics"
    return list(dict.fromkeys(choose_from(known, name, argument) for name in listed))


def audited_metrics(
    named: list[Bounded] | None, evidence: Evidence, gives_probabilities: bool
) -> list[Bounded]:
    """By default, all that apply. The predictions' values never decide how many those are."""
    if named is None:
        known = offered(held_out.NEEDS, evidence.classes is not None)
        wanted = [each for each in known if gives_probabilities or each.reads != "probabilities"]
        if chosen := list(filter(evidence.gives, wanted)):
            return chosen
        raise ValueError("The audit of a regression needs y, the true targets.")
    for metric in named:
        if not evidence.gives(metric):
            raise ValueError(f"The metric {metric.name!r} needs {_lacking(metric, evidence)}.")
    return named


def _lacking(metric: Metric, evidence: Evidence) -> str:
    held = evidence.held_out
    if held is None and not isinstance(metric, anchored.NEEDS):
        return "held-out rows, since the model picks the rows that it averages over. Pass test"
    if held is not None and metric.read(held.predictions) is not None:
        return "y, the true outcomes of the held-out rows"
    if held is not None:
        return "probabilities, and these predictions are decisions or lie outside [0, 1]"
    return _LOGISTIC_PROBABILITIES


def certified_metric(name: Any, needs: type[_Kind], subject: Subject, method: str) -> _Kind:
    """The one metric of a certificate: by default, the finest loss that the model gives."""
    classifies, is_logistic = subject.samples.classes is not None, subject.is_logistic
    known = finest_first(offered(needs, classifies))
    if name is None:
        return next(each for each in known if is_logistic or each.reads != "probabilities")
    task = "a classifier" if classifies else "regression"
    try:
        chosen = choose_from(known, name, f"With method={method!r} and {task}, metric")
    except ValueError as error:
        others = [each.name for each in offered(Metric, classifies)]
        if str(name) not in others:
            raise
        raise ValueError(f"{error}{_ELSEWHERE}") from None
    if chosen.reads == "probabilities" and not is_logistic:
        raise ValueError(f"metric={name!r} needs {_LOGISTIC_PROBABILITIES}. Use metric='error'.")
    return chosen
