"""What a fit reports, against exact and published values."""

import pickle
import tracemalloc
import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

import ssp
from ssp.mixtures.kernels.normal import Defaults
from ssp.mixtures.sample import Sample
from ssp.numerics import convergence
from ssp_core.mixture.kernels.normal import NormalKernel, line_normals
from support.families import every_gibbs_case
from support.mixtures import (
    Laplace,
    canonical,
    exact_density,
    exact_posterior,
    groups,
    log_marginal,
)
from support.shared import shared_file

Y = np.array([-1.2, -0.8, 0.9, 2.5])
KERNEL = ssp.NormalInverseGamma(0, 0.5, 2, 1)
DP, PY = ssp.DirichletProcess(1), ssp.PitmanYor(0.5, 1)
QUICK = {"draws": 200, "burn": 100, "chains": 2, "rng": 0}


@pytest.mark.parametrize(
    ("family", "parameters", "law", "densities", "together", "evidence"),
    [
        ("DirichletProcess", [1], [0.074675, 0.417182, 0.409881, 0.098262],
         [0.272326, 0.045326], 0.560635, -8.484337),
        ("PitmanYor", [0.5, 1], [0.014864, 0.124079, 0.391628, 0.469428],
         [0.287972, 0.038978], 0.268618, -8.033316),
        ("NormalizedGeneralizedGamma", [0.5, 1], [0.021297, 0.164530, 0.422874, 0.391299],
         [0.285475, 0.039993], 0.317164, -8.117770),
    ],
)  # fmt: skip
def test_four_points(family, parameters, law, densities, together, evidence):
    prior = getattr(ssp, family)(*parameters)
    assert log_marginal(Y, prior, KERNEL) == pytest.approx(evidence, abs=1e-6)  # checks the oracle
    mix = ssp.fit_mixture(Y, prior, KERNEL, draws=15_000, rng=0)
    assert mix.num_clusters.shape == (4, 15_000)
    assert_allclose(mix.num_clusters_law.pmf([1, 2, 3, 4]), law, atol=0.01)
    assert_allclose(mix.density([0, 3]), densities, rtol=0.02)
    assert mix.coclustering()[0, 1] == pytest.approx(together, abs=0.01)


def test_the_density_holds_the_new_cluster_and_integrates_to_one():
    mix = ssp.fit_mixture(Y, PY, KERNEL, draws=10_000, rng=0)
    inner, whole = np.linspace(-1.2, 2.5, 65), np.sinh(np.linspace(-7, 7, 257))
    assert integrate.simpson(mix.density(inner), x=inner) == pytest.approx(0.759423, abs=0.003)
    assert integrate.simpson(mix.density(whole), x=whole) == pytest.approx(1, abs=1e-4)
    assert mix.density(10) == pytest.approx(1.51202e-4, rel=0.04)
    assert mix.density([-np.inf, np.inf]).tolist() == [0, 0]
    assert -3000 < mix.log_density(1e300) < mix.log_density(1e10) < -100


@pytest.mark.parametrize(
    ("x", "points", "kernel", "base"),
    [
        (Y, [0, 4], ssp.CommonVariance(2, 1), stats.norm(1, 2)),
        (Y, [0, 4], ssp.CommonVariance(2, 1), stats.Normal(mu=1, sigma=2)),
        (Y, [0, 4], ssp.CommonVariance(2, 1), Laplace(2)),
        (
            np.column_stack([Y, [3, 1, 4, 6]]),
            [[0, 3], [2, 2]],
            ssp.NormalInverseWishart([0, 3], 0.5, 4, [[2, 1], [1, 3]]),
            None,
        ),
    ],
)
def test_each_model_has_the_exact_density(x, points, kernel, base):
    prior = ssp.PitmanYor(0.5, 1, base=base)
    mix = ssp.fit_mixture(x, prior, kernel, draws=5000, rng=0, workers=1)
    exact = [exact_density(point, x, prior, kernel) for point in points]
    assert_allclose(mix.density(points), exact, rtol=0.03)


def test_ties():
    mix = ssp.fit_mixture([2, 2, 2, 2], DP, KERNEL, draws=15_000, rng=0)
    law = [0.722980, 0.243084, 0.032326, 0.001609]
    assert_allclose(mix.num_clusters_law.pmf([1, 2, 3, 4]), law, atol=0.01)
    assert mix.density(2) == pytest.approx(0.383016, rel=0.02)


def test_no_cap_on_the_number_of_clusters():
    # All clusters are alike under this kernel, so the posterior is the prior.
    kernel = ssp.NormalInverseGamma(0, 1e8, 1e8, 1e8)
    x = np.random.default_rng(0).normal(size=100)
    counts = ssp.fit_mixture(x, ssp.PitmanYor(0.75, 1), kernel, 5000, 200, 1, rng=0).num_clusters
    assert counts.mean() == pytest.approx(44.8443, abs=4)
    assert (counts > 20).mean() == pytest.approx(0.943916, abs=0.05)


def test_a_given_kernel_in_other_units():
    kernel = ssp.NormalInverseGamma(20_000, 0.5, 2, 1e6)
    plain = ssp.fit_mixture(Y, DP, KERNEL, **QUICK)
    moved = ssp.fit_mixture(1000 * Y + 20_000, DP, kernel, **QUICK)
    assert_array_equal(moved.num_clusters, plain.num_clusters)
    assert_allclose(moved.density([20_000, 23_000]), plain.density([0, 3]) / 1000)


@given(st.integers(1, 3), st.integers(-40, 40), st.floats(-1e4, 1e4), st.integers(0, 99))
def test_defaults_do_not_depend_on_units(d, power, offset, seed):
    x = groups([[0] * d, [5] * d], 30, np.random.default_rng(seed))[0]
    units = 10.0 ** (power * np.linspace(1, -1, d))
    plain, moved = (
        ssp.fit_mixture(values, DP, draws=30, burn=0, chains=1, rng=seed)
        for values in (x, (x + offset) * units)
    )
    assert_array_equal(moved.num_clusters, plain.num_clusters)
    densities = moved.density((x[:3] + offset) * units) * units.prod()
    assert_allclose(densities, plain.density(x[:3]), rtol=1e-6)


@pytest.mark.parametrize("base", [None, stats.norm(0, 5), Laplace(5)])
def test_results_do_not_depend_on_workers_and_survive_a_pickle(base):
    x = groups([-3, 3], 300, np.random.default_rng(0))[0]
    prior, kernel = ssp.PitmanYor(0.3, 1, base=base), base and ssp.CommonVariance()
    one, three = (ssp.fit_mixture(x, prior, kernel, 50, 20, rng=1, workers=w) for w in (1, 3))
    three.band(0)
    three = pickle.loads(pickle.dumps(three))
    assert_array_equal(one.num_clusters, three.num_clusters)
    assert_array_equal(one.labels, three.labels)
    assert one.band(0) == three.band(0)
    assert one.summary() == three.summary()
    assert len({tuple(chain) for chain in one.num_clusters}) == 4


@every_gibbs_case
def test_the_band_holds_the_uncertainty_of_the_weights(case):
    # The clusters are known and all but exact, and new ones fall far away. So the height of a
    # peak is a constant times its weight, whose moments follow from the prediction rule.
    prior = replace(case.prior, base=stats.norm(0, 1e6))
    x = np.repeat([0.0, 1e5], [300, 100])
    mix = ssp.fit_mixture(x, prior, ssp.CommonVariance(1e8, 1e8), **QUICK)
    mean = prior.predictive([300, 100])[0]
    sd = np.sqrt(mean * prior.predictive([301, 100])[0] - mean**2)
    lower, upper = np.divide(mix.band(0, 0.6827), stats.norm.pdf(0))
    assert (upper - lower) / 2 == pytest.approx(sd, rel=0.1)
    assert (upper + lower) / 2 == pytest.approx(mean, abs=0.005)


def test_the_band_holds_the_unseen_clusters():
    # Far from the data the density is all from unseen clusters. Here they are a Dirichlet
    # process of concentration 2, with Beta(2, 2) mass in all, and kernels of unit variance.
    prior = ssp.DirichletProcess(2, base=stats.norm(0, 3))
    mix = ssp.fit_mixture([12, 12.1], prior, ssp.CommonVariance(1e8, 1e8), **QUICK)
    rng = np.random.default_rng(0)
    sticks = rng.beta(1, 2, (20_000, 30))
    weights = sticks / (1 - sticks) * np.cumprod(1 - sticks, axis=1)
    heights = (weights * stats.norm.pdf(rng.normal(0, 3, sticks.shape))).sum(axis=1)
    expected = np.quantile(heights * rng.beta(2, 2, len(heights)), [0.25, 0.75])
    assert_allclose(mix.band(0, 0.5), expected, rtol=0.12)


def variation_of_information(a, b):
    def entropy(labels):
        return special.entr(np.bincount(labels) / len(labels)).sum()

    return 2 * entropy(np.multiply(a, len(a)) + b) - entropy(a) - entropy(b)


@pytest.mark.parametrize("seed", range(3))
def test_labels_and_coclustering_against_enumeration(seed):
    x = np.random.default_rng(seed).normal(0, 2.5, 5)
    law = exact_posterior(x, DP, KERNEL)
    mix = ssp.fit_mixture(x, DP, KERNEL, draws=5000, rng=0)
    risks = {a: sum(p * variation_of_information(a, b) for b, p in law.items()) for a in law}
    assert risks[tuple(mix.labels)] < min(risks.values()) + 0.01
    together = mix.coclustering()
    assert_array_equal(together, together.T)
    assert_array_equal(mix.coclustering([4, 1]), together[np.ix_([4, 1], [4, 1])])
    for i, j in combinations(range(5), 2):
        exact = sum(p for labels, p in law.items() if labels[i] == labels[j])
        assert together[i, j] == pytest.approx(exact, abs=0.025)


@pytest.mark.parametrize("centres", [[0, 15, 30, 45], [[0, 0], [12, 0], [0, 12], [12, 12]]])
def test_labels_and_predictions_recover_sorted_groups(centres):
    x, truth = groups(centres, 900, np.random.default_rng(0))
    order = np.argsort(truth[:800])
    mix = ssp.fit_mixture(x[order], DP, **QUICK)
    assert_array_equal(mix.labels, truth[order])
    assert_array_equal(mix.predict(x[800:]), truth[800:])
    assert_array_equal(mix.to_frame()["size"], np.bincount(truth[:800]))


def test_defaults_resolve_many_narrow_groups():
    x, truth = groups(np.arange(20) * 20, 1500, np.random.default_rng(0))
    mix = ssp.fit_mixture(x, DP, **QUICK)
    assert tuple(mix.labels) == canonical(truth)
    assert mix.log_density(x).mean() == pytest.approx(-stats.norm.entropy() - np.log(20), abs=0.15)


def test_chains_agree_in_many_dimensions():
    rng = np.random.default_rng(0)
    x, truth = groups(rng.normal(0, 3, (4, 12)), 600, rng)
    mix = ssp.fit_mixture(x, DP, draws=20, burn=150, chains=2, rng=0)
    assert tuple(mix.labels) == canonical(truth)
    assert mix.num_clusters.max() <= 6


@pytest.mark.parametrize(("centres", "expected"), [([0], 1), ([[0, 0], [40, 0]], 2 / 401**0.5)])
def test_defaults_follow_the_ratio_of_entropy_powers(centres, expected):
    x = groups(centres, 2000, np.random.default_rng(0))[0]
    assert Defaults(Sample.of(x)).entropy_power == pytest.approx(expected, rel=0.2)


def test_more_clusters_than_a_byte_can_label():
    x = np.repeat(np.arange(300.0), 2)
    prior = ssp.DirichletProcess(100, base=stats.norm(150, 100))
    mix = ssp.fit_mixture(x, prior, ssp.CommonVariance(1e6, 1e-4), 10, 10, 1, rng=0)
    assert_array_equal(mix.labels, x)
    assert_array_equal(mix.coclustering() > 0.5, np.equal.outer(x, x))
    assert "288 smaller ones" in mix.summary()


@pytest.mark.parametrize("far", [1e4, 1e12, 1e60])
@pytest.mark.parametrize("centres", [[0, 12], [[0, 0], [12, 5]]])
def test_a_far_outlier_spoils_nothing(centres, far):
    x, truth = groups(centres, 200, np.random.default_rng(0))
    clean = ssp.fit_mixture(x, DP, **QUICK)
    mix = ssp.fit_mixture([*x, far * np.ones_like(x[0])], DP, **QUICK)
    assert tuple(mix.labels) == canonical([*truth, 2])
    assert_allclose(mix.density(centres), clean.density(centres), rtol=0.05)
    assert np.isfinite(mix.band(centres)).all()
    assert "nan" not in mix.summary()


def test_memory_does_not_grow_as_draws_times_points():
    x = groups([0, 9], 20_000, np.random.default_rng(0))[0]
    peaks = []
    for draws in (250, 1000):
        tracemalloc.start()
        ssp.fit_mixture(x, DP, draws=draws, burn=0, chains=1, rng=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.1 * 750 * len(x)


def test_points_come_in_any_shape_and_by_name():
    frame = pd.DataFrame(groups([[0, 9]], 50, np.random.default_rng(0))[0], columns=["a", "b"])
    plane, line = (ssp.fit_mixture(x, DP, **QUICK) for x in (frame, frame["a"]))
    assert_array_equal(plane.density(frame[["b", "a"]]), plane.density(frame.to_numpy()))
    assert isinstance(plane.density([0, 9]), float)
    assert plane.density(np.zeros((3, 4, 2))).shape == line.band(np.zeros((3, 4)))[0].shape
    assert line.predict([]).shape == line.density([]).shape == (0,)
    column = ssp.fit_mixture(frame[["a"]], DP, **QUICK)
    assert_allclose(column.density([[0], [1]]), line.density([0, 1]))
    assert_allclose(column.density([0, 1]), line.density([0, 1]))


def test_sums_of_normals_against_scipy():
    rng = np.random.default_rng(0)
    means, variances, z = rng.normal(0, 5, 300), rng.gamma(1, 1, 300), np.linspace(-200, 200, 77)
    logs = stats.norm.logpdf(z, means[:, None], np.sqrt(variances)[:, None])
    normals, bounds = line_normals(means, variances), np.array([0, 1, 1, 300])
    expected = [logs[0], np.full(77, -np.inf), special.logsumexp(logs[1:], axis=0)]
    assert_allclose(NormalKernel(1).log_mixtures(z[:, None], normals, bounds), expected, rtol=1e-11)


@pytest.fixture
def arviz():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # its notice of a coming release
        return pytest.importorskip("arviz")


def test_diagnostics_agree_with_arviz(arviz):
    prior = ssp.DirichletProcess(1, base=stats.norm(0, 5))
    x = groups([-3, 3], 100, np.random.default_rng(0))[0]
    mix = ssp.fit_mixture(x, prior, ssp.CommonVariance(), draws=1000, rng=0)
    exported = mix.to_arviz()
    assert_array_equal(exported.posterior["num_clusters"], mix.num_clusters)
    assert mix.traces["variance"].mean() == pytest.approx(1, abs=0.3)
    for name in ("num_clusters", "log_density", "variance"):
        assert mix.rhat[name] == pytest.approx(float(arviz.rhat(exported)[name]), abs=1e-4)
        assert mix.ess[name] == pytest.approx(float(arviz.ess(exported)[name]), rel=0.02)


def test_diagnostics_of_constant_chains():
    assert convergence.rhat(np.ones((2, 10))) == 1
    assert convergence.effective_size(np.ones((2, 10))) == 20
    assert convergence.rhat(np.repeat([[1], [2]], 10, axis=1)) == np.inf


def test_the_summary_says_whether_the_chains_agree():
    x = groups([0, 3], 120, np.random.default_rng(0))[0]
    assert "The chains agree." in ssp.fit_mixture(x, DP, rng=0).summary()
    hasty = ssp.fit_mixture(x, DP, draws=10, burn=0, rng=0)
    assert not hasty.converged
    assert "The chains disagree" in hasty.summary()
    assert "cannot be judged" in ssp.fit_mixture(x, DP, draws=1, rng=0).summary()


@pytest.mark.parametrize(
    ("name", "columns", "modes", "dip"),
    [
        ("galaxy_velocities.txt", None, [9700, 20_000, 33_000], 13_000),
        ("enzyme.txt", None, [0.2, 1.1], 0.6),
        ("old_faithful.csv", ["waiting", "duration"], [[54, 4.4], [78, 4.1], [83, 1.9]], [55, 2]),
    ],
)
def test_classic_data_with_defaults(name, columns, modes, dip):
    mix = ssp.fit_mixture(ssp.read_measurements(shared_file(f"data/{name}"), columns), DP, rng=0)
    assert mix.converged
    assert len(set(mix.predict(modes))) == len(modes)
    assert (mix.density(modes) > 3 * mix.density(dip)).all()
    lower, upper = mix.band(modes)
    assert ((lower < mix.density(modes)) & (mix.density(modes) < upper)).all()
