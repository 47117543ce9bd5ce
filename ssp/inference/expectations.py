"""What one Gibbs prior expects of a sample and of its continuation."""

import math

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.priors.gibbs import Gibbs
from ssp.support.arrays import Floats

EXACT_DRAWS = 4000  # up to this many, forecasts run the exact recursion
_COMPARED = 10  # counts on which the fit is judged


def prob_new_after(prior: Gibbs, n: int, k: int, m: int) -> float:
    """The chance that draw n + m + 1 is a new species."""
    room = int(min(m, prior.max_species - k))
    if room == 0:
        return float(prior.next_weights(n + m, k)[1])
    if room == 1 or (m <= EXACT_DRAWS and not prior.exact_moments):
        law, found = prior.new_species_law(n, k, m), np.arange(room + 1)
        chances = law.pmf(found) if room > 1 else np.array([1 - law.mean(), law.mean()])
        return float(chances @ prior.next_weights(n + m, k + found)[1])
    # The mean of a parabola through three values of p_new: exact for a line or a parabola.
    mean, variance = map(float, prior.new_species_moments(n, k, m))
    step = min(max(round(math.sqrt(variance)), 1), room // 2)
    middle = min(max(round(mean), step), room - step)
    low, centre, high = prior.next_weights(n + m, k + middle + step * np.arange(-1, 2))[1]
    first, second = (mean - middle) / step, (variance + (mean - middle) ** 2) / step**2
    return float(max(centre + (high - low) * first / 2 + (high - 2 * centre + low) * second / 2, 0))


def expected_spectrum(prior: Gibbs, n: int, k: int, most: int) -> Floats:
    """How many species to expect with each count from 1 to `most`, when about k are seen.

    Each is the odds of a block of that size beside the other k - 1, which is exact for the
    Dirichlet process and gains digits with k otherwise. k must be at least 2.
    """
    counts = np.arange(2, min(most, n - k + 1) + 1)
    old = prior.next_weights(n - counts, k - 1)[0]
    ratios = (counts - 1 - prior.discount) / counts * (n - counts + 1) * old
    expected = n * prior.next_weights(n - 1, k - 1)[1] * np.cumprod(np.append(1, ratios))
    return np.pad(expected, (0, most - expected.size))


def observed_spectrum(spectrum: Spectrum, most: int) -> Floats:
    """How many species have each count from 1 to `most`."""
    bins = np.bincount(np.minimum(spectrum.counts, most + 1), spectrum.species, most + 2)
    return bins[1:-1].astype(np.float64)


def misfit(prior: Gibbs, spectrum: Spectrum) -> str | None:
    """A sentence on the worst of the small counts, if chance cannot explain it and it matters."""
    if spectrum.k < 2:
        return None
    observed = observed_spectrum(spectrum, _COMPARED)
    expected = expected_spectrum(prior, spectrum.n, spectrum.k, _COMPARED)
    scores = 2 * np.abs(np.sqrt(observed + 3 / 8) - np.sqrt(expected + 3 / 8))
    scores[np.abs(observed - expected) < 0.1 * expected] = 0
    worst = int(np.argmax(scores))
    if scores[worst] < 3.5:
        return None
    return (
        f"The fit is poor: {observed[worst]:,.0f} species have a count of {worst + 1}, where the"
        f" prior expects about {expected[worst]:,.0f}. Prefer the forecast of extrapolate."
    )
