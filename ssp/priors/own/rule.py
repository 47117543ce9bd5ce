"""Everything that follows from a bare prediction rule: an urn, S_n, moments and small laws."""

import math
from collections import defaultdict
from typing import ClassVar, NamedTuple

import numpy as np

from ssp.data.spectrum import NestedSets, Spectrum
from ssp.numerics.variates import own_generator
from ssp.priors.interface import Prior
from ssp.priors.laws import Law, TableLaw
from ssp.priors.records import Prediction
from ssp.priors.urn import Engine
from ssp.support.arrays import Floats, Generator, Ints, Labels
from ssp.support.limits import (
    MAX_RULE_COUNTS,
    MAX_RULE_SAMPLES,
    MAX_RULE_SPECIES,
    Cap,
)
from ssp.support.parallel import Tick, checkpoint

_CALL_COST = 1000  # of one call to the function, in counts handed over
_GO_FURTHER = "the named families and PoissonKingman go further"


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


class RulePrior(Prior):
    """A prior known only through `_chances_of`, which calls a user's function."""

    #: The largest n for one prediction, and for S_n and variances, which lose log10(n) digits.
    _max_size: ClassVar[int]
    _max_size_for_differences: ClassVar[int]
    #: The most draws in one call to the urn.
    _max_draws: ClassVar[int]

    def _chances_of(self, counts: Ints) -> Floats:
        """The k + 1 probabilities after a possible sample, with the checks that cost nothing."""
        raise NotImplementedError

    def _checked_chances(self, counts: Ints) -> Floats:
        """The same, with exchangeability checked around the sample."""
        raise NotImplementedError

    def _chances_after(self, counts: Ints, chances: Floats, j: int) -> Floats:
        """The same after a draw of species j, checked against the `chances` before it."""
        return self._chances_of(grown(counts, j))

    def _calls_per_prediction(self, spectrum: Spectrum) -> int:
        raise NotImplementedError

    def _expand(self, spectrum: Spectrum, calls: float, max_size: float) -> Ints:
        """One count a species, if so many calls of the function on them are feasible."""
        Cap(max_size, "draws for this call to a user's rule").check(spectrum.n, _GO_FURTHER)
        MAX_RULE_SPECIES.check(spectrum.k, _GO_FURTHER)
        MAX_RULE_COUNTS.check(float(calls * (spectrum.k + _CALL_COST)), "use a smaller sample")
        return spectrum.expand()

    def _predict(self, spectrum: Spectrum) -> Prediction:
        counts = self._expand(spectrum, self._calls_per_prediction(spectrum), self._max_size)
        chances = self._checked_chances(counts)
        old = chances[_last_of_each(spectrum)]
        return Prediction(old, float(chances[-1]), old - spectrum.counts / spectrum.n)

    def _two_draws(self, spectrum: Spectrum) -> tuple[Floats, _SecondDraw]:
        calls = (spectrum.counts.size + 2) * self._calls_per_prediction(spectrum)
        counts = self._expand(spectrum, calls, self._max_size_for_differences)
        picks = np.append(_last_of_each(spectrum), counts.size)
        firsts = picks[:-1] - (spectrum.species - 1)
        now = self._checked_chances(counts)[picks]
        second = _SecondDraw(np.zeros((picks.size, firsts.size)), *np.zeros((2, picks.size)))
        for i in np.flatnonzero(now):
            checkpoint()
            after = self._chances_of(grown(counts, picks[i]))
            second.others[i] = after[firsts]
            second.same[i] = after[picks[i]]
            second.new[i] = after[-1]
        return now, second

    def _smoothness(self, spectrum: Spectrum) -> float:
        now, second = self._two_draws(spectrum)
        old = now[:-1]
        moves = np.abs(second.others[:-1] - old)
        totals = moves @ spectrum.species - np.diagonal(moves) + np.abs(second.same[:-1] - old)
        return float(totals[old > 0].max(initial=0))

    def _set_moments(self, sets: NestedSets) -> tuple[Floats, Floats]:
        spectrum = sets.spectrum
        now, second = self._two_draws(spectrum)
        v = sets.base_mass
        inside = np.cumsum(sets.species_by_cell(spectrum)[:-1], axis=0)
        # The chance that the first draw is of each kind and in the set, and then the second too.
        first = np.column_stack([inside, v]) * now
        own = second.same - np.append(np.diagonal(second.others), 0)
        then = inside @ second.others.T + own + np.outer(v, second.new)
        mean = first.sum(axis=1)
        return np.minimum(mean, 1), np.maximum((first * (then - mean[:, None])).sum(axis=1), 0)

    def _species_law(self, spectrum: Spectrum, m: int, offset: int = 0) -> Law:
        states = _count_states(spectrum, m)
        MAX_RULE_SAMPLES.check(states, "past n=30, sample_num_species and urn(data) draw from it")
        calls = states * self._calls_per_prediction(spectrum)
        start = self._expand(spectrum, calls, self._max_size - m)
        self._checked_chances(start)
        level = {start.tobytes(): 0.0}
        for _ in range(m):
            level = self._next_level(level)
        logs = np.full(m + 1, -np.inf)
        species = [len(key) // start.itemsize - start.size for key in level]
        np.logaddexp.at(logs, species, list(level.values()))
        return TableLaw.normalized(offset, logs[: max(species) + 1])

    def _next_level(self, level: dict[bytes, float]) -> dict[bytes, float]:
        """The log probability of each sample, as ascending counts, one draw later."""
        checkpoint()
        terms = defaultdict(list)
        for key, log in level.items():
            counts = np.frombuffer(key, np.int64)
            chances = self._chances_of(counts)
            ends = [*np.flatnonzero(counts[1:] != counts[:-1]).tolist(), counts.size - 1]
            for before, j in zip([-1, *ends], ends, strict=False):
                if chances[j]:
                    terms[grown(counts, j).tobytes()].append(
                        log + math.log((j - before) * chances[j])
                    )
            if chances[-1]:
                terms[np.int64(1).tobytes() + key].append(log + math.log(chances[-1]))
        return {key: float(np.logaddexp.reduce(logs)) for key, logs in terms.items()}

    def _urn_engine(self, counts: Ints, generator: Generator) -> Engine:
        return RuleEngine(self, counts, generator)

    def _draw_num_species(self, n: int, size: int, generator: Generator, tick: Tick) -> Ints:
        _check_draws(n * size, 20 * self._max_draws)
        return super()._draw_num_species(n, size, generator, tick)


def _check_draws(m: int, most: int) -> None:
    Cap(most, "draws, each of which calls the prior's function,").check(m, _GO_FURTHER)


def _last_of_each(spectrum: Spectrum) -> Ints:
    """Where the last species with each count stands; a draw of it keeps the counts ascending."""
    return np.cumsum(spectrum.species) - 1


def _count_states(spectrum: Spectrum, m: int) -> float:
    """A bound on the samples that fewer than m more draws can lead to."""
    if m > 100:  # far past the limit, and slow to count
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
        if ways.sum() > MAX_RULE_SAMPLES:
            break
    return float(ways.sum())


class RuleEngine:
    """An urn that asks the rule at every draw. A call that fails leaves the counts as they were."""

    def __init__(self, prior: RulePrior, counts: Ints, generator: Generator) -> None:
        self._prior = prior
        self._generator = own_generator(generator)
        self._counts = counts.copy()
        self.n = int(counts.sum())
        self._chances = np.ones(1)
        if self.n:
            spectrum = Spectrum.of(counts)
            prior._expand(spectrum, prior._calls_per_prediction(spectrum), prior._max_size)
            self._chances = prior._checked_chances(counts)

    @property
    def k(self) -> int:
        return self._counts.size

    def counts(self) -> Ints:
        return self._counts.copy()

    def prob(self, j: int) -> float:
        return float(self._chances[j])

    def step(self) -> int:
        labels = np.empty(1, np.int32)
        self.fill(labels, checkpoint)
        return int(labels[0])

    def check_draws(self, m: int) -> None:
        most = min(self._prior._max_draws, MAX_RULE_COUNTS // (self.k + _CALL_COST))
        _check_draws(m, most)

    def fill(self, labels: Labels, tick: Tick) -> None:
        counts = self._counts
        chances = self._chances
        for i, uniform in enumerate((1 - self._generator.random(labels.size)).tolist()):
            totals = chances.cumsum()
            labels[i] = j = int(totals.searchsorted(uniform * totals[-1]))
            chances = self._prior._chances_after(counts, chances, j)
            counts = grown(counts, j)
            tick(1)
        self._counts = counts
        self._chances = chances
        self.n += labels.size

    def advance(self, m: int, tick: Tick) -> None:
        self.fill(np.empty(m, np.int32), tick)
