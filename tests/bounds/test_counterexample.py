"""The poster's printed constants do not make the empirical class contain the theoretical one."""

import numpy as np

ROWS, CLUSTER, EVENT_PROBABILITY = 400, 1000, 0.01


def test_the_published_class_misses_and_the_proved_one_does_not():
    rng = np.random.default_rng(0)
    epsilon = np.sqrt(np.log(1 / EVENT_PROBABILITY) / (2 * ROWS))

    def rademacher(n_draws):
        """With fair-coin losses, a signed sum is a fair binomial minus the count of minus signs."""
        best = rng.binomial(ROWS, 0.5, (n_draws, 2 * CLUSTER)).max(axis=1)
        return (best - ROWS / 2).mean() / ROWS

    eta = 2 * rademacher(500) + epsilon
    other = np.repeat([0, eta + epsilon - 1e-3], CLUSTER)

    def malfare(own):
        return (np.maximum(own, 0) + other) / 2

    assert np.all(malfare(0.5 - eta) <= malfare(0.5 + epsilon).min())  # H* is everything
    published, proved = [], []
    for _ in range(200):
        risks = rng.binomial(ROWS, 0.5, 2 * CLUSTER) / ROWS
        eta_hat = 2 * rademacher(10) + 2 * epsilon
        published.append(np.all(malfare(risks - eta_hat) <= malfare(risks + 2 * epsilon).min()))
        threshold = min(malfare(risks + eta_hat + epsilon).min(), malfare(risks + 2 * epsilon)[0])
        proved.append(np.all(malfare(risks - 2 * eta_hat) <= threshold))
    assert np.mean(published) < 0.5  # it is claimed to be at least 1 - 4δ' = 0.96
    assert all(proved)
