"""Each move of each model leaves the posterior as it is."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import ssp
from support.families import every_gibbs_case
from support.mixtures import Laplace, as_wishart, canonical, exact_posterior, groups, start_chain
from support.statistics import ALARM, fit_p_value, mean_p_value

LINE = [-1.2, -0.8, 0.9, 2.5, 0.3]
SPACE = np.column_stack([LINE, [0.4, -0.3, 1.1, 2.0, 0.2], [1.0, 0.7, -0.2, 0.5, 0.9]])
SCALE = [[2, 0.8, 0], [0.8, 1.5, -0.3], [0, -0.3, 1]]
MODELS = {
    "own variances": (LINE, ssp.NormalInverseGamma(0.3, 0.5, 2, 1), None),
    "covariances": (SPACE, ssp.NormalInverseWishart([0.3, 0, 0.5], 0.5, 4.5, SCALE), None),
    "normal base": (LINE, ssp.CommonVariance(2, 0.8), stats.norm(0.5, 1.5)),
    "any base": (LINE, ssp.CommonVariance(2, 0.8), Laplace(1.2)),
}
MOVES = {"sweep": (True, 0), "split-merge": (False, 2), "both": (True, 1)}
every_model = pytest.mark.parametrize(("x", "kernel", "base"), MODELS.values(), ids=MODELS)


def sampled_partitions(x, prior, kernel, move, draws=2000):
    chain = start_chain(x, prior, kernel, [0] * len(x), np.random.default_rng(1))
    chain.sweeping, chain.attempts = MOVES[move]
    chain.advance(50)
    keep = np.arange(draws * 8) % 8 == 0
    return list(map(canonical, chain.record(keep.view(np.uint8))[-1].tolist()))


@every_model
@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("parameters", [(0.4, 0.5), (-1.5, 4.5)], ids=["infinite", "finite"])
def test_each_move_agrees_with_enumeration(x, kernel, base, move, parameters):
    prior = ssp.PitmanYor(*parameters, base=base)
    draws = sampled_partitions(x, prior, kernel, move)
    assert fit_p_value(draws, exact_posterior(x, prior, kernel)) > ALARM


@every_model
def test_enumeration_notices_a_wrong_kernel(x, kernel, base):
    prior = ssp.PitmanYor(0.4, 0.5, base=base)
    draws = sampled_partitions(x, prior, kernel, "both")
    wrong = replace(kernel, scale=np.multiply(kernel.scale, 1.6).tolist())
    assert fit_p_value(draws, exact_posterior(x, prior, wrong)) < ALARM


@every_gibbs_case
@pytest.mark.parametrize("model", ["own variances", "covariances", "normal base"])
def test_every_family_agrees_with_enumeration(case, model):
    x, kernel, base = MODELS[model]
    prior = replace(case.prior, base=base)
    draws = sampled_partitions(x, prior, kernel, "both", 1500)
    assert fit_p_value(draws, exact_posterior(x, prior, kernel)) > ALARM


def test_a_base_that_ends_short_of_the_data():
    x, kernel = [1.5, 2.5, -0.2, 3.0], ssp.CommonVariance(3, 0.5)
    prior = ssp.DirichletProcess(1, base=stats.Uniform(a=-1, b=1))
    draws = sampled_partitions(x, prior, kernel, "sweep", 1000)
    assert fit_p_value(draws, exact_posterior(x, prior, kernel)) > ALARM


def draw_jointly(prior, kernel, n, rng):
    labels = prior.sample_labels(n, rng=rng)
    k = labels.max() + 1
    if isinstance(kernel, ssp.CommonVariance):
        means = prior._require_base().sample(k, rng)
        return labels, rng.normal(means[labels], np.sqrt(kernel.scale / rng.gamma(kernel.shape)))
    mean, weight, dof, scale = as_wishart(kernel)
    noise = rng.normal(size=(k, round(dof), len(mean))) @ np.linalg.inv(np.linalg.cholesky(scale))
    roots = np.linalg.cholesky(np.linalg.inv(noise.mT @ noise))
    offsets = rng.normal(size=(k, len(mean), 1))[labels] / np.sqrt(weight)
    return labels, mean + (roots[labels] @ (offsets + rng.normal(size=offsets.shape)))[..., 0]


def features(labels, x):
    sizes, x = np.bincount(labels), np.reshape(x, (len(x), -1))[:, -1]
    residuals = x - (np.bincount(labels, x) / sizes)[labels]
    return len(sizes), sizes.max(), sizes @ np.log(sizes), np.log(residuals @ residuals)


def joint_p_value(prior, kernel, fitted_prior, move, runs=300):
    """Geweke's test: steps from a joint draw of labels and data give another joint draw."""
    rng, changes = np.random.default_rng(2), []
    for _ in range(runs):
        labels, x = draw_jointly(prior, kernel, 70, rng)
        chain = start_chain(x, fitted_prior, kernel, labels, rng)
        chain.sweeping, chain.attempts = False, 0
        chain.advance(20)  # the parameters settle, given the true labels
        chain.sweeping, chain.attempts = MOVES[move]
        chain.advance(30)
        after = chain.record(np.ones(1, np.uint8))[-1][0]
        changes.append(np.subtract(features(after, x), features(labels, x)))
    return min(mean_p_value(change, 0) for change in np.transpose(changes))


@every_model
@pytest.mark.parametrize("move", ["sweep", "split-merge"])
def test_joint_distribution(x, kernel, base, move):
    kernel = replace(kernel, dof=5) if hasattr(kernel, "dof") else kernel
    prior = ssp.PitmanYor(0.2, 1, base=base)
    assert joint_p_value(prior, kernel, prior, move) > ALARM


@pytest.mark.parametrize("move", ["sweep", "split-merge"])
def test_joint_distribution_notices_a_wrong_prior(move):
    kernel = MODELS["own variances"][1]
    assert joint_p_value(ssp.PitmanYor(0.2, 1), kernel, ssp.PitmanYor(0.2, 1.6), move) < ALARM


@pytest.mark.parametrize("start", [1, 200])
@pytest.mark.parametrize("model", MODELS)
def test_separated_groups_are_found_from_any_start(model, start):
    rng = np.random.default_rng(3)
    centres = np.multiply.outer([-30, -10, 10, 30], [1, -1, 1] if model == "covariances" else 1)
    x, truth = groups(centres, 2000, rng)
    kernel, base = {
        "own variances": (ssp.NormalInverseGamma(0, 0.01, 2, 1), None),
        "covariances": (ssp.NormalInverseWishart((0, 0, 0), 0.01, 6, 2 * np.eye(3)), None),
        "normal base": (ssp.CommonVariance(2, 1), stats.norm(0, 30)),
        "any base": (ssp.CommonVariance(2, 1), Laplace(30)),
    }[model]
    chain = start_chain(x, ssp.DirichletProcess(1, base=base), kernel, np.arange(2000) % start, rng)
    chain.advance(500)
    found = chain.record(np.ones(1, np.uint8))[-1][0]
    assert len(set(zip(found, truth, strict=True))) == found.max() + 1 < 20
