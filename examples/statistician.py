"""Is my flexible prior trustworthy on this sample, and what should I use instead?

The data are simulated daily rainfall: exactly zero on dry days, and continuous otherwise. The
prior adds a gamma and an inverse Gaussian process, so that it can be tuned to many numbers of ties.

Run: python examples/statistician.py [FIGURE]
"""

import argparse

import numpy as np
from scipy import integrate, stats

import ssp
from ssp.plots import style

BASE = stats.norm(0, 2)  # a prior guess at the law of the cube root of a day's rain
GRID = np.linspace(-8, 8, 641)
TRUTH = ssp.Truth(atoms={0.0: 0.4}, diffuse=stats.gamma(9, scale=0.2))


def levy(x: np.ndarray) -> np.ndarray:
    return (2 / x + x**-1.5) * np.exp(-x)


def examine(prior: ssp.SpeciesSampling, rain: np.ndarray, rng: np.random.Generator) -> None:
    """From the data alone: what the sample shows, then what a far larger one would."""
    print("1. What does the sample show?\n")
    print(ssp.diagnose(prior, ssp.Tally(rain), rng=rng).summary())

    wet = rain[rain > 0]
    guess = ssp.Truth(
        atoms={0.0: round(np.mean(rain == 0), 2)},
        diffuse=stats.norm(round(wet.mean(), 2), round(wet.std(), 2)),
    )
    print("\n2. Is the prior consistent at a truth like these data?\n")
    print(ssp.consistency(prior, guess))

    print("\n3. Would more data help?\n")
    run = ssp.simulate(prior, guess, 1e12, replicates=3, sizes=[1e3, 1e6, 1e12], rng=rng)
    for n, error in zip(run.n, run["distance"].mean(axis=0), strict=True):
        print(f"  n = {n:<18,} largest error in the cdf {error:.3f}")


def mixture_cdf(rain: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Dry days as a proportion, and wet days as a normal mixture under a flexible prior."""
    prior, wet = ssp.NormalizedInverseGaussian(1, base=BASE), rain[rain > 0]
    mix = ssp.fit_mixture(wet, prior, ssp.CommonVariance(), draws=300, chains=2, rng=rng)
    smooth = integrate.cumulative_trapezoid(mix.density(GRID), GRID, initial=0)
    dry = 1 - wet.size / rain.size
    return dry * (GRID >= 0) + (1 - dry) * smooth


def main(path: str = "statistician.png") -> None:
    rng = np.random.default_rng(2010)
    rain, prior = TRUTH.sample(3000, rng=rng), ssp.PoissonKingman(levy, base=BASE)
    examine(prior, rain, rng)

    print("\n4. What works instead? The largest error against the law that made the data:\n")
    cdfs = {
        "the flexible prior": prior.posterior(rain).cdf(GRID),
        "Dirichlet process": ssp.DirichletProcess(2, base=BASE).posterior(rain).cdf(GRID),
        "mixture for wet days": mixture_cdf(rain, rng),
    }
    figure, (ax,) = style.new_figure(1, 1)
    ax.plot(GRID, TRUTH.cdf(GRID), color=style.INK, linewidth=4, alpha=0.3, label="truth")
    for (name, cdf), color in zip(cdfs.items(), style.COLORS, strict=False):
        print(f"  {name:<22}{np.abs(cdf - TRUTH.cdf(GRID)).max():.3f}")
        ax.plot(GRID, cdf, color=color, linewidth=1.2, label=name)
    ax.set(xlim=(-4, 5))
    style.label(ax, "The flexible prior expects negative rain", "cube root of rainfall", "cdf")
    style.legend(ax)
    style.save(figure, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", default=argparse.SUPPRESS)
    main(**vars(parser.parse_args()))
