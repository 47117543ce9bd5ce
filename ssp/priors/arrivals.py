"""An urn for any prior whose weights can be drawn as they are met.

Give each species a rate, and let it be drawn at the times of a Poisson process. A source tells
when each species is first drawn and what its rate is; the other draws then follow in bulk.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.priors.allocation import CompiledEngine
from ssp.priors.interface import Prior
from ssp.support.arrays import Floats, Generator, Ints
from ssp.support.limits import MAX_PLANNED_SPECIES, MAX_SIZE
from ssp.support.parallel import checkpoint
from ssp_core.births import PlannedBirths
from ssp_core.variates import Stream

_PILOT = 4096  # species whose rates are enough to foresee how many more will come
_WINDOW_SPECIES = 16, 1 << 18  # the least and the most to aim for


class Window(NamedTuple):
    """A stretch of time, and the species that are first drawn in it, in order."""

    length: float
    times: Floats
    rates: Floats


class ArrivalSource(Protocol):
    def next_window(self, species: int) -> Window:
        """The stretch that follows, in which about this many species or fewer should be new."""

    def species_within(self, time: float) -> float:
        """About how many species will be new within so much more time."""


class _Schedule:
    """The draw at which each species is born, planned ahead of the draws made."""

    def __init__(self, source: ArrivalSource, n: int, rates: Floats, stream: Stream) -> None:
        self._source = source
        self._stream = stream
        self._planned = n  # it is settled which draws up to here are births
        self._draws = np.full(rates.size, n)
        self._total = 0.0  # of the rates
        self._odds = self._add(rates)

    def _add(self, rates: Floats) -> Floats:
        """Each rate over the total of those before it. Dust, of rate zero, has odds of zero."""
        totals = np.append(self._total, rates).cumsum()
        self._total = totals[-1]
        with np.errstate(divide="ignore", over="ignore"):
            return np.divide(rates, totals[:-1], np.zeros(rates.size), where=rates > 0)

    def __call__(self, stop: int, most_species: float = np.inf) -> tuple[Ints, Floats]:
        draws = [self._draws]
        odds = [self._odds]
        species = self._draws.size
        try:
            while self._planned < stop and species < most_species:
                checkpoint()
                MAX_PLANNED_SPECIES.check(species, "make fewer draws")
                window = self._source.next_window(int(np.clip(species, *_WINDOW_SPECIES)))
                gaps = np.diff(np.concatenate([[0], window.times, [window.length]]))
                totals = np.append(self._total, window.rates).cumsum()
                repeats = np.minimum(totals * gaps, 2.0 * MAX_SIZE)
                steps = self._stream.poisson(repeats) + 1
                # Past the last draw that can be asked for, the sum could overflow.
                steps[np.cumsum(repeats) - repeats > 2.0 * MAX_SIZE] = 1
                numbers = self._planned + steps.cumsum()
                draws.append(numbers[:-1])
                odds.append(self._add(window.rates))
                species += window.rates.size
                self._planned = int(numbers[-1]) - 1
        finally:
            if len(odds) > 1:
                self._draws = np.concatenate(draws[: len(odds)])
                self._odds = np.concatenate(odds)
        return self._draws, self._odds

    def foresee(self, stop: int, k: int) -> float:
        """About how many species there will be by draw `stop`, if there are k now."""
        self(stop, k + _PILOT)
        if (left := stop - self._planned) <= 0:
            return k
        time = left / max(self._total, 1e-200)
        return self._draws.size + float(min(self._source.species_within(time), left))


class ArrivalEngine(CompiledEngine):
    def __init__(
        self, prior: Prior, source: ArrivalSource, counts: Ints, rates: Floats, generator: Generator
    ) -> None:
        """`rates` are those of `counts`. Without counts, they may hold that of the first draw."""
        n = int(counts.sum())
        schedule = _Schedule(source, max(n, rates.size), rates, Stream(generator))
        births = PlannedBirths(n, counts.size, schedule)
        super().__init__(prior, births=births, stream=Stream(generator), discount=0, counts=counts)

    def prob(self, j: int) -> float:
        spectrum = Spectrum.of(self.counts())
        old, new, _ = self._prior._predict(spectrum)
        return new if j == self.k else float(old[spectrum.counts.searchsorted(self.count(j))])

    def check_draws(self, m: int) -> None:
        if self.k + m > MAX_PLANNED_SPECIES:
            species = self.births.plan.foresee(self.n + m, self.k)
            MAX_PLANNED_SPECIES.check(species, "make fewer draws")
