"""What a write-up is made from."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

from ..._arrays import Indices, Labels
from ...bounds.certificate import Certificate
from ..contrast import Contrast
from ..provenance import Provenance


class Audited(NamedTuple):
    """The fields of an `Audit`, with its contrasts worked out."""

    certificates: tuple[Certificate, ...]
    groups: Labels
    sizes: Indices
    reference: Any
    positive: Any
    threshold: float | None
    desired: Any
    delta: float
    method: str
    proved: bool
    training_unused: str | None
    group_names: tuple[Hashable, ...] | None
    provenance: Provenance
    gaps: list[Contrast]  # one for each certificate
    rule: Contrast | None  # the four-fifths rule, if it can be tested
