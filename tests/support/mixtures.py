"""Exact posteriors of normal mixtures of a few points, by enumeration and quadrature."""

from functools import cache

import numpy as np
from scipy import special, stats

import ssp
from ssp.mixtures.chains import Sampler
from ssp.mixtures.sample import Sample
from support.partitions import set_partitions


class Laplace:
    """A base that is not normal, and far quicker to call than SciPy's."""

    def __init__(self, scale):
        self.scale, self.law = scale, stats.laplace(0, scale)
        self.cdf, self.icdf = self.law.cdf, self.law.ppf

    def __str__(self):
        return f"laplace(0, {self.scale})"

    def support(self):
        return -np.inf, np.inf

    def logpdf(self, x):
        return -np.abs(x) / self.scale - np.log(2 * self.scale)

    def sample(self, size, rng):
        return rng.laplace(0, self.scale, size)


def as_wishart(kernel):
    """Mean, weight, degrees of freedom and scale."""
    if isinstance(kernel, ssp.NormalInverseGamma):
        return (
            np.array([kernel.mean]),
            kernel.weight,
            2 * kernel.shape,
            2 * kernel.scale * np.eye(1),
        )
    return np.array(kernel.mean), kernel.weight, kernel.dof, np.array(kernel.scale)


def wishart_evidence(points, kernel):
    """The log marginal likelihood of one cluster, as a product of Student densities."""
    mean, weight, dof, scale = as_wishart(kernel)
    total = 0
    for x in points:
        df = dof - len(mean) + 1
        total += stats.multivariate_t(mean, scale * (weight + 1) / (weight * df), df).logpdf(x)
        scale = scale + weight / (weight + 1) * np.outer(x - mean, x - mean)
        mean, weight, dof = (weight * mean + x) / (weight + 1), weight + 1, dof + 1
    return total


def log_likelihoods(x, kernel, base):
    """The log marginal likelihood of each partition."""
    points = np.reshape(x, (len(x), -1))
    if isinstance(kernel, ssp.CommonVariance):
        variances = kernel.scale * np.exp(np.linspace(-4, 7, 56))
        log_weights = stats.invgamma.logpdf(variances, kernel.shape, scale=kernel.scale)
        log_weights += np.log(variances * 0.2)
        means = np.arange(-15, 15, 0.02) + 0.01
        densities = stats.norm.pdf(points[:, :, None], means, np.sqrt(variances)[:, None])
        masses = 0.02 * np.exp(base.logpdf(means))
        evidence = cache(lambda block: np.log(densities[list(block)].prod(axis=0) @ masses))
    else:
        log_weights = np.zeros(1)
        evidence = cache(lambda block: wishart_evidence(points[list(block)], kernel))

    def total(labels):
        blocks = (tuple(np.flatnonzero(np.equal(labels, j))) for j in set(labels))
        return special.logsumexp(log_weights + sum(map(evidence, blocks)))

    return {labels: total(labels) for labels in set_partitions(len(x))}


def log_joints(x, prior, kernel):
    likelihoods = log_likelihoods(x, kernel, prior.base)
    return {c: value + prior.log_eppf(np.bincount(c)) for c, value in likelihoods.items()}


def log_marginal(x, prior, kernel):
    return special.logsumexp(list(log_joints(x, prior, kernel).values()))


def exact_posterior(x, prior, kernel):
    logs = log_joints(x, prior, kernel)
    return dict(zip(logs, special.softmax(list(logs.values())), strict=True))


def exact_density(point, x, prior, kernel):
    return np.exp(log_marginal([*x, point], prior, kernel) - log_marginal(x, prior, kernel))


def canonical(labels):
    """Renumbered in order of first appearance."""
    names = {}
    return tuple(names.setdefault(label, len(names)) for label in labels)


def start_chain(x, prior, kernel, labels, generator):
    """The compiled chain at these labels, with the points in the order given."""
    sample = Sample.of(x)
    model = kernel.model(sample, prior)
    sampler = Sampler(model.units.standardize(sample.points), np.arange(sample.n), prior, model)
    return sampler.start(np.array(labels, np.int32), generator)


def groups(centres, n, rng):
    """Unit normal noise, without strays, about equally likely centres; and each point's centre."""
    centres, which = np.array(centres, float), rng.integers(len(centres), size=n)
    return centres[which] + rng.normal(size=(n, *centres.shape[1:])).clip(-3, 3), which
