"""Priors from a user's EPPF or prediction rule, and the checks that these are what they claim.

On entry, every sample of up to `EXHAUSTIVE` draws is checked, so that a counterexample is the
smallest, and then a few samples of each size up to `WALKED`. Later calls check the samples
that they use.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.numerics.roots import first_true
from ssp.priors.interface import ONE_DRAW
from ssp.priors.own.callbacks import ACCURACY, call, call_for_log, check_callable, describe
from ssp.priors.own.rule import RulePrior, grown
from ssp.support.arrays import Floats, Ints
from ssp.support.checks import set_fields
from ssp.support.limits import MAX_SIZE, ImpossibleDataError
from ssp.support.parallel import checkpoint

EXHAUSTIVE = 8
WALKED = 64
WALKED_LATER = 4096  # once a prediction rule is asked about a sample larger than WALKED


def _singletons(counts: Ints) -> int:
    return counts.size


def _two_blocks(counts: Ints) -> int:
    return int(counts.size == 1)


def _staircase(counts: Ints) -> int:
    """The next draw on the way to k, k - 1, ..., 1."""
    level = np.flatnonzero(counts - np.append(counts[1:], 0) > 1)
    return int(level[0]) + 1 if level.size else 0


@dataclass(frozen=True, repr=False)
class OwnRule(RulePrior):
    """`rule` is the user's function; its usual name is taken by the method that it defines."""

    rule: Callable[[Any], Any]
    _known: dict[bytes, Floats] = field(default_factory=dict, init=False, repr=False, compare=False)

    def _ask(self, counts: Ints) -> Floats:
        raise NotImplementedError

    def _chances_of(self, counts: Ints) -> Floats:
        known = self._known.get(counts.tobytes()) if counts.size <= EXHAUSTIVE else None
        return self._ask(counts) if known is None else known

    def _check_on_entry(self) -> None:
        level = [ONE_DRAW]
        for _ in range(EXHAUSTIVE):
            self._known.update({counts.tobytes(): self._ask(counts) for counts in level})
            for counts in level:
                self._check_whole(counts)
            after = (
                grown(c, j) for c in level for j in np.flatnonzero(self._chances_of(c)).tolist()
            )
            level = list({counts.tobytes(): counts for counts in after}.values())
        self._walk([_singletons, _two_blocks, _staircase], WALKED)

    def _check_whole(self, counts: Ints) -> None:
        raise NotImplementedError

    def _walk(self, plans: list[Callable[[Ints], int]], steps: int) -> None:
        states = [(ONE_DRAW, self._chances_of(ONE_DRAW))] * len(plans)
        for _ in range(steps - 1):
            for i, (counts, chances) in enumerate(states):
                j = plans[i](counts)
                j = j if chances[j] else int(np.argmax(chances / np.append(counts, 1) ** 2))
                states[i] = grown(counts, j), self._chances_after(counts, chances, j)

    @cached_property
    def max_species(self) -> float:
        for k in range(1, WALKED):
            if self._chances_of(np.ones(k, np.int64))[-1] == 0:
                return k
        return math.inf

    def _impossible(self, counts: Ints) -> ImpossibleDataError:
        return ImpossibleDataError(
            f"{self!r} gives probability zero to {describe('counts', counts)}"
        )


@dataclass(frozen=True, repr=False)
class EppfRule(OwnRule):
    """The work behind `SpeciesSampling.from_eppf`."""

    _max_size = 5 * 10**6
    _max_size_for_differences = 10**5
    _max_draws = 20_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_callable("log_eppf", self.rule)
        if abs(first := self._log(ONE_DRAW)) > ACCURACY:
            raise ValueError(f"an EPPF has p([1]) = 1, but log_eppf([1]) is {first:.9g} and not 0")
        self._check_on_entry()

    def _log(self, counts: Ints) -> float:
        return call_for_log("log_eppf", self.rule, counts)

    def _ask(self, counts: Ints) -> Floats:
        if (here := self._log(counts)) == -math.inf:
            raise self._impossible(counts)
        _, picks, kinds = np.unique(counts, return_index=True, return_inverse=True)
        logs = np.array([self._log(grown(counts, j)) for j in (*picks, counts.size)])
        chances = np.exp(np.minimum(logs - here, 700))[np.append(kinds, -1)]
        if abs(chances.sum() - 1) > ACCURACY:
            self._check_whole(counts)  # asymmetry would make the sum above a wrong one to report
            raise ValueError(
                f"log_eppf breaks the addition rule at {describe('counts', counts)}: the samples"
                f" one draw later have {chances.sum():.9g} times its probability"
            )
        return chances / chances.sum()

    def _check_order(self, counts: Ints) -> None:
        ordered = np.sort(counts)
        other = ordered[::-1] if np.array_equal(counts, ordered) else ordered
        first = self._log(counts)
        second = self._log(other)
        if not math.isclose(first, second, rel_tol=1e-14, abs_tol=ACCURACY):
            raise ValueError(
                f"log_eppf is not symmetric: {describe('log_eppf', counts)} is {first:.9g}, but"
                f" {describe('log_eppf', other)} is {second:.9g}"
            )

    def _check_whole(self, counts: Ints) -> None:
        for j in range(counts.size + 1) if counts.size <= EXHAUSTIVE else (0, counts.size):
            self._check_order(grown(counts, j))

    def _checked_chances(self, counts: Ints) -> Floats:
        self._check_order(counts)
        return self._chances_of(counts)

    def _chances_after(self, counts: Ints, chances: Floats, j: int) -> Floats:
        after = grown(counts, j)
        return (
            self._chances_of(after) if after.sum() <= EXHAUSTIVE else self._checked_chances(after)
        )

    def _calls_per_prediction(self, spectrum: Spectrum) -> int:
        return spectrum.counts.size + 2

    def _require_possible(self, spectrum: Spectrum) -> None:
        super()._require_possible(spectrum)
        if (
            spectrum.k
            and self._log(counts := self._expand(spectrum, 1, self._max_size)) == -math.inf
        ):
            raise self._impossible(counts)

    def _log_eppf(self, spectrum: Spectrum) -> float:
        if spectrum.k > self.max_species:
            return -math.inf
        counts = self._expand(spectrum, self._calls_per_prediction(spectrum), self._max_size)
        if (value := self._log(counts)) > -math.inf:
            self._checked_chances(counts)
        return value


@dataclass(frozen=True, repr=False)
class PredictiveRule(OwnRule):
    """The work behind `SpeciesSampling.from_predictive`."""

    _max_size = MAX_SIZE - 2
    _max_size_for_differences = 10**10
    _max_draws = 100_000
    _walked_far = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_callable("predictive", self.rule)
        self._check_on_entry()

    def _ask(self, counts: Ints) -> Floats:
        chances = call("predictive", self.rule, counts)
        if chances.shape != (counts.size + 1,):
            fault = f"{counts.size + 1} probabilities, the last for a new species"
        elif math.isnan(least := chances.min()):
            fault = "probabilities and not NaN"
        elif least < -1e-15:
            fault = "probabilities, which cannot be negative"
        elif not abs((total := chances.sum()) - 1) <= ACCURACY:
            fault = f"probabilities that sum to 1, not to {total:.9g}"
        else:
            if chances[-1] * counts.sum() < 1e-14:  # a zero that was rounded, as in 2.1 - 3 * 0.7
                chances[-1] = 0
            return np.maximum(chances, 0) / total
        raise ValueError(
            f"{describe('predictive', counts)} must return {fault}; got {describe('', chances)}"
        )

    def _check_square(self, counts: Ints, chances: Floats, i: int, j: int, after: Floats) -> None:
        """Draws of i and j must be as likely in either order; `after` follows a draw of i."""
        one = chances[i] * after[-1 if j == counts.size else j]
        other = (
            chances[j]
            and chances[j] * self._chances_of(grown(counts, j))[-1 if i == counts.size else i]
        )
        # A rule may form one probability as one less the others, and so lose its last digits.
        if abs(one - other) > ACCURACY * one + 1e-15 * max(chances[i], chances[j]):
            first, second = (
                "a new species" if s == counts.size else f"species {s}" for s in (i, j)
            )
            raise ValueError(
                f"predictive is not exchangeable: after {describe('counts', counts)}, {first} and"
                f" then {second} has probability {one:.9g}, but the other order has {other:.9g}"
            )

    def _check_order(self, counts: Ints, chances: Floats, order: Ints) -> None:
        """The probabilities must move with the species."""
        moved = self._chances_of(counts[order])
        if not np.allclose(moved, np.append(chances[order], chances[-1]), ACCURACY, 1e-15):
            raise ValueError(
                f"predictive is not exchangeable: it depends on the order of the species, for"
                f" {describe('predictive', counts)} is {describe('', chances)} and"
                f" {describe('predictive', counts[order])} is {describe('', moved)}"
            )

    def _check_whole(self, counts: Ints) -> None:
        chances = self._chances_of(counts)
        for j in range(counts.size - 1):
            order = np.arange(counts.size)
            order[[j, j + 1]] = j + 1, j
            self._check_order(counts, chances, order)
        kinds = [*np.unique(counts, return_index=True)[1].tolist(), counts.size]
        self._check_pairs(counts, chances, kinds)

    def _check_pairs(self, counts: Ints, chances: Floats, species: list[int]) -> None:
        for i, j in itertools.combinations(sorted(species, key=lambda s: -chances[s]), 2):
            if chances[i]:
                self._check_square(counts, chances, i, j, self._chances_of(grown(counts, i)))

    def _checked_chances(self, counts: Ints) -> Floats:
        chances = self._chances_of(counts)
        if counts.sum() > WALKED and not self._walked_far:
            self._walk([_staircase], WALKED_LATER)
            set_fields(self, _walked_far=True)
        if counts.sum() > EXHAUSTIVE:
            self._check_order(counts, chances, np.roll(np.arange(counts.size), 1))
            ends = {int(counts.argmin()), int(counts.argmax()), counts.size}
            self._check_pairs(counts, chances, list(ends))
        return chances

    def _chances_after(self, counts: Ints, chances: Floats, j: int) -> Floats:
        after = self._chances_of(grown(counts, j))
        self._check_square(counts, chances, j, 0 if j == counts.size else counts.size, after)
        return after

    def _calls_per_prediction(self, spectrum: Spectrum) -> int:
        return 1

    def _require_possible(self, spectrum: Spectrum) -> None:
        """A species that can be seen twice can be seen any number of times, so two are enough."""
        super()._require_possible(spectrum)
        if spectrum.k == 0:
            return
        counts = self._expand(spectrum, 1, self._max_size)
        repeated = spectrum.k - spectrum.singletons
        for k in _ladder(spectrum.k):
            if self._is_closed(k):
                most = first_true(self._is_closed, 1, k)
                self._chances_of(np.ones(most, np.int64))  # raises unless the zero is a true one
                raise self._impossible(counts)
        for j in _ladder(repeated + 1):
            if self._chances_of(1 + (np.arange(spectrum.k) < j - 1))[j - 1] == 0:
                raise self._impossible(counts)

    def _is_closed(self, k: int) -> bool:
        """Whether no species can follow k singletons. Past that point a formula may go negative."""
        return bool((call("predictive", self.rule, np.ones(k, np.int64)).ravel()[-1:] <= 0).any())

    def _log_eppf(self, spectrum: Spectrum) -> float:
        """The product of the rule along one order of the draws, checked at every draw."""
        target = self._expand(spectrum, 2 * spectrum.n, self._max_size)[::-1]
        counts = ONE_DRAW
        chances = self._chances_of(ONE_DRAW)
        logs = []
        for j in np.repeat(np.arange(target.size), target)[1:].tolist():
            if chances[j] == 0:
                return -math.inf
            checkpoint()
            logs.append(math.log(chances[j]))
            counts, chances = grown(counts, j), self._chances_after(counts, chances, j)
        return math.fsum(logs)


def _ladder(stop: int) -> Iterator[int]:
    """1, 2, ... with widening steps, ending at stop - 1."""
    size = 1
    while size < stop:
        yield size
        size = max(min(size * 5 // 4, stop - 1), size + 1)
