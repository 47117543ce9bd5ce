"""Sampling under any Gibbs prior: the family's births, and one of the two shared allocators."""

import math
from copy import copy

import numpy as np

from ssp.numerics.variates import beta_shares
from ssp.priors.allocation import CHUNK, CompiledEngine, fill_labels
from ssp.priors.gibbs.rule import GibbsPrior
from ssp.priors.interface import NO_COUNTS
from ssp.priors.records import Weights
from ssp.support.arrays import Generator, Ints, Labels
from ssp.support.limits import MAX_SCANNED_DRAWS, MAX_URN_SPECIES
from ssp.support.parallel import Tick, checkpoint
from ssp_core.births import Births, ScannedBirths
from ssp_core.priors.copying import fill_by_copying
from ssp_core.priors.urn import Allocator
from ssp_core.variates import Stream

_SHORT = 2**18  # draws, for which copying is the quicker whatever the births
_DRAWS_PER_ATOM = 16  # to make for a random measure, where each costs time


def start_births(prior: GibbsPrior, n: int, k: int, generator: Generator) -> Births:
    """The family's births from (n, k), which may be (0, 0)."""
    births = prior.births(max(n, 1), max(k, 1), generator)
    if n == 0:
        births.rewind()
    return births


def expected_species(prior: GibbsPrior, n: int, k: int, m: int) -> float:
    """The mean number of species after m more draws."""
    if n == 0:
        n = 1
        k = 1
        m -= 1
    return k + float(prior.new_species_moments(n, k, m)[0])


class GibbsEngine(CompiledEngine):
    """The compiled urn, with the prediction rule of its prior."""

    def __init__(self, prior: GibbsPrior, counts: Ints, generator: Generator) -> None:
        births = start_births(prior, int(counts.sum()), counts.size, generator)
        stream = Stream(generator)
        super().__init__(
            prior, births=births, stream=stream, discount=prior.discount, counts=counts
        )

    def prob(self, j: int) -> float:
        old, new = self._prior._next_weights(self.n, self.k)
        return float(new if j == self.k else (self.count(j) - self._prior.discount) * old)

    def check_draws(self, m: int) -> None:
        self._prior._check_draws(self.n, self.k, m)


def _births_are_dense(births: Births, stream: Stream, n: int) -> bool:
    """Whether copying will beat a weight for each species, as a short trial run suggests."""
    if n < _SHORT:
        return True
    trial = copy(births)
    early, late = (trial.count(stream, n // part, checkpoint) for part in (256, 128))
    growth = math.log2(late / early)
    at_end, at_table_size = (late * (draws / trial.n) ** growth for draws in (n, 2**16))
    # Weights lose where births are frequent, or where most cells of the lookup table are shared.
    return at_end > n / 32 or at_table_size > 2**15


def draw_labels(prior: GibbsPrior, n: int, generator: Generator, tick: Tick) -> Labels:
    labels = np.empty(n, np.int32)
    if n == 0:
        return labels
    births = start_births(prior, 0, 0, generator)
    stream = Stream(generator)
    if n <= np.iinfo(np.int32).max and _births_are_dense(births, stream, n):
        fill_by_copying(births, stream, prior.discount, labels, tick)
    else:
        urn = Allocator(births, stream, prior.discount, NO_COUNTS, checkpoint)
        fill_labels(urn, labels, tick, keep_counts=False)
    return labels


def _most_unseen(prior: GibbsPrior, n: int, k: int) -> float:
    """A mass that the unseen species exceed with a chance of at most 1 in 900 (Chebyshev)."""
    return prior._next_weights(n, k)[1] + 30 * np.sqrt(prior.unseen_variance(n, k))


def weights_by_births(
    prior: GibbsPrior, n: int, k: int, max_new: int, tolerance: float, generator: Generator
) -> Weights:
    """Run the births on; share the mass as the urn does. `seen` is the total of the k species."""
    stream = Stream(generator)
    births = prior.births(n, k, generator)
    pieces = [np.empty(0, np.int64)]
    stop = end = prior._max_size
    if isinstance(births, ScannedBirths):
        stop = min(n + _DRAWS_PER_ATOM * max_new, end)
        end = min(n + MAX_SCANNED_DRAWS, end)
    while births.k - k < min(max_new, MAX_URN_SPECIES) and births.n < stop:
        pieces.append(births.times(stream, stop, min(max_new - births.k + k, CHUNK)))
        checkpoint()
        # Where every draw costs time, only a tolerance is a reason to go further.
        if births.n == stop and 0 < tolerance < _most_unseen(prior, stop, births.k):
            stop = min(stop + stop // 2 + 1, end)
    draws = np.concatenate(pieces)
    earlier = prior._seen_weight(draws - 1, k + np.arange(draws.size))
    own, others = beta_shares(1 - prior.discount, earlier, stream)
    listed, unlisted = prior.draw_unseen(births.n, births.k, np.ones(1), 1, generator)
    totals = np.cumprod(np.append(others, listed)[::-1], dtype=np.float64)[::-1]
    return Weights(totals[:1], own * totals[1:], 0.0, unlisted.item())
