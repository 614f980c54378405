"""scikit-learn estimators over `fairpool.fit`, and a scorer for the fair objective."""

from __future__ import annotations

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np

from ._arrays import Floats, Labels
from ._inputs.frames import require_aligned, rows_by_index
from ._inputs.labels import encode_groups, encode_known_classes
from ._inputs.numeric import as_numbers
from ._inputs.samples import as_samples, require_length
from ._inputs.settings import as_thread_count
from ._runtime import import_extra
from ._stored import Stored, unversioned, versioned
from ._warnings import FairpoolWarning
from .malfare import DEFAULT_WEIGHTS, PowerMean, as_malfare
from .metrics import METRICS, choose_from, finest_first
from .model import Model
from .predictors.outputs import Outputs
from .training.job import train_and_warn
from .training.trainer import DEFAULT_MALFARE, DEFAULT_TOL, Trainer

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["MalfareClassifier", "MalfareRegressor", "MalfareScorer"]

_LOSSES = finest_first(each for each in METRICS if each.is_loss)
_Self = TypeVar("_Self", bound="_MalfareEstimator")


@contextlib.contextmanager
def _also_in_sklearn_terms(check: Callable[[], object]) -> Iterator[None]:
    """Where fairpool refuses input and so would `check`, raise that error with both messages.

    Ours names the column and the remedy; tools around scikit-learn look for its own wording.
    """
    try:
        yield
    except (TypeError, ValueError) as ours:
        if not isinstance(ours, MemoryError):
            try:
                check()
            except (TypeError, ValueError) as theirs:
                kind = TypeError if isinstance(theirs, TypeError) else ValueError
                raise kind(f"{ours}\nIn scikit-learn's terms: {theirs}") from None
        raise


class _MalfareEstimator(BaseEstimator):  # type: ignore[misc]
    _loss: ClassVar[str]
    intercept_: Any
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sensitive_features": True}

    def __init__(
        self,
        p: float = 1.0,
        weights: str | Mapping[Any, float] = DEFAULT_WEIGHTS,
        radius: float | None = None,
        fit_intercept: bool = True,
        tol: float = DEFAULT_TOL,
        n_threads: int | None = None,
        ridge: float | None = None,
    ) -> None:
        self.p = p
        self.weights = weights
        self.radius = radius
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.n_threads = n_threads
        self.ridge = ridge

    def fit(self: _Self, X: Any, y: Any, sensitive_features: Any = None) -> _Self:
        """Fit, with `sensitive_features` as the groups; without them, all rows are one group."""
        malfare, n_threads = PowerMean(self.p, self.weights), as_thread_count(self.n_threads)
        trainer = Trainer.checked(
            self._loss, malfare, self.radius, self.fit_intercept, self.tol, self.ridge
        )
        with _also_in_sklearn_terms(lambda: self._check_as_sklearn(X, y)):
            shape = np.shape(y) if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
            groups = np.zeros(shape[:1], int) if sensitive_features is None else sensitive_features
            samples = as_samples(X, y, groups, classify=is_classifier(self), n_threads=n_threads)
        if len(shape) == 2:
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected. It was flattened.",
                DataConversionWarning,
                stacklevel=2,
            )
        if sensitive_features is None:
            warnings.warn(
                "fit was given no sensitive_features, so all rows count as one group and the "
                "model is an ordinary pooled one.",
                FairpoolWarning,
                stacklevel=2,
            )
        # A fold may lack a group that has a weight.
        trainer = trainer._replace(malfare=malfare.among(samples.groups))
        self.model_ = train_and_warn(trainer, samples, n_threads)
        self.coef_, self.intercept_ = self.model_.coef, self.model_.intercept
        self.n_features_in_ = samples.features.layout.width
        self.__dict__.pop("feature_names_in_", None)
        if (names := self.model_.feature_names) and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def _check_as_sklearn(self, X: Any, y: Any) -> None:
        validate_data(clone(self), X, y, accept_sparse=True)
        if is_classifier(self) and type_of_target(y, "y", raise_unknown=True) != "binary":
            kind = type_of_target(y)
            raise ValueError(f"Only binary classification is supported, and y is {kind}.")

    def _apply(self, method: Callable[[Model, Any], Labels], X: Any) -> Labels:
        check_is_fitted(self)
        with _also_in_sklearn_terms(
            lambda: validate_data(self, X, reset=False, accept_sparse=True)
        ):
            return method(self.model_, X)

    def predict(self, X: Any) -> Labels:
        return self._apply(Model.predict, X)

    def __getstate__(self) -> dict[str, Any]:
        return versioned(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        values = unversioned(state, type(self).__name__)[1]
        super().__setstate__({"ridge": None} | values)  # format 0 has no ridge

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MalfareClassifier(ClassifierMixin, _MalfareEstimator):  # type: ignore[misc]
    """Binary logistic regression that minimises the power mean of the groups' log losses.

    `p` and `weights` are those of `fairpool.PowerMean`, and the rest those of `fairpool.fit`.
    After `fit`, `model_` is the `fairpool.Model`, and `fairpool.certify` takes the estimator.
    """

    _loss = "logistic"

    def fit(self, X: Any, y: Any, sensitive_features: Any = None) -> MalfareClassifier:
        """Fit, with `sensitive_features` as the groups; without them, all rows are one group."""
        super().fit(X, y, sensitive_features)
        self.classes_ = self.model_.classes
        # The shapes of LogisticRegression.
        self.coef_, self.intercept_ = self.coef_[np.newaxis], np.array([self.model_.intercept])
        return self

    def decision_function(self, X: Any) -> Floats:
        return self._apply(Model.decision_function, X)

    def predict_proba(self, X: Any) -> Floats:
        return self._apply(Model.predict_proba, X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class MalfareRegressor(RegressorMixin, _MalfareEstimator):  # type: ignore[misc]
    """Linear regression that minimises the power mean of the groups' squared errors.

    The parameters and attributes are those of `MalfareClassifier`.
    """

    _loss = "squared"


@dataclasses.dataclass(frozen=True, eq=False)
class MalfareScorer(Stored):
    """Minus the malfare of the groups' losses, as `scoring` for any binary or regression model.

    Args:
        malfare: how the groups' losses combine.
        metric: "log_loss" (the default), "brier" or "error"; for regression, "squared_error"
            (the default) or "absolute_error".
        sensitive_features: without metadata routing, scikit-learn hands a scorer no groups. Give
            those of all rows here, as a pandas object, and they are looked up by the index of X.
    """

    malfare: PowerMean = DEFAULT_MALFARE
    metric: str | None = None
    sensitive_features: Any = dataclasses.field(default=None, repr=False)

    def __post_init__(self) -> None:
        as_malfare(self.malfare)
        if self.metric is not None:
            choose_from(_LOSSES, self.metric, "metric")

    def __call__(self, estimator: Any, X: Any, y: Any, sensitive_features: Any = None) -> float:
        if sensitive_features is None:
            if self.sensitive_features is None:
                raise ValueError(
                    "MalfareScorer received no sensitive_features. Turn on metadata routing with "
                    "sklearn.set_config(enable_metadata_routing=True), or use pandas and "
                    "MalfareScorer(sensitive_features=...)."
                )
            sensitive_features = rows_by_index(self.sensitive_features, X, y)
        losses = self._row_losses(estimator, X, y)
        (labels, codes), _ = encode_groups(sensitive_features)
        require_length("sensitive_features", len(codes), len(losses))
        require_aligned(X=X, y=y, sensitive_features=sensitive_features)
        sizes = np.bincount(codes)
        return -self.malfare.among(labels).of(np.bincount(codes, losses) / sizes, labels, sizes)

    def _row_losses(self, estimator: Any, X: Any, y: Any) -> Floats:
        offered = [each for each in _LOSSES if each.classifies == is_classifier(estimator)]
        name = offered[0].name if self.metric is None else self.metric
        metric = choose_from(offered, name, "For this estimator, metric")
        outputs = Outputs(estimator, X)
        if not metric.classifies:
            return metric.of_scores(np.ravel(outputs.predicted), as_numbers(y, "y"))
        if metric.reads == "decisions":
            scores = encode_known_classes(outputs.predicted, estimator.classes_)
        else:
            scores = np.diff(np.log(np.maximum(outputs.probabilities, 1e-300)))[:, 0]
        return metric.of_scores(scores, encode_known_classes(y, estimator.classes_))

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sensitive_features", alias=True)
        return request
