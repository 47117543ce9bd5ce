from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

import ssp

PRIOR = ssp.DirichletProcess(1)
KERNEL = ssp.NormalInverseGamma(0, 0.2, 2, 1)
SWEEPS = 4 * (2000 + 500)


def two_groups(n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(np.where(rng.random(n) < 0.75, -2.5, 2.5))


def blobs(rng, n, d):
    centres = rng.normal(0, 4, (rng.integers(3, 7), d))
    return rng.normal(centres[rng.integers(len(centres), size=n)])


def fitting(x, prior=PRIOR, kernel=KERNEL, **options):
    return partial(ssp.fit_mixture, x, prior, kernel, **{"rng": 0, "workers": 1} | options)


def visits(mix, burn):
    """How many times a fit weighed a point against a cluster."""
    return mix.n * mix.num_clusters.mean() * mix.chains * (mix.num_clusters.shape[1] + burn)


@pytest.fixture(scope="module")
def mix():
    return fitting(two_groups(1000))()


def test_sweep(measure):
    measure(
        "fit_mixture",
        "DP(1), NormalInverseGamma",
        lambda n: fitting(two_groups(n)),
        size=1000,
        small=100,
        unit="point and sweep",
        units=lambda n: n * SWEEPS,
        target=12,
    )


def test_effective_draw(measure, rng):
    # The effective size of one fit is itself uncertain by a fifth, so several are pooled.
    fits = [fitting(two_groups(1000, seed), rng=seed) for seed in rng.integers(10**6, size=8)]
    effective = sum(fit().ess["num_clusters"] for fit in fits)
    measure(
        "fit_mixture",
        "DP(1), NormalInverseGamma, n = 1e3",
        lambda _: lambda: [fit().n for fit in fits],
        unit="effective draw of the number of clusters",
        units=lambda _: effective,
        target=2.5e5,
    )


def test_cost_is_flat_in_n(measure):
    def job(n):
        return fitting(two_groups(n), draws=max(10**7 // n, 40), burn=0, chains=1)

    measure(
        "fit_mixture",
        "DP(1), one chain",
        job,
        size=10**6,
        small=1000,
        unit="point, cluster and sweep",
        units=lambda n: visits(job(n)(), 0),
    )


def measure_short_fit(measure, case, x, prior, kernel):
    def job(n):
        return fitting(x[:n], prior, kernel, draws=400, burn=100, chains=2)

    unit = "point, cluster and sweep"
    measure("fit_mixture", case, job, size=len(x), unit=unit, units=lambda n: visits(job(n)(), 100))


FAMILIES = {
    "pitman-yor": lambda u: ssp.PitmanYor(u, 1),
    "finite": lambda u: ssp.PitmanYor(-u, 10 * u),
    "nig": lambda u: ssp.NormalizedInverseGaussian(u),
    "ngg": lambda u: ssp.NormalizedGeneralizedGamma(u, 1),
    "gnedin": lambda u: ssp.Gnedin(u),
    "mfm": lambda u: ssp.MixtureOfFiniteMixtures(-1, stats.geom(u)),
    "mdp": lambda u: ssp.MixtureOfDirichletProcesses(stats.gamma(1 + u)),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_family(measure, rng, family):
    prior = FAMILIES[family](rng.uniform(0.2, 0.6))
    measure_short_fit(measure, family, blobs(rng, 2000, 1), prior, None)


@pytest.mark.parametrize("base", [stats.norm(0, 5), stats.t(4, 0, 5)], ids=["normal", "Student"])
def test_common_variance(measure, rng, base):
    case, prior = f"CommonVariance, {base.dist.name} base", replace(PRIOR, base=base)
    measure_short_fit(measure, case, blobs(rng, 2000, 1), prior, ssp.CommonVariance())


@pytest.mark.parametrize("d", [2, 10])
def test_covariances(measure, rng, d):
    measure_short_fit(measure, f"NormalInverseWishart, d = {d}", blobs(rng, 2000, d), PRIOR, None)


def test_two_workers(measure):
    x = two_groups(3000)
    measure(
        "fit_mixture",
        "4 chains on 2 workers, n = 3e3",
        lambda _: fitting(x, workers=2),
        peers={"one worker": lambda _: fitting(x)},
        peer_target=1 / 1.7,
        wall_clock=True,
    )


@pytest.mark.filterwarnings("ignore::UserWarning")  # the peer may stop before it converges
@pytest.mark.parametrize(("draws", "burn", "chains"), [(2000, 500, 4), (200, 100, 1)])
@pytest.mark.parametrize("d", [1, 2])
def test_beside_variational_mixture(measure, rng, d, draws, burn, chains):
    """The peer finds one approximate optimum; the held-out log densities are in the case."""
    peer = pytest.importorskip("sklearn.mixture").BayesianGaussianMixture
    x, held_out = np.split(two_groups(6000)[:, None] if d == 1 else blobs(rng, 6000, d), [1000])
    ours = fitting(x, kernel=None, draws=draws, burn=burn, chains=chains)
    theirs = partial(peer(n_components=10, max_iter=1000, random_state=0).fit, x)
    scores = f"{ours().log_density(held_out).mean():.3f}, peer {theirs().score(held_out):.3f}"
    measure(
        "fit_mixture",
        f"n = 1e3, d = {d}, {chains} x {draws + burn} sweeps; held-out log density {scores}",
        lambda _: ours,
        peers={"BayesianGaussianMixture": lambda _: theirs},
    )


def test_beside_gibbs_sampler(measure):
    peer = pytest.importorskip("pyrichlet").mixture_models.DirichletProcessMixture

    def theirs(n):
        return partial(peer(total_iter=100, burn_in=20, rng=0).fit_gibbs, two_groups(n)[:, None])

    measure(
        "fit_mixture",
        "DP(1), 100 sweeps",
        lambda n: fitting(two_groups(n), draws=80, burn=20, chains=1),
        size=1000,
        unit="point and sweep",
        units=lambda n: 100 * n,
        peers={"pyrichlet": theirs},
        peer_target=0.5,
    )


@pytest.mark.parametrize("method", ["density", "band", "predict"])
def test_at_points(measure, mix, method):
    def job(m):
        return partial(getattr(mix, method), np.linspace(-6, 6, m))

    measure(f"MixtureFit.{method}", "8,000 draws", job, size=1000, small=1, unit="point")


@pytest.mark.parametrize(
    ("name", "size", "ask"),
    [
        ("labels", 10**5, lambda mix: mix.labels),
        ("coclustering", 2000, lambda mix: mix.coclustering()),
        ("summary", 1000, lambda mix: mix.summary()),
    ],
)
def test_summaries(measure, name, size, ask):
    def job(n):
        mix = fitting(two_groups(n), draws=min(2000, 5 * 10**6 // n), burn=20)()
        return lambda: ask(replace(mix))  # a copy has nothing cached

    measure(f"MixtureFit.{name}", "DP(1)", job, size=size, unit="point")


def test_command(measure, command, tmp_path):
    def job(n):
        np.savetxt(path := tmp_path / f"{n}.txt", two_groups(n))
        return command("mixture", path, "--seed", 1)

    measure("ssp mixture", "defaults", job, size=1000, interface="command")
