"""Seeded tables whose rows are known to be independent, or known to be copies.

Each scenario takes a generator and returns a frame with the columns "y" and "group"; every other
column is a feature, and a frame without "y" has no outcomes.
"""

import functools

import numpy as np
import pandas as pd
from scipy.special import expit

from fairpool._inputs.copies import Draws, row_index
from fairpool._inputs.labels import encode_groups, merge_groups

from . import tables


def as_draws(frame):
    X, y = frame.drop(columns=["y", "group"], errors="ignore"), frame.get("y")
    outcomes = None if y is None else y.to_numpy()
    return Draws(X, row_index(X, y, frame.group), outcomes, encode_groups(frame.group)[0])


def as_split(train, test):
    train, test = as_draws(train), as_draws(test)
    groups = merge_groups(train.groups, test.groups)
    return train._replace(groups=groups[0]), test._replace(groups=groups[1])


def features(rng, n=3000, d=5, offset=0.0):
    """`offset` -3.4 gives 5% positives, and -1 gives 30%."""
    X = rng.normal(size=(n, d))
    y = rng.random(n) < expit(X.sum(axis=1) / np.sqrt(d) + offset)
    return pd.DataFrame(X).assign(y=y, group=rng.choice(3, n, p=[0.7, 0.25, 0.05]))


def scores(rng, n=3000, offset=0.0, spread=1.0):
    frame = features(rng, n, d=1)
    frame[0] = expit(spread * frame[0] + offset)
    return frame.assign(y=rng.random(n) < frame[0])


def decisions(rng, n=3000):
    frame = scores(rng, n)
    frame[0] = frame[0] > 0.5
    return frame


def zero_inflated(rng, d):
    frame = features(rng, d=d)
    frame.loc[rng.random(len(frame)) < 0.7, list(range(d))] = 0.0
    return frame


def areas(rng, n_areas, offset=0.0):
    """Every feature belongs to the area, which is the index."""
    area = rng.integers(n_areas, size=3000)
    frame = features(rng, n_areas).iloc[area]
    return frame.assign(y=rng.random(3000) < expit(frame[0] + offset))


def leaves(rng, n_leaves):
    frame = features(rng, d=1)
    frame[0] = rng.beta(0.3, 0.3, n_leaves)[rng.integers(n_leaves, size=len(frame))]
    return frame.assign(y=rng.random(len(frame)) < frame[0])


def one_group_rounded(rng):
    frame = scores(rng).drop(columns="y")
    frame.loc[frame.group == 0, 0] = frame[0].round(2)
    return frame


@functools.cache
def public(name):
    layout, frame = tables.LAYOUTS[name], pd.read_csv(tables.path_of(name))
    y = frame[layout.target]
    X = frame.drop(columns=[layout.target, layout.group, *layout.dropped])
    return X.assign(y=y if layout.target_range else y == y.max(), group=frame[layout.group])


def standardised(name):
    table = tables.load(name)
    X = (table.X - table.X.mean(axis=0)) / table.X.std(axis=0)
    return pd.DataFrame(X).assign(y=public(name).y, group=table.groups)


def few_columns(rng, name):
    frame = public(name)
    kept = rng.permutation(frame.columns[:-2])[: rng.integers(1, 5)]
    return frame[[*kept, "y", "group"]]


def linear_score(rng, name):
    """It looks continuous, and repeats wherever the features do."""
    table = tables.load(name, group_is_feature=True)
    score = (table.X * rng.normal(size=table.X.shape[1])).sum(axis=1)
    return pd.DataFrame({0: score, "y": public(name).y, "group": table.groups})


def unindexed(frame):
    return frame.reset_index(drop=True)


def split(rng, frame, share=0.25):
    held = rng.random(len(frame)) < share
    return frame[~held], frame[held]


def concat_of_halves(rng, frame):
    return pd.concat(map(unindexed, split(rng, frame, 0.5)))


def indexed_by(rng, frame, n_labels):
    return frame.set_axis(rng.integers(n_labels, size=len(frame)))


def bootstrap(rng, frame):
    return frame.sample(len(frame), replace=True, random_state=rng)


def with_copies(rng, frame, count):
    return pd.concat([frame, frame.sample(count, random_state=rng)])


def with_inflated_group(rng, frame):
    small = frame[:100].assign(group=9).sample(3000, replace=True, random_state=rng)
    return pd.concat([frame[100:], small])


def balanced(rng, frame):
    shortfall = (~frame.y).sum() - frame.y.sum()
    return pd.concat([frame, frame[frame.y].sample(shortfall, replace=True, random_state=rng)])


def leaking(rng, frame, count):
    train, test = split(rng, frame)
    return train, pd.concat([test, train.sample(count, random_state=rng)])


def subset(rng, frame, fresh_share=0.0):
    train, test = split(rng, frame)
    n_fresh = round(fresh_share * len(test))
    fresh, seen = test.sample(n_fresh, random_state=rng), len(test) - n_fresh
    return train, pd.concat([fresh, train.sample(seen, random_state=rng)])


def both_unindexed(parts):
    return tuple(map(unindexed, parts))
