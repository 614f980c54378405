"""`audit`: from a model, or its predictions, to proved rates, gaps and verdicts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from .._inputs.given import Given, Triple, as_given, as_triple, blaming, count_rows
from .._inputs.labels import group_index
from .._inputs.settings import as_probability
from .._runtime import progress_bar
from ..predictors.classes import place_of
from ..predictors.linear import read_linear
from ..predictors.outputs import outputs_of
from ..predictors.refusal import NeedsHeldOutRowsError
from .baselines import with_baseline
from .cells import prove
from .choosing import audited_metrics, named_metrics
from .evidence import Evidence
from .gathering import Part, gather
from .provenance import Provenance
from .question import Question, refuse_for_regression
from .result import Audit
from .subject import Subject


def audit(
    model: Any = None,
    *,
    train: Triple | None = None,
    test: Triple | None = None,
    metrics: str | Sequence[str] | None = None,
    threshold: float | None = None,
    positive: Any = None,
    desired: Any = None,
    reference: Any = None,
    delta: float = 0.05,
    target_range: tuple[float, float] | None = None,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> Audit:
    """Bound each group's true rates and losses, and so the gaps between groups.

    With probability at least `1 - delta`, every interval and every verdict holds, all at once.
    The rows must be independent draws, none oversampled, and the features not learned from them.

    Args:
        model: anything with `predict`. Leave it out to audit a column of predictions.
        train: `(X, y, groups)` that the model may have seen. Only a linear model can be bounded
            from these; for another, they are only checked against `test`.
        test: `(X, y, groups)` that played no part in training, tuning or choosing the threshold.
            Without a model, `X` is a column of decisions, probabilities or scores. `y` may be
            None, which leaves the selection rate.
        metrics: their names; by default, those that apply. Fewer give narrower intervals.
        threshold: a row is decided positive at or above it: on the probability, or on the score
            where there is none. By default, the model's own decisions, or a probability of 0.5.
        positive: the label that counts as positive; by default, the later of the two when sorted.
        desired: the decision that people hope for, which `Audit.four_fifths` needs.
        reference: the group that the others are set against; by default, the largest.
        delta: the probability allowed for anything in the audit to be wrong.
        target_range: `(low, high)` known beforehand. It makes this the audit of a regression.
        n_threads: at most this many threads in fairpool's own work.
        progress: whether to show a bar; by default, for long work on a terminal or in a notebook.
    """
    question = Question.checked(threshold, positive, target_range, n_threads)
    delta = as_probability(delta, "delta")
    if not question.classifies:
        refuse_for_regression(desired=desired)
    if named := named_metrics(metrics, question.classifies):
        question = question.about(named)
    evidence, provenance, training_unused = _evidence(model, *_tables(model, train, test), question)
    gives_probabilities = model is not None and outputs_of(model, None).has_probabilities
    chosen = audited_metrics(named, evidence, gives_probabilities)
    largest = int(evidence.sizes.argmax())
    place = largest if reference is None else group_index(evidence.groups, reference, "reference")
    if desired is not None and evidence.classes is not None:
        labels = list(evidence.classes.labels)
        desired = labels[place_of(desired, labels, "desired")]
    with progress_bar(progress, 1, "audit") as advance:
        certificates = prove(evidence, chosen, delta, advance)
    return Audit(
        certificates=tuple(map(partial(with_baseline, evidence), certificates, chosen)),
        groups=evidence.groups,
        sizes=evidence.sizes,
        reference=evidence.groups.tolist()[place],
        positive=evidence.positive,
        threshold=question.threshold,
        desired=desired,
        delta=delta,
        method=certificates[0].method,
        proved=certificates[0].proved,
        training_unused=training_unused,
        group_names=evidence.group_names,
        provenance=provenance,
    )


def _tables(model: Any, train: Any, test: Any) -> tuple[Triple | None, Triple | None]:
    if train is None and test is None:
        raise TypeError("audit needs rows: pass test=(X, y, groups), train=(X, y, groups) or both.")
    if model is None and train is not None:
        raise TypeError(
            "Training rows can bound only a linear model that is passed as model. Predictions "
            "must come from rows that played no part in training: pass those as test."
        )
    train = None if train is None else as_triple(train, "train")
    test = None if test is None else as_triple(test, "test")
    return train, test


def _evidence(
    model: Any, train: Triple | None, test: Triple | None, question: Question
) -> tuple[Evidence, Provenance, str | None]:
    """The evidence, its provenance, and why the training rows are left out of it, if they are."""
    # `hold_out` takes no row from a table of small groups.
    is_empty = train is not None and test is not None and count_rows(test[0]) == 0
    held_out = None if test is None or is_empty else _part("test", model, test, question)

    def gathered(seen: Part | None, subject: Subject | None) -> tuple[Evidence, Provenance]:
        # First, so that its temporaries do not add to a tall table's peak of memory.
        provenance = Provenance.of(model, seen, held_out)
        return gather(question, seen, held_out, subject), provenance

    if train is None:
        return *gathered(None, None), None
    try:
        linear = read_linear(model)
        question.require_suits(linear.classes)
        with blaming("train"):
            subject = Subject.checked(model, linear, train, question)
        subject.require_anchors()
        seen = Part("train", Given.of(subject.samples, train), subject.outputs)
        return *gathered(seen, subject), None
    except NeedsHeldOutRowsError as refusal:
        if is_empty:
            raise ValueError(
                f"{refusal.reason} So it needs held-out rows of every group, and test has none. "
                "fairpool.hold_out takes no row from a group of under 1,000: split at random."
            ) from None
        if held_out is None:
            raise
        seen = _part("train", model, train, question)
        return *gathered(seen, None), refusal.reason


def _part(name: str, model: Any, rows: Triple, question: Question) -> Part:
    outputs = None if model is None else outputs_of(model, rows[0])
    if outputs is not None and outputs.classes is not None:
        question.require_suits(outputs.classes)
    with blaming(name):
        return Part(name, as_given(*rows, classify=question.classifies), outputs)
