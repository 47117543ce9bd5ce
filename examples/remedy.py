"""One prior and one continuous sample: wrong on its own, right inside a normal mixture.

Under a Pitman-Yor prior with discount s, continuous data leave a share s of the posterior on the
base measure, however many there are (Theorem 1 and Remark 5 of Jang, Lee and Lee 2010). The same
prior on the means of a normal mixture learns the density (their Remark 2).

Run: python examples/remedy.py [FIGURE]
"""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import integrate, stats

import ssp
from ssp.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BASE = stats.norm(0, 2)
PRIOR = ssp.PitmanYor(0.5, 1, base=BASE)
TRUTH = stats.Mixture(
    [stats.Normal(mu=-1.5, sigma=0.5), stats.Normal(mu=2, sigma=0.5)], weights=[0.25, 0.75]
)
GRID = np.linspace(-9, 9, 721)
SIZES = (30, 100, 300, 1000, 3000, 10_000, 30_000)
RAW, MIXED = "prior on the data", "prior on the means"


def posterior_cdfs(x: np.ndarray, draws: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The cdf of each model's posterior mean, on the grid."""
    mix = ssp.fit_mixture(x, PRIOR, ssp.CommonVariance(), draws, draws, chains=2, rng=rng)
    return {
        RAW: PRIOR.posterior(x).cdf(GRID),
        MIXED: integrate.cumulative_trapezoid(mix.density(GRID), GRID, initial=0),
    }


def draw_remedy(
    errors: "Axes",
    cdfs: "Axes | None" = None,
    sizes: Sequence[int] = SIZES,
    draws: int = 300,
    seed: int = 2010,
) -> dict[str, list[float]]:
    """Draw each model's error against n, and its cdf at the last n. Returns the errors."""
    rng, truth = np.random.default_rng(seed), TRUTH.cdf(GRID)
    x = TRUTH.sample(max(sizes), rng=rng)
    fits = [posterior_cdfs(x[:n], draws, rng) for n in sizes]
    gaps = {name: [float(np.abs(fit[name] - truth).max()) for fit in fits] for name in (RAW, MIXED)}
    colors = {RAW: style.COLORS[1], MIXED: style.COLORS[0]}

    for name, color in colors.items():
        errors.loglog(sizes, gaps[name], "o-", color=color, markersize=4, label=name)
    limit = PRIOR.discount * np.abs(BASE.cdf(GRID) - truth).max()
    errors.axhline(limit, color=colors[RAW], label="predicted limit", **style.LIMIT)
    style.label(errors, "Only the mixture converges", "sample size n", "largest error in the cdf")
    style.legend(errors, loc="lower left")

    if cdfs is not None:
        cdfs.plot(GRID, truth, color=style.INK, linewidth=4, alpha=0.3, label="truth")
        for name, color in colors.items():
            cdfs.plot(GRID, fits[-1][name], color=color, linewidth=1.2, label=name)
        cdfs.set(xlim=(-5, 5), ylim=(0, 1.02))
        style.label(cdfs, f"Posterior means at n = {sizes[-1]:,}", "x", "cdf")
        style.legend(cdfs)
    return gaps


def main(path: str = "remedy.png") -> None:
    figure, (errors, cdfs) = style.new_figure(1, 2, title=f"Continuous data under {PRIOR!r}")
    gaps = draw_remedy(errors, cdfs)
    print(f"{'n':>8}{'raw':>9}{'mixture':>9}")
    for n, raw, mixed in zip(SIZES, gaps[RAW], gaps[MIXED], strict=True):
        print(f"{n:>8,}{raw:>9.3f}{mixed:>9.3f}")
    style.save(figure, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", default=argparse.SUPPRESS)
    main(**vars(parser.parse_args()))
