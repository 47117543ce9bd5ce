"""Everything that follows from a bare prediction rule: an urn, S_n, moments and small laws."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from ssp.data.spectrum import NestedSets, Spectrum
from ssp.priors.base import SpeciesSampling
from ssp.priors.laws import Law, TableLaw
from ssp.priors.records import Prediction
from ssp.priors.urn import Engine, own_generator
from ssp.support.arrays import Floats, Ints, Labels
from ssp.support.errors import InfeasibleError
from ssp.support.threads import stop_if_cancelled

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_SPECIES = 10**6  # the function is handed one count for each
MAX_ENTRIES = 2 * 10**8  # counts handed over in one call of ours
MAX_STATES = 25_000  # samples visited for a law: enough for K_30
_CALL_COST = 1000  # of one call to the function, in entries


def grown(counts: Ints, j: int) -> Ints:
    """The counts after a draw of species j, which is new if j is their number."""
    if j == counts.size:
        return np.concatenate([counts, [1]])
    after = counts.copy()
    after[j] += 1
    return after


class _SecondDraw(NamedTuple):
    """The prediction after one more draw. A row for each distinct count, and one for new."""

    others: Floats  # [i, j]: for each other species with the j-th count, if there is one
    same: Floats  # for the species just drawn
    new: Floats


class RulePrior(SpeciesSampling):
    """A prior known only through `chances`, which calls a user's function."""

    #: The largest n for one prediction, and for S_n and variances, which lose log10(n) digits.
    max_size: ClassVar[int]
    max_size_for_differences: ClassVar[int]
    #: The most draws in one call to the urn.
    max_draws: ClassVar[int]

    def chances(self, counts: Ints) -> Floats:
        """The k + 1 probabilities after a possible sample, with the checks that cost nothing."""
        raise NotImplementedError

    def checked_chances(self, counts: Ints) -> Floats:
        """The same, with exchangeability checked around the sample."""
        raise NotImplementedError

    def chances_after(self, counts: Ints, chances: Floats, j: int) -> Floats:
        """The same after a draw of species j, checked against the `chances` before it."""
        return self.chances(grown(counts, j))

    def calls_per_prediction(self, spectrum: Spectrum) -> int:
        raise NotImplementedError

    def expand(self, spectrum: Spectrum, calls: float, max_size: float) -> Ints:
        """One count a species, if so many calls of the function on them are feasible."""
        if spectrum.n > max_size or spectrum.k > MAX_SPECIES:
            raise InfeasibleError(
                f"{self!r} answers this for up to {max_size:,} draws and {MAX_SPECIES:,} species,"
                f" got {spectrum.n:,} and {spectrum.k:,}; the named families and PoissonKingman"
                " go further"
            )
        if calls * (spectrum.k + _CALL_COST) > MAX_ENTRIES:
            raise InfeasibleError(
                f"this needs about {calls:,.0f} calls to the function of {self!r} with"
                f" {spectrum.k:,} counts each, and calls × (counts + {_CALL_COST}) may be at most"
                f" {MAX_ENTRIES:,}; use a smaller sample"
            )
        return spectrum.expand()

    def spectrum_predictive(self, spectrum: Spectrum) -> Prediction:
        counts = self.expand(spectrum, self.calls_per_prediction(spectrum), self.max_size)
        chances = self.checked_chances(counts)
        old = chances[_last_of_each(spectrum)]
        return Prediction(old, float(chances[-1]), old - spectrum.counts / spectrum.n)

    def _two_draws(self, spectrum: Spectrum) -> tuple[Floats, _SecondDraw]:
        calls = (spectrum.counts.size + 2) * self.calls_per_prediction(spectrum)
        counts = self.expand(spectrum, calls, self.max_size_for_differences)
        picks = np.append(_last_of_each(spectrum), counts.size)
        firsts = picks[:-1] - (spectrum.species - 1)
        now = self.checked_chances(counts)[picks]
        second = _SecondDraw(np.zeros((picks.size, firsts.size)), *np.zeros((2, picks.size)))
        for i in np.flatnonzero(now):
            stop_if_cancelled()
            after = self.chances(grown(counts, picks[i]))
            second.others[i] = after[firsts]
            second.same[i], second.new[i] = after[picks[i]], after[-1]
        return now, second

    def smoothness(self, spectrum: Spectrum) -> float:
        now, second = self._two_draws(spectrum)
        old = now[:-1]
        moves = np.abs(second.others[:-1] - old)
        totals = moves @ spectrum.species - np.diagonal(moves) + np.abs(second.same[:-1] - old)
        return float(totals[old > 0].max(initial=0))

    def set_moments(self, sets: NestedSets) -> tuple[Floats, Floats]:
        spectrum = Spectrum.tallied(sets.counts, sets.species)
        now, second = self._two_draws(spectrum)
        v = sets.base_mass
        inside = np.cumsum(sets.species_by_cell(spectrum)[:-1], axis=0)
        # The chance that the first draw is of each kind and in the set, and then the second too.
        first = np.column_stack([inside, v]) * now
        own = second.same - np.append(np.diagonal(second.others), 0)
        then = inside @ second.others.T + own + np.outer(v, second.new)
        mean = first.sum(axis=1)
        return np.minimum(mean, 1), np.maximum((first * (then - mean[:, None])).sum(axis=1), 0)

    def species_law(self, spectrum: Spectrum, m: int, offset: int = 0) -> Law:
        states = _count_states(spectrum, m)
        if states > MAX_STATES:
            raise InfeasibleError(
                f"the exact law under {self!r} would visit more than {MAX_STATES:,} samples, as"
                " for num_species(n) past n=30; sample_num_species and urn(data) draw from it"
            )
        calls = states * self.calls_per_prediction(spectrum)
        start = self.expand(spectrum, calls, self.max_size - m)
        self.checked_chances(start)
        level = {start.tobytes(): 0.0}
        for _ in range(m):
            level = self._next_level(level)
        logs = np.full(m + 1, -np.inf)
        species = [len(key) // start.itemsize - start.size for key in level]
        np.logaddexp.at(logs, species, list(level.values()))
        return TableLaw.normalized(offset, logs[: max(species) + 1])

    def _next_level(self, level: dict[bytes, float]) -> dict[bytes, float]:
        """The log probability of each sample, as ascending counts, one draw later."""
        stop_if_cancelled()
        terms = defaultdict(list)
        for key, log in level.items():
            counts = np.frombuffer(key, np.int64)
            chances = self.chances(counts)
            ends = [*np.flatnonzero(counts[1:] != counts[:-1]).tolist(), counts.size - 1]
            for before, j in zip([-1, *ends], ends, strict=False):
                if chances[j]:
                    terms[grown(counts, j).tobytes()].append(
                        log + math.log((j - before) * chances[j])
                    )
            if chances[-1]:
                terms[np.int64(1).tobytes() + key].append(log + math.log(chances[-1]))
        return {key: float(np.logaddexp.reduce(logs)) for key, logs in terms.items()}

    def check_draws(self, m: int, most: int) -> None:
        if m > most:
            raise InfeasibleError(
                f"{self!r} calls its function at every draw, so this makes at most {most:,} of"
                f" them, not {m:,}; the named families and PoissonKingman go further"
            )

    def urn_engine(self, counts: Ints, generator: "Generator") -> Engine:
        return RuleEngine(self, counts, generator)

    def draw_num_species(
        self, n: int, size: int, generator: "Generator", tick: Callable[[float], None]
    ) -> Ints:
        self.check_draws(n * size, 20 * self.max_draws)
        return super().draw_num_species(n, size, generator, tick)


def _last_of_each(spectrum: Spectrum) -> Ints:
    """Where the last species with each count stands; a draw of it keeps the counts ascending."""
    return np.cumsum(spectrum.species) - 1


def _count_states(spectrum: Spectrum, m: int) -> float:
    """A bound on the samples that fewer than m more draws can lead to."""
    if m > 100:
        return math.inf
    ways = np.zeros(max(m, 1))
    ways[0] = 1
    if spectrum.n == 1:
        parts = [m]
        ways = np.append(ways, 0)
    else:
        parts = [m, *np.minimum(spectrum.species, m).tolist()]
    # The draws that go to one group of like species, or to new ones, form an integer partition.
    for most in parts:
        for part in range(1, most + 1):
            for total in range(part, ways.size):
                ways[total] += ways[total - part]
        if ways.sum() > MAX_STATES:
            break
    return float(ways.sum())


class RuleEngine:
    """An urn that asks the rule at every draw. A call that fails leaves the counts as they were."""

    def __init__(self, prior: RulePrior, counts: Ints, generator: "Generator") -> None:
        self._prior, self._generator = prior, own_generator(generator)
        self._counts, self.n = counts.copy(), int(counts.sum())
        self._chances = np.ones(1)
        if self.n:
            spectrum = Spectrum.of(counts)
            prior.expand(spectrum, prior.calls_per_prediction(spectrum), prior.max_size)
            self._chances = prior.checked_chances(counts)

    @property
    def k(self) -> int:
        return self._counts.size

    def counts(self) -> Ints:
        return self._counts.copy()

    def prob(self, j: int) -> float:
        return float(self._chances[j])

    def step(self) -> int:
        labels = np.empty(1, np.int32)
        self.fill(labels, lambda _: None)
        return int(labels[0])

    def check_draws(self, m: int) -> None:
        most = min(self._prior.max_draws, MAX_ENTRIES // (self.k + _CALL_COST))
        self._prior.check_draws(m, most)

    def fill(self, labels: Labels, tick: Callable[[float], None]) -> None:
        counts, chances = self._counts, self._chances
        for i, uniform in enumerate((1 - self._generator.random(labels.size)).tolist()):
            totals = chances.cumsum()
            labels[i] = j = int(totals.searchsorted(uniform * totals[-1]))
            chances = self._prior.chances_after(counts, chances, j)
            counts = grown(counts, j)
            tick(1)
        self._counts, self._chances, self.n = counts, chances, self.n + labels.size

    def advance(self, m: int, tick: Callable[[float], None]) -> None:
        self.fill(np.empty(m, np.int32), tick)
