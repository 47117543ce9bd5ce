"""Draws of the jumps given U, for the urn, random measures and bands.

Think of U as the time of the last draw, each species being drawn at the rate of its jump. Time
is counted in units of U from here on, so a jump's rate is its z.
"""

import math
from dataclasses import dataclass

import numpy as np

from ssp.data.spectrum import NestedSets
from ssp.numerics.variates import log_gammas, log_generalized_gamma
from ssp.priors.arrivals import Window
from ssp.priors.levy.density import Density
from ssp.priors.levy.latent import LatentLaw, tilted_moments, unresolved
from ssp.priors.records import Weights
from ssp.support.arrays import Floats, Generator, Ints
from ssp.support.parallel import checkpoint
from ssp_core.variates import Stream

_FIRST = np.ones(1)
_SLICE = 1 << 20  # jumps between chances for Ctrl-C
# A band draws these many jumps one by one, and matches two moments of each sum of the others.
_SEEN_IN_BAND = 128
_UNSEEN_IN_BAND = 64


def _draw(density: Density, y: Floats, orders: Floats, sizes: Ints, stream: Stream) -> Floats:
    checkpoint()
    jumps = density.pieces.draw(stream, y, orders, sizes)
    if jumps.size != sizes.sum():
        raise unresolved()
    return jumps


def _unseen_moments(density: Density, y: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of the total z of the species that are unseen at y."""
    logs, _, size, _ = tilted_moments(density, y, _FIRST)[:, :, 0]
    return np.exp(logs), np.exp(logs) * size


def _matched_gammas(mean: Floats, variance: Floats, stream: Stream) -> Floats:
    scale = np.maximum(variance / np.maximum(mean, 1e-300), 1e-200)
    return scale * np.exp(log_gammas(mean / scale, stream))


def _matched_rest(density: Density, mean: Floats, variance: Floats, stream: Stream) -> Floats:
    """Sums of many small jumps, as if the density were generalized gamma with its own exponent."""
    exponent = -density.near.slope
    if exponent < 1e-3:  # that law is then all but gamma
        return _matched_gammas(mean, variance, stream)
    scale = np.maximum(variance / np.maximum(mean, 1e-300), 1e-200) / (1 - exponent)
    logs = log_generalized_gamma(exponent, np.ravel(mean / scale / exponent), _FIRST, stream)
    return scale * np.exp(logs).reshape(scale.shape)


def _births(
    density: Density, y: Floats, copies: Ints, aim: float, stream: Stream, generator: Generator
) -> tuple[Floats, Ints, Floats, Floats]:
    """The next new species after each y, in a stretch that holds about `aim`, for several copies.

    Candidates come at the rate that new species have at first, and are thinned as that falls.
    Returns each stretch's length, and for each species the index of its y, its time and its z.
    """
    rates = np.maximum(_unseen_moments(density, y)[0], 1e-300)
    # A long stretch wastes candidates, which matters only where they are many.
    lengths = np.minimum(aim / rates, 0.5 + 3.5 / (1 + rates / 8))
    sizes = stream.poisson(lengths * rates * copies)
    jumps = _draw(density, y, np.ones(y.size), sizes, stream)
    places = np.arange(y.size)
    places = np.repeat(places, sizes)
    times = lengths[places] * generator.random(jumps.size)
    kept = generator.standard_exponential(jumps.size) > times * jumps
    return lengths, places[kept], times[kept], jumps[kept]


@dataclass
class UnseenJumps:
    """The species not yet met, as a source for the urn."""

    density: Density
    y: float
    generator: Generator
    now: float = 1.0

    def __post_init__(self) -> None:
        self._stream = Stream(self.generator)

    def _y_after(self, time: float = 0) -> Floats:
        return np.array([self.y + math.log(self.now + time)])

    def draw_seen(self, counts: Ints) -> Floats:
        """The rates of species with these counts."""
        order = np.argsort(counts, kind="stable")
        rates = np.empty(counts.size)
        for start in range(0, counts.size, _SLICE):
            part = order[start : start + _SLICE]
            orders, sizes = np.unique(counts[part].astype(np.float64), return_counts=True)
            y = np.full(orders.size, self.y)
            rates[part] = _draw(self.density, y, orders, sizes, self._stream)
        return rates

    def next_window(self, species: int) -> Window:
        state = self._y_after(), np.ones(1, np.int64), species, self._stream, self.generator
        lengths, _, times, jumps = _births(self.density, *state)
        now = self.now
        order = np.argsort(times)
        self.now += now * lengths[0]
        return Window(now * lengths[0], now * times[order], jumps[order] / now)

    def species_within(self, time: float) -> float:
        y = np.append(self._y_after(), self._y_after(time))
        before, after = tilted_moments(self.density, y, np.zeros(1))[0, :, 0]
        return math.exp(min(after, 700)) - math.exp(before)

    def draw_weights(self, counts: Ints, max_new: int, tolerance: float) -> Weights:
        """Listed jumps are exact; the sum of the rest has its exact mean and variance."""
        seen = self.draw_seen(counts)
        found = [np.empty(0)]
        listed = 0
        total = seen.sum()
        while True:
            mean, variance = _unseen_moments(self.density, self._y_after())
            most = (mean[0] + 30 * (1 + math.sqrt(variance[0]))) / self.now  # 30 sds up
            if listed >= max_new or most <= max(tolerance * total, 1e-280):
                break
            aim = min(max_new - listed + 16, listed + 256, _SLICE)
            found.append(self.next_window(aim).rates)
            listed += found[-1].size
            total += found[-1].sum()
        rest = _matched_rest(self.density, mean, variance, self._stream)[0] / self.now
        total += rest
        return Weights(seen / total, np.concatenate(found) / total, 0.0, rest / total)


def draw_set_masses(
    density: Density, latent: LatentLaw, sets: NestedSets, size: int, generator: Generator
) -> Floats:
    """Draws with the exact means and covariances. U is drawn among its quadrature nodes."""
    stream = Stream(generator)
    copies = generator.multinomial(size, latent.weights)
    nodes = np.flatnonzero(copies)
    y, copies, node_of = latent.y[nodes], copies[nodes], np.repeat(nodes, copies[nodes])
    spectrum = sets.spectrum
    base_masses = sets.cell_masses
    cells = _draw_unseen_cells(density, y, copies, base_masses, stream, generator)

    species = sets.species_by_cell(spectrum)
    drawn = 0
    for kind in reversed(range(spectrum.counts.size)):
        drawn += (number := int(spectrum.species[kind]))
        if drawn > _SEEN_IN_BAND:
            break
        orders = np.full(y.size, float(spectrum.counts[kind]))
        jumps = _draw(density, y, orders, copies * number, stream).reshape(size, number)
        places = np.repeat(np.arange(base_masses.size), species[:, kind].astype(np.int64))
        np.add.at(cells.T, places, jumps.T)
        species[:, kind] = 0
    if species.any():
        mean = latent.size @ species.T
        variance = latent.variance @ species.T
        cells += _matched_gammas(mean[node_of], variance[node_of], stream)
    totals = np.cumsum(generator.permutation(cells), axis=1)
    return totals[:, :-1] / totals[:, -1:]


def _draw_unseen_cells(
    density: Density,
    y: Floats,
    copies: Ints,
    base_masses: Floats,
    stream: Stream,
    generator: Generator,
) -> Floats:
    """The total z of the unseen species in each cell, with `copies[i]` rows for `y[i]`."""
    cells = np.zeros((copies.sum(), base_masses.size))
    firsts = np.cumsum(copies) - copies
    now = np.ones(y.size)
    found = 0
    while found < _UNSEEN_IN_BAND * len(cells) and now.min() < 1e6:
        state = y + np.log(now), copies, _UNSEEN_IN_BAND / 2, stream, generator
        lengths, places, _, jumps = _births(density, *state)
        rows = firsts[places] + (copies[places] * generator.random(places.size)).astype(np.int64)
        columns = generator.choice(base_masses.size, places.size, p=base_masses)
        np.add.at(cells, (rows, columns), jumps / now[places])
        now = now * (1 + lengths)
        found += places.size
    mean, variance = _unseen_moments(density, y + np.log(now))
    mean, variance = (
        np.outer(np.repeat(moment, copies), base_masses) for moment in (mean, variance)
    )
    return cells + _matched_rest(density, mean, variance, stream) / np.repeat(now, copies)[:, None]
