"""What the stored pickles hold. `python contents.py FILE` writes them, once, with a release.

Only calls from the manual are used, so that any release can run this.
"""

import datetime
import io
import pickle
import sys
import warnings
from fractions import Fraction

from scipy import stats

import ssp


def weighted_sum():
    """Only an expression makes this law."""
    family = "dirichlet(1, base=0.25*uniform(-3, 1) + 0.75*norm(2, 0.5))"
    return ssp.fit(["oak", "oak", "ash"], family).prior.base


def from_a_file():
    with warnings.catch_warnings(action="ignore"):
        return ssp.read(io.StringIO("species,count\noak,4\nash,1\nTotal,5\n"))["sample"]


def tallies():
    numbers = [0.0, 0.5, 1, 2, 2, 7.25]
    listed = stats.rv_discrete(values=([0, 2], [0.5, 0.5]))
    made = {
        "empty": ssp.Tally(),
        "floats": ssp.Tally(numbers),
        "integers": ssp.Tally([3, 2**53 + 1, 3]),
        "objects": ssp.Tally(["oak", ("a", 1), Fraction(1, 3), datetime.date(2010, 1, 1), "oak"]),
        "bare": ssp.Tally.from_counts([3, 1, 0, 5]),
        "spectrum": ssp.Tally.from_spectrum({1: 2e9, 2: 5e7}),
        "read": from_a_file(),
        "set of atoms": ssp.Tally(numbers, atoms={0, 2}),
        "listed truth": ssp.Tally(numbers, atoms=ssp.Truth({0: 0.4}, stats.norm(2, 1))),
        "lattice truth": ssp.Tally(numbers, atoms=ssp.Truth(stats.geom(0.5), weighted_sum(), 0.3)),
        "tabled truth": ssp.Tally(numbers, atoms=ssp.Truth(listed)),
    }
    for tally in made.values():
        repr(tally)  # whatever use caches is stored too
    return made


def priors():
    listed = stats.rv_discrete(values=([30, 90], [0.5, 0.5]))
    normals = [stats.Normal(mu=1, sigma=0.5), stats.truncate(stats.Normal(mu=3, sigma=2), 0, 9)]
    return {
        "dirichlet": ssp.DirichletProcess(2, base=stats.norm(1, 2)),
        "pitman-yor": ssp.PitmanYor(0.5, 1, base=stats.Normal(mu=100, sigma=5)),
        "dense pitman-yor": ssp.PitmanYor(0.9, 50, base=weighted_sum()),
        "finite": ssp.PitmanYor(-0.5, 20, base=stats.Mixture(normals)),
        "nig": ssp.NormalizedInverseGaussian(3),
        "ngg": ssp.NormalizedGeneralizedGamma(0.25, 4),
        "gnedin": ssp.Gnedin(0.1),
        "mfm": ssp.MixtureOfFiniteMixtures(-1, stats.poisson(30, loc=1)),
        "listed mfm": ssp.MixtureOfFiniteMixtures(-0.5, listed),
        "mdp": ssp.MixtureOfDirichletProcesses(stats.gamma(20)),
    }


def answers(prior):
    cdf = [] if prior.base is None else prior.posterior({0.5: 2}).cdf([-2.5, 2, 103]).tolist()
    return [*prior.predictive([4, 2, 1]).tolist(), prior.num_species(30).mean(), *cdf]


def urns(prior):
    """One that is new, and one that has made every kind of draw."""
    used = prior.urn({"oak": 5, "ash": 3}, rng=2)
    used.advance(300)
    used.draw(100)
    used.draw()
    return [prior.urn(rng=1), used]


def go_on(urn):
    labels = [urn.draw() for _ in range(30)] + urn.draw(200).tolist()
    urn.advance(10_000)
    return labels, urn.counts.tolist()


def contents():
    """Pickles by name, those of priors and urns beside what they gave when they were written."""
    stored = {"tallies": {name: pickle.dumps(tally) for name, tally in tallies().items()}}
    stored |= {"priors": {}, "urns": {}}
    for name, prior in priors().items():
        found = answers(prior)
        stored["priors"][name] = pickle.dumps(prior), found
        stored["urns"][name] = [(pickle.dumps(urn), go_on(urn)) for urn in urns(prior)]
    return stored


if __name__ == "__main__":
    with open(sys.argv[1], "xb") as file:
        pickle.dump(contents(), file)
