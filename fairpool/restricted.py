"""Sets of coefficients whose malfare is at most a threshold, and suprema over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._arrays import Flags, Floats, Labels
from ._core import supremum
from ._core.minimum import minimise
from ._core.objective import Objective
from ._core.region import Region, region_floats
from ._core.risks import objective_values
from ._core.rows import repack
from ._inputs.labels import in_group_order
from ._inputs.limits import MAX_CLASS_FEATURES, require_at_most, require_memory
from ._inputs.numeric import as_vectors
from ._inputs.samples import as_samples
from ._inputs.settings import as_count, as_finite, as_positive, as_thread_count
from ._inputs.tables import require_numbers
from ._problem import Problem
from ._stored import Stored, unversioned, versioned
from .losses import as_loss
from .malfare import PowerMean, as_malfare
from .status import Status

if TYPE_CHECKING:
    from numpy.typing import NDArray

DEFAULT_RTOL = 1e-4
DEFAULT_MAX_PASSES = 1000


class Suprema(NamedTuple):
    """For each direction `c`: `lower = c·argmax <= supremum <= upper`, with `argmax` in the set."""

    upper: Floats
    lower: Floats
    argmax: Floats
    status: NDArray[np.intc]

    @property
    def converged(self) -> Flags:
        flags: Flags = self.status == Status.CONVERGED
        return flags


class RestrictedClass(Stored):
    """The set `{β : ‖β‖₁ <= radius and malfare(risks(β) + shifts) <= threshold}`.

    `X` is taken as it is, with no intercept added. `shifts` maps a group's label to a number
    that is added to its risk. An empty set is a `ValueError`.

    Attributes:
        radius, threshold: as given.
        groups, shifts: the labels, and the shift of each.
        centre: a point deep inside the set.
    """

    radius: float
    threshold: float
    groups: Labels
    shifts: Floats
    centre: Floats
    _problem: Problem
    _start: Floats
    _objective: Objective
    _region: Region

    def __init__(
        self,
        X: Any,
        y: Any,
        groups: Any,
        *,
        loss: str,
        malfare: PowerMean,
        radius: float,
        threshold: float,
        shifts: Mapping[Any, float] | None = None,
        n_threads: int | None = None,
    ) -> None:
        chosen, malfare = as_loss(loss), as_malfare(malfare)
        radius, threshold = as_positive(radius, "radius"), as_finite(threshold, "threshold")
        n_threads = as_thread_count(n_threads)
        if not (shifts is None or hasattr(shifts, "items")):
            raise TypeError(f"shifts must map a group's label to a number, not {shifts!r}.")
        amounts = {
            label: as_finite(amount, f"the entry of shifts for {label!r}")
            for label, amount in ({} if shifts is None else shifts).items()
        }
        samples = as_samples(X, y, groups, classify=chosen.classifies, n_threads=n_threads)
        require_numbers(samples.features, "A RestrictedClass", "Drop the column")
        what = "Features in a RestrictedClass"
        require_at_most(samples.n_features, MAX_CLASS_FEATURES, what, "Drop or merge some.")
        ordered = np.array(in_group_order(amounts, samples.groups, "shifts", default=0.0))
        problem = Problem.build(samples, chosen, malfare, radius, False, n_threads)
        self._set_up(problem, samples.groups, threshold, ordered, np.zeros(samples.n_features))

    @classmethod
    def _of(
        cls, problem: Problem, groups: Labels, threshold: float, shifts: Floats, start: Floats
    ) -> RestrictedClass:
        """A class on rows that are already packed."""
        self = cls.__new__(cls)
        self._set_up(problem, groups, threshold, shifts, start)
        return self

    def _set_up(
        self, problem: Problem, groups: Labels, threshold: float, shifts: Floats, start: Floats
    ) -> None:
        require_memory(
            region_floats(problem.rows),
            "A restricted class",
            "Take fewer rows, features or groups.",
            held_bytes=8 * problem.rows.n_rows * problem.rows.n_features,
        )
        objective, lift = problem.objective(shifts), 0.0
        if threshold == 0:
            # No group may exceed 0. Said as a lifted maximum, the same set has an interior.
            lift = max(-shifts.min(), 1e-100)
            objective = problem._replace(p=math.inf).objective(shifts + lift)
        minimum = minimise(objective, start, 0.0, problem.n_threads, threshold + lift)
        if not minimum.value <= threshold + lift:
            proved = minimum.lower_bound > threshold + lift
            raise ValueError(
                f"The class is empty{'' if proved else ', or too thin to tell'}: the least malfare "
                f"on the ball is about {problem.minimise(0.0, minimum.coef, shifts).value:.9g}, "
                f"and threshold={threshold:.9g}. Raise the threshold or the radius."
            )
        vars(self).update(
            {
                "radius": problem.radius,
                "threshold": threshold,
                "groups": groups,
                "shifts": shifts,
                "centre": minimum.coef,
                "_problem": problem,
                "_start": start,
                "_objective": problem.objective(shifts),
                "_region": Region(minimum, threshold + lift, problem.n_threads),
            }
        )
        self.__post_init__()

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A RestrictedClass cannot be changed. Make another with that {name}.")

    def __getstate__(self) -> dict[str, Any]:
        problem = self._problem
        X, targets, sizes, loss = problem.rows.unpacked()
        rows = {"X": X, "targets": targets, "groups": self.groups, "sizes": sizes}
        malfare = {"loss": loss, "p": problem.p, "weights": problem.weights, "shifts": self.shifts}
        limits = {"radius": self.radius, "threshold": self.threshold}
        search = {"start": self._start, "n_threads": problem.n_threads}
        return versioned(rows | malfare | limits | search)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Format 0 never comes here: it calls `_of`."""
        stored = SimpleNamespace(**unversioned(state, "RestrictedClass")[1])
        rows = repack(stored.X, stored.targets, stored.sizes, stored.loss)
        problem = Problem(rows, stored.p, stored.weights, stored.radius, stored.n_threads)
        self._set_up(problem, stored.groups, stored.threshold, stored.shifts, stored.start)

    def contains(self, coef: Any) -> Any:
        """Whether a vector is in the set; for an `(n, d)` array, an answer for each row."""
        vectors = as_vectors(coef, "coef", len(self.centre))
        inside = np.abs(vectors).sum(axis=1) <= self.radius
        if inside.any():
            values, _ = objective_values(self._objective, vectors[inside], self._problem.n_threads)
            inside[inside] = values <= self.threshold
        return inside if np.ndim(coef) == 2 else bool(inside[0])

    def sup(
        self,
        directions: Any,
        *,
        rtol: float = DEFAULT_RTOL,
        n_threads: int | None = None,
        max_passes: int = DEFAULT_MAX_PASSES,
    ) -> Suprema:
        """Bracket the largest `c·β` over the set, for each row `c` of `directions`.

        A solve converges when `upper - lower` is within `rtol` of the set's width along `c`.
        One that cannot, or that has evaluated the risks `max_passes` times, says so in `status`.
        The results do not depend on the number of threads or on the other directions.
        """
        return self._sup(
            as_vectors(directions, "directions", len(self.centre)),
            as_positive(rtol, "rtol"),
            as_count(max_passes, "max_passes", 0, 2**31 - 1),
            as_thread_count(n_threads) or self._problem.n_threads,
        )

    def _sup(
        self,
        directions: Floats,
        rtol: float,
        max_passes: int,
        n_threads: int | None,
        on_progress: Callable[[int], None] | None = None,
    ) -> Suprema:
        n, d = directions.shape
        require_memory(4 * n * d, f"Solving {n:,} directions", "Pass fewer at a time.")
        # Start from the answer for the whole ball, a vertex; it stands if the vertex is inside.
        axes = np.abs(directions).argmax(axis=1)
        entries = directions[np.arange(n), axes]
        argmax = np.zeros((n, d))
        argmax[np.arange(n), axes] = np.copysign(self.radius, entries)
        upper = self.radius * np.abs(entries)
        result = Suprema(upper, upper.copy(), argmax, np.full(n, Status.CONVERGED, dtype=np.intc))
        if n == 0:
            return result
        _, firsts, vertex = np.unique(
            2 * axes + np.signbit(entries), return_index=True, return_inverse=True
        )
        values, noise = objective_values(self._objective, argmax[firsts], n_threads)
        cut = ~(values + 2 * noise <= self.threshold)[vertex]
        if cut.any():
            result.upper[cut], result.lower[cut], argmax[cut], result.status[cut], _ = (
                supremum.maximise(
                    self._region, directions[cut], rtol, max_passes, n_threads, on_progress
                )
            )
        return result

    def __repr__(self) -> str:
        return (
            f"RestrictedClass(features={len(self.centre)}, groups={len(self.groups)}, "
            f"radius={self.radius:g}, threshold={self.threshold:.6g})"
        )
