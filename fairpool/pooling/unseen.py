"""Rare rows, such as those with a code for "missing", that a small group may lack by chance.

Its own model fails badly on them, and no cross-validation within the group can see that.
"""

from __future__ import annotations

import numpy as np

from .._score import LinearScore
from .contest import Contest

SAMPLED_ROWS = 8192
# A group that should have had more such rows than this, and has none, is unlike the others. By
# chance it would lack so many under once in a hundred times.
MOST_MISSED_ROWS = 5


def loss_on_unseen_rows(
    contest: Contest, group: int, pooled: LinearScore, own: LinearScore
) -> float:
    """What `own` would add to the group's risk, if it had such rows as often as the table does.

    Those are the rows whose score lies beyond the group's own by more than their whole range.
    """
    samples = contest.samples
    seen = own.of_table(samples.features, samples.rows_of(group))
    rows = np.ascontiguousarray(samples.order[:: 1 + len(samples.order) // SAMPLED_ROWS])
    scores, span = own.of_table(samples.features, rows), np.ptp(seen)
    is_far = (scores < seen.min() - span) | (scores > seen.max() + span)
    if not 0 < is_far.mean() * len(seen) <= MOST_MISSED_ROWS:
        return 0.0
    _, highest = contest.metric.limits(contest.target_range)
    of_pooled, of_own = np.minimum(contest.losses(rows[is_far], pooled, own), highest)
    return max(float(np.sum(of_own - of_pooled)) / len(rows), 0.0)
