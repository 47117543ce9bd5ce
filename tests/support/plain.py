"""The urn and the mixture sweep in plain Python: the readable twins of the compiled loops."""

import math

import numpy as np
from scipy import stats


def births(prior, n, rng):
    """For each draw, whether it is a new species. This is all that depends on the family."""
    born = []
    for draws in range(n):
        born.append(rng.random() < prior.prob_new(draws, sum(born)))
    return born


class GuideTable:
    """Draws from weights in O(1) expected time (Chen and Asau, 1974).

    The total weight is cut into equal cells, and each notes the species at which it begins.
    """

    def __init__(self, weights):
        self.totals = np.cumsum(weights)
        self.width = self.totals[-1] / len(weights)
        self.guide = self.totals.searchsorted(self.width * np.arange(len(weights)), "right")

    def draw(self, live, rng):
        """One of the first `live` species."""
        x = rng.random() * self.totals[live - 1]
        species = self.guide[int(x / self.width)]
        while self.totals[species] <= x:
            species += 1
        return int(species)


def urn_labels(prior, n, rng):
    """As ssp_core/priors/urn.pyx: first the births, then the weights, then the repeats."""
    s = prior.discount
    born = births(prior, n, rng)
    weights = [1.0]
    for earlier_draws in np.flatnonzero(born)[1:]:
        share = rng.beta(1 - s, earlier_draws - s * len(weights))
        weights.append(sum(weights) * share / (1 - share))
    table = GuideTable(weights)
    labels = []
    live = 0
    for is_new in born:
        labels.append(live if is_new else table.draw(live, rng))
        live += is_new
    return tuple(labels)


class NormalMeans:
    """A kernel: points are N(mean, 1), and means are N(0, `variance`)."""

    def __init__(self, variance):
        self.variance = variance

    def density(self, x, mean, variance=1):
        return math.exp(-((x - mean) ** 2) / (2 * variance)) / math.sqrt(2 * math.pi * variance)

    def marginal(self, x):
        return self.density(x, 0, 1 + self.variance)

    def draw(self, points, rng):
        precision = len(points) + 1 / self.variance
        return rng.normal(sum(points) / precision, precision**-0.5)

    def log_evidence(self, points):
        return stats.multivariate_normal(cov=np.eye(len(points)) + self.variance).logpdf(points)


def sweep(x, labels, prior, kernel, rng):
    """As ssp_core/mixture/chain.pyx: draw every cluster's parameters, then each point's cluster."""
    n = len(x)
    s = prior.discount

    def draw_cluster(points):
        return rng.gamma(len(points) - s), kernel.draw(points, rng)

    labels = list(labels)
    clusters = {j: draw_cluster([x[i] for i in range(n) if labels[i] == j]) for j in set(labels)}
    for i in range(n):
        # Remove the point. A singleton takes its cluster with it.
        if labels.count(labels[i]) == 1:
            del clusters[labels[i]]
        # Prior mass times likelihood. A new cluster's mass is V(n, k + 1) / V(n, k).
        old, new = prior.next_weights(n - 1, len(clusters))
        scores = [weight * kernel.density(x[i], mean) for weight, mean in clusters.values()]
        totals = np.cumsum([*scores, new / old * kernel.marginal(x[i])])
        # Draw, and add.
        choices = [*clusters, max(clusters) + 1]
        labels[i] = choices[totals.searchsorted(rng.random() * totals[-1])]
        if labels[i] not in clusters:
            clusters[labels[i]] = draw_cluster([x[i]])
    return labels
