""" "Pool or not", as a part of an audit's page.

It shows only the estimates. Proved limits for the separate models would spend a `delta` of
their own, and the page promises that all of its proofs hold at once.
"""

from __future__ import annotations

from ..auditing.writeup.findings import named_groups
from ..pooling.contest import Contest
from ..pooling.estimates import DEFAULT_FOLDS, Estimates
from ..report.cells import Column, label_text
from ..report.page import Finding, Grid, Page, Topic
from ..report.scale import Scale

_HEADING = "To pool or not"
_VERDICTS = {
    "pool": "The shared model is better for {}.",
    "separate": "A separate model would be better for {}.",
    "undecided": "Neither kind of model is clearly better for {}.",
}


def with_pooling(page: Page, contest: Contest, found: Estimates) -> Page:
    sentences = [
        sentence.format(named_groups(contest.samples.groups[found.verdict == verdict]))
        for verdict, sentence in _VERDICTS.items()
        if verdict in found.verdict
    ]
    question = (
        "The audited model is shared by all groups. Would a group be better served by a model "
        f"trained on its own rows alone? The two are compared on their {contest.quantity}, where "
        f"lower is better, by {DEFAULT_FOLDS}-fold cross-validation on the training rows."
    )
    topic = Topic(_HEADING, question, [Finding("estimate", each) for each in sentences])
    return page._replace(topics=[*page.topics, topic], grids=[*page.grids, _grid(contest, found)])


def _grid(contest: Contest, found: Estimates) -> Grid:
    numbers = {
        "shared model": found.pooled_risk,
        "separate model": found.separate_risk,
        "standard error of the difference": found.difference_error,
    }
    columns = [
        Column("group", list(map(label_text, contest.samples.groups.tolist())), is_text=True),
        Column("rows used", [f"{size:,}" for size in contest.samples.sizes.tolist()]),
        *(
            Column(heading, list(map(Scale.suiting(values).text, values)), section="estimated")
            for heading, values in numbers.items()
        ),
        Column("verdict", found.verdict.tolist(), True, "estimated"),
    ]
    return Grid(_HEADING, f"Each group’s {contest.quantity}. Lower is better.", columns)
