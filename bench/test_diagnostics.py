"""Verdicts, conditions and diagnoses, their commands, and start-up."""

from functools import partial

import numpy as np
import pytest
from scipy import special, stats

import ssp
from ssp.expressions.parse import parse_prior

BASE = stats.norm(0, 1)
TRUTH = "0.4*atom(0) + 0.6*norm(2, 1)"
PRIORS = [
    "dirichlet(10)",
    "pitman-yor(0.5, 10)",
    "ngg(0.5, 10)",
    "nig(10)",
    "gnedin(0.5)",
    "mfm(-1, geom(0.1))",
    "mdp(gamma(2))",
]


def fixed(job):
    return lambda _: job


def counts_of(n, rng):
    return ssp.PitmanYor(0.6, 50).sample_counts(n, rng=rng.integers(2**32))


@pytest.fixture
def truth(rng):
    return ssp.Truth({0: rng.uniform(0.2, 0.6)}, stats.norm(rng.uniform(1, 3), 1))


def test_import(measure, command):
    peers = {"import numpy": fixed(command.python("-c", "import numpy"))}
    job = fixed(command.python("-c", "import ssp"))
    measure("import ssp", "", job, interface="command", peers=peers, peer_target=1.5)


@pytest.mark.parametrize(
    ("arguments", "needs"),
    [
        (["--help"], "numpy"),
        (["fit", "--help"], "numpy"),
        (["sample", "--prior", "dirichlet(10)", "-n", "10"], "numpy"),
        (["consistency", "--prior", PRIORS[1], "--base", "norm", "--truth", TRUTH], "scipy.stats"),
    ],
    ids=["help", "fit help", "sample", "consistency"],
)
def test_start_up(measure, command, arguments, needs):
    peers = {f"import {needs}": fixed(command.python("-c", f"import {needs}"))}
    name = " ".join(["ssp", *arguments[: 1 + ("--help" in arguments)]])
    measure(name, "start-up", fixed(command(*arguments)), interface="command", peers=peers)


@pytest.mark.parametrize("text", PRIORS)
def test_consistency(measure, truth, text):
    job = partial(ssp.consistency, parse_prior(text, BASE), truth)
    measure("consistency", text, fixed(job))


def rule(counts):
    return np.append(counts - 0.5, 10 + 0.5 * counts.size) / (counts.sum() + 10)


def ewens(counts):
    return special.gammaln(counts).sum() - special.gammaln(counts.sum() + 1)


OWN_PRIORS = {
    "from_predictive": lambda: ssp.SpeciesSampling.from_predictive(rule),
    "from_eppf": lambda: ssp.SpeciesSampling.from_eppf(ewens),
    "PoissonKingman": lambda: ssp.PoissonKingman(lambda x: np.exp(-x) * (1 / x + 9)),
}


@pytest.mark.parametrize("name", OWN_PRIORS)
def test_numerical_verdicts(measure, truth, name):
    measure("consistency", name, fixed(partial(ssp.consistency, OWN_PRIORS[name](), truth)))


@pytest.mark.parametrize("text", PRIORS[1:3])
def test_conditions(measure, rng, text):
    def job(n):
        return partial(ssp.conditions, parse_prior(text), ssp.Tally.from_counts(counts_of(n, rng)))

    measure("conditions", text, job, size=10**8, small=100)


@pytest.mark.parametrize("text", PRIORS)
def test_diagnose(measure, rng, text):
    prior, samples = parse_prior(text), {n: counts_of(n, rng) for n in (100, 10**6, 10**7)}

    def job(n):
        return partial(ssp.diagnose, prior, ssp.Tally.from_counts(samples[n]))

    def numpy_thinning(n):
        """The subsamples alone."""
        sizes = job(n)().n[::-1]

        def thin():
            counts = samples[n]
            for size in sizes:
                counts = rng.multivariate_hypergeometric(counts[counts > 0], size)

        return thin

    measure("diagnose", text, job, size=10**7, small=100, peers={"numpy": numpy_thinning})


def histogram(k):
    """Coverage as in a genome: about 17 reads a site, with a long tail."""
    counts = np.arange(1, 5001)
    return np.column_stack([counts, np.ceil(k * stats.lognorm.pdf(counts, 1, scale=10))]).astype(
        int
    )


def test_diagnose_a_histogram(measure):
    def call(k):
        tally = ssp.Tally.from_spectrum(dict(histogram(k).tolist()))
        return partial(ssp.diagnose, ssp.DirichletProcess(1000), tally)

    measure("diagnose", "3e9 species", call, size=3 * 10**9)


def test_diagnose_command(measure, command, tmp_path):
    def run(k):
        np.savetxt(path := tmp_path / f"{k}.txt", histogram(k), "%d")
        return command("diagnose", path, "--format", "histogram", "--prior", "dirichlet(1000)")

    measure("ssp diagnose", "3e9 species", run, size=3 * 10**9, interface="command")


@pytest.mark.parametrize("flags", [[], ["--base", "norm"]], ids=["labels", "values"])
def test_sample_command(measure, command, flags):
    def job(n):
        return command("sample", "--prior", PRIORS[1], "-n", n, *flags)

    case, size = ("values", 10**7) if flags else ("labels", 10**8)
    measure("ssp sample", case, job, size=size, unit="draw", interface="command")
