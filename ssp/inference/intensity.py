"""How abundance is spread over the rare species, estimated with no parametric family.

A species whose expected count is x is seen Poisson(x) times. With exp(h(y)) species per unit of
y = log x, both the spectrum and the species still to come are sums over exp(h). The slope -h' is
a local discount: s throughout for Pitman-Yor, falling to the left for a log-normal community.
It has a Gaussian process prior of one of a few shapes, and the posterior is Laplace's.

References
----------
Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, section 3.4: the mode and
the evidence.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from ssp.data.remarks import pooled_bin
from ssp.data.spectrum import Spectrum
from ssp.inference.expectations import observed_spectrum
from ssp.support.arrays import Floats


class Shape(NamedTuple):
    """A prior for the slope: a trend in y, plus a random offset, plus a wandering part."""

    slope: float  # the trend at y = 0
    bend: float  # its rise per unit of y
    offset_sd: float
    wander_sd: float
    wander_length: float
    log_odds: float  # of this shape, when _TYPICAL_K species have been seen
    odds_power: float  # the odds go as this power of the number seen


# Tuned on the development tables that docs/counts.md lists; bench/accuracy.py scores them.
SHAPES = (
    Shape(0.43, 0.066, 0.12, 0.26, 7.0, 0.0, 0.0),  # near a power law: words, microbes
    Shape(-0.07, 0.31, 0.55, 0.22, 2.7, -0.6, -0.66),  # near a log-normal: closed communities
    Shape(-0.15, 0.2, 0.37, 1.5, 2.7, -2.2, 0.0),  # irregular
    Shape(0.14, 0.1, 1.0, 8.8, 2.7, -6.4, 0.0),  # peaked: k-mers, coverage, even pools
)
_TREND_START = -4.0  # the trend is level to the left of this
_TYPICAL_K = 200
_LEVEL_SD = 10.0  # of h as a whole, about which nothing is assumed
_MISFIT = 0.003  # no frequency is trusted to a smaller relative error
_FILTERED = 20  # this many doubletons do not come without a singleton
_LOST = 1000  # this many species with one count do not go missing by chance
_BIN_EDGES = np.array([1, 2, 3, 4, 5, 6, 7, 9, 12, 17, 25])  # commoner species say nothing more
_STEP = 0.4
_GRID = np.arange(-40, 3.7, _STEP)  # reaches species that take 2**53 draws to find
ABUNDANCES = np.exp(_GRID)


@cache
def _bin_chances() -> Floats:
    """The chance that a species of each abundance falls in each bin."""
    counts = np.arange(1, _BIN_EDGES[-1])[:, None]
    chances = np.exp(counts * _GRID - ABUNDANCES - np.cumsum(np.log(counts), axis=0))
    return np.add.reduceat(chances, _BIN_EDGES[:-1] - 1)


@cache
def _priors() -> tuple[Floats, Floats]:
    """The mean and covariance of h under each shape."""
    middles = _GRID[1:] - _STEP / 2
    integral = _STEP * (np.greater.outer(_GRID, middles) * 1.0 - (middles < 0))
    apart = np.abs(np.subtract.outer(middles, middles))
    means = []
    covariances = []
    for shape in SHAPES:
        means.append(-integral @ (shape.slope + shape.bend * np.maximum(middles, _TREND_START)))
        slopes = shape.offset_sd**2 + shape.wander_sd**2 * np.exp(-apart / shape.wander_length)
        covariances.append(integral @ slopes @ integral.T + _LEVEL_SD**2)
    return np.array(means), np.array(covariances)


def _cut_off(spectrum: Spectrum) -> int:
    """The first count that no species has, though any mixture of Poisson laws gives it to many."""
    most = int(_BIN_EDGES[-1])
    species = observed_spectrum(spectrum, most)
    counts = np.arange(3, most + 1)
    # Cauchy and Schwarz bound each frequency from below by the two before it.
    least = species[1:-1] ** 2 / np.maximum(species[:-2], 1) * (counts - 1) / counts
    lost = (species[2:] == 0) & (species[:-2] >= species[1:-1]) & (least > _LOST)
    return int(counts[lost].min(initial=most))


def _trusted_bins(spectrum: Spectrum) -> tuple[Floats, Floats]:
    """The species in each bin, and its chances; bins filtered, pooled or cut off are left out."""
    bins = np.searchsorted(_BIN_EDGES, spectrum.counts, "right") - 1
    observed = np.bincount(bins, spectrum.species, _BIN_EDGES.size)[:-1].astype(np.float64)
    pooled = pooled_bin(spectrum)
    last = np.searchsorted(_BIN_EDGES, _cut_off(spectrum), "right") - 1
    trusted = slice(
        int(observed[0] == 0 and observed[1] >= _FILTERED),
        last if pooled is None else min(bins[pooled], last),
    )
    return observed[trusted], _bin_chances()[trusted]


class _Mode(NamedTuple):
    species: Floats  # exp(h)
    explained: Floats  # the data take explained.T @ explained off the covariance of h
    log_evidence: float


def _find_mode(observed: Floats, chances: Floats, mean: Floats, covariance: Floats) -> _Mode:
    """Gauss-Newton steps, with h = mean + covariance @ coefficients, which spares an inverse."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    size = _MISFIT**-2

    def state_at(coefficients: Floats) -> tuple[float, Floats, Floats]:
        shift = covariance @ coefficients
        species = np.exp(np.minimum(mean + shift, 300))
        expected = chances @ species + 1e-300
        # Negative binomial frequencies, less the best that any fit could do.
        fit = observed @ np.log(expected / np.maximum(observed, 1))
        fit -= (observed + size) @ np.log((size + expected) / (size + observed))
        return float(fit - coefficients @ shift / 2), species, expected

    coefficients = np.zeros(_GRID.size)
    level = np.log((observed.sum() + 0.5) / state_at(coefficients)[2].sum())
    coefficients[np.argmin(np.abs(_GRID))] = level / _LEVEL_SD**2
    score, species, expected = state_at(coefficients)
    for _ in range(200):
        gradients = chances * species / expected[:, None]
        spread = gradients @ covariance
        noise = 1 / expected + _MISFIT**2
        root = dpotrf(spread @ gradients.T + np.diag(noise), lower=True)[0]
        whiten = dtrtri(root, lower=True)[0]
        step = (
            whiten @ (observed / expected - 1 + spread @ coefficients) @ whiten @ gradients
            - coefficients
        )
        step /= max(1, np.abs(spread @ step).max() / 2)
        while (trial := state_at(coefficients + step))[0] < score and np.abs(
            spread @ step
        ).max() > 1e-7:
            step /= 2
        if trial[0] < score + 1e-5:
            break
        coefficients += step
        score, species, expected = trial
    return _Mode(species, whiten @ spread, score - np.log(root.diagonal() / noise**0.5).sum())


@dataclass(frozen=True, eq=False)
class Intensity:
    """The posterior of the number of species at each of `ABUNDANCES`; a row for each shape."""

    weights: Floats
    species: Floats
    explained: Floats

    @classmethod
    def of(cls, spectrum: Spectrum) -> Self:
        observed, chances = _trusted_bins(spectrum)
        modes = [_find_mode(observed, chances, *prior) for prior in zip(*_priors(), strict=True)]
        species, explained, logs = map(np.array, zip(*modes, strict=True))
        richness = np.clip(np.log(spectrum.k / _TYPICAL_K), -3, 3)
        logs += [shape.log_odds + shape.odds_power * richness for shape in SHAPES]
        weights = np.exp(logs - logs.max())
        return cls(weights / weights.sum(), species, explained)

    def totals(self, per_species: Floats) -> tuple[Floats, Floats]:
        """The sum over all species of each row, and the variance of its log: (shapes, rows)."""
        terms = self.species[:, None] * per_species + 1e-300
        totals = terms.sum(axis=2)
        shares = terms / totals[..., None]
        before = (shares @ _priors()[1] * shares).sum(axis=2)
        learnt = np.square(shares @ self.explained.mT).sum(axis=2)
        return totals, np.maximum(before - learnt, 0)
