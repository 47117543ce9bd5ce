"""An urn for any prior whose weights can be drawn as they are met.

Give each species a rate, and let it be drawn at the times of a Poisson process. A source tells
when each species is first drawn and what its rate is; the other draws then follow in bulk.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.support.arrays import Floats, Ints, Labels
from ssp.support.checks import MAX_SIZE
from ssp.support.errors import InfeasibleError
from ssp.support.threads import stop_if_cancelled
from ssp_core.arrivals import pick_species, share_repeats
from ssp_core.variates import Stream

if TYPE_CHECKING:
    from numpy.random import Generator

    from ssp.priors.base import SpeciesSampling

MAX_SPECIES = 10**8
_PILOT = 4096  # species whose rates are enough to foresee how many more will come
_CHUNK = 1 << 20


class Window(NamedTuple):
    """A stretch of time, and the species that are first drawn in it, in order."""

    length: float
    times: Floats
    rates: Floats


class Source(Protocol):
    def next_window(self, species: int) -> Window:
        """The stretch that follows, in which about this many species or fewer should be new."""

    def species_within(self, time: float) -> float:
        """About how many species will be new within so much more time."""


class ArrivalEngine:
    """Species, and the draws that are their first, are planned ahead of the draws made."""

    def __init__(
        self,
        prior: "SpeciesSampling",
        source: Source,
        counts: Ints,
        rates: Floats,
        first_is_due: bool,
        generator: "Generator",
    ) -> None:
        """`rates` are those of `counts`; with `first_is_due`, that of the first draw instead."""
        self._prior, self._source, self._stream = prior, source, Stream(generator)
        self.n, self.k = int(counts.sum()), counts.size
        self._planned = self.n + first_is_due  # it is settled which draws up to here are births
        self._rates, self._totals = rates, np.cumsum(rates)
        self._births = np.full(rates.size, self._planned)
        self._counts = np.append(counts, np.zeros(rates.size - counts.size, np.int64))

    def counts(self) -> Ints:
        return self._counts[: self.k].copy()

    def prob(self, j: int) -> float:
        spectrum = Spectrum.of(self._counts[: self.k])
        old, new, _ = self._prior.spectrum_predictive(spectrum)
        return new if j == self.k else float(old[spectrum.counts.searchsorted(self._counts[j])])

    def _plan(self, stop: int, most_species: float = np.inf) -> None:
        if self._planned >= stop:
            return
        rates, births, planned = [self._rates], [self._births], self._planned
        species, total = self._rates.size, self._totals[-1:].sum()
        try:
            while planned < stop and species < most_species:
                stop_if_cancelled()
                _check_species(species)
                window = self._source.next_window(min(max(species, 16), _CHUNK // 4))
                totals = np.concatenate([[total], window.rates]).cumsum()
                edges = np.concatenate([[0], window.times, [window.length]])
                means = np.minimum(totals * (edges[1:] - edges[:-1]), 2.0 * MAX_SIZE)
                steps = self._stream.poisson(means) + 1
                # Past the last draw that can be asked for, the sum could overflow.
                steps[np.cumsum(means) - means > 2.0 * MAX_SIZE] = 1
                numbers = planned + steps.cumsum()
                rates.append(window.rates)
                births.append(numbers[:-1])
                species, total, planned = species + steps.size - 1, totals[-1], int(numbers[-1]) - 1
        finally:
            self._rates, self._births = np.concatenate(rates), np.concatenate(births)
            self._totals, self._planned = np.cumsum(self._rates), planned
            self._counts = np.append(self._counts, np.zeros(species - self._counts.size, np.int64))

    def check_draws(self, m: int) -> None:
        if self.k + m > MAX_SPECIES:
            self._plan(self.n + m, self.k + _PILOT)
            if (left := self.n + m - self._planned) > 0:
                time = left / max(self._totals[-1], 1e-200)
                _check_species(self._rates.size + min(self._source.species_within(time), left))

    def step(self) -> int:
        labels = np.empty(1, np.int32)
        self._pick(labels)
        return int(labels[0])

    def _pick(self, labels: Labels) -> None:
        self._plan(self.n + labels.size)
        state = self._births, self._totals, self._counts, self.n, self.k
        self.k = pick_species(self._stream, *state, labels)
        self.n += labels.size

    def fill(self, labels: Labels, tick: Callable[[float], None]) -> None:
        self._plan(self.n + labels.size)
        for start in range(0, labels.size, _CHUNK):
            self._pick(chunk := labels[start : start + _CHUNK])
            tick(chunk.size)

    def advance(self, m: int, tick: Callable[[float], None]) -> None:
        if m <= min(self.k, _CHUNK):
            return self.fill(np.empty(m, np.int32), tick)
        self._plan(self.n + m)
        k, counts = int(self._births.searchsorted(self.n + m, side="right")), self._counts.copy()
        plan = self._births[:k], self._rates, self._totals
        share_repeats(self._stream, *plan, counts, self.n, self.n + m, stop_if_cancelled)
        self.n, self.k, self._counts = self.n + m, k, counts
        return tick(m)


def _check_species(k: float) -> None:
    if k > MAX_SPECIES:
        raise InfeasibleError(
            f"about {k:.3g} species are more than the {MAX_SPECIES:,} that this prior's urn may"
            " hold; make fewer draws"
        )
