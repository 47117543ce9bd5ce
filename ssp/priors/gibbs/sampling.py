"""Sampling under any Gibbs prior: the family's births, and one of the two shared allocators."""

import math
from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp.priors.feasibility import MAX_SCANNED, MAX_SPECIES, check_species
from ssp.priors.records import Weights
from ssp.support.arrays import Floats, Ints, Labels
from ssp.support.threads import stop_if_cancelled
from ssp_core.births import Births
from ssp_core.copying import fill_by_copying
from ssp_core.stable import log_tilted_stable
from ssp_core.urn import Allocator
from ssp_core.variates import Stream

if TYPE_CHECKING:
    from numpy.random import Generator

    from ssp.priors.gibbs.family import Gibbs

CHUNK = 1 << 21  # draws between chances for Ctrl-C


def start_births(prior: "Gibbs", n: int, k: int, generator: "Generator") -> Births:
    """The family's births from (n, k), which may be (0, 0)."""
    births = prior.births(max(n, 1), max(k, 1), generator)
    if n == 0:
        births.rewind()
    return births


def expected_species(prior: "Gibbs", n: int, k: int, m: int) -> float:
    """The mean number of species after m more draws."""
    if n == 0:
        n, k, m = 1, 1, m - 1
    return k + float(prior.new_species_moments(n, k, m)[0])


class GibbsEngine(Allocator):
    """The compiled urn, with the prediction rule of its prior."""

    def __init__(self, prior: "Gibbs", counts: Ints, generator: "Generator") -> None:
        births = start_births(prior, int(counts.sum()), counts.size, generator)
        super().__init__(births, Stream(generator), prior.discount, counts)
        self._prior = prior

    def __getstate__(self) -> tuple[Any, ...]:
        return self._prior, super().__getstate__()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._prior, core = state
        super().__setstate__(core)

    def prob(self, j: int) -> float:
        old, new = self._prior.next_weights(self.n, self.k)
        return float(new if j == self.k else (self.count(j) - self._prior.discount) * old)

    def check_draws(self, m: int) -> None:
        self._prior.check_draws(self.n, self.k, m)

    def fill(self, labels: Labels, tick: Callable[[float], None]) -> None:
        _fill(self, labels, tick, keep_counts=True)

    def advance(self, m: int, tick: Callable[[float], None]) -> None:
        if 8 * m < self.k:
            self.fill(np.empty(m, np.int32), tick)
        else:
            self.skip(m, check_species, tick)


def _fill(
    core: Allocator, labels: Labels, tick: Callable[[float], None], keep_counts: bool
) -> None:
    for start in range(0, labels.size, CHUNK):
        chunk = labels[start : start + CHUNK]
        core.draw_into(chunk, keep_counts)
        check_species(core.k)
        tick(chunk.size)


def _births_are_dense(births: Births, stream: Stream, n: int) -> bool:
    """Whether copying will beat a weight for each species, as a short trial run suggests."""
    if n < 2**18:
        return True
    trial = copy(births)
    early, late = (trial.count(stream, n >> shift, lambda _: None) for shift in (8, 7))
    growth = math.log2(late / early)
    at_end, at_table_size = (late * (draws / trial.n) ** growth for draws in (n, 2**16))
    return at_end > n / 32 or at_table_size > 2**15


def draw_labels(
    prior: "Gibbs", n: int, generator: "Generator", tick: Callable[[float], None]
) -> Labels:
    labels = np.empty(n, np.int32)
    if n == 0:
        return labels
    births, stream = start_births(prior, 0, 0, generator), Stream(generator)
    if n <= np.iinfo(np.int32).max and _births_are_dense(births, stream, n):
        fill_by_copying(births, stream, prior.discount, labels, tick)
    else:
        core = Allocator(births, stream, prior.discount, np.empty(0, np.int64))
        _fill(core, labels, tick, keep_counts=False)
    return labels


def normalize_logs(logs: Floats) -> Floats:
    """Shares along the last axis, from masses given as logs."""
    masses = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return masses / masses.sum(axis=-1, keepdims=True)


def log_gammas(shapes: Floats, stream: Stream) -> Floats:
    """Logs of gamma variates, which would round to zero at small shapes."""
    return stream.log_gamma(np.ravel(shapes).astype(np.float64, copy=False)).reshape(shapes.shape)


def dirichlet(shapes: Floats, stream: Stream) -> Floats:
    """A Dirichlet draw along the last axis; a shape may be zero."""
    return normalize_logs(log_gammas(shapes, stream))


def log_generalized_gamma(s: float, tilts: Floats, base_masses: Floats, stream: Stream) -> Floats:
    """Log masses, (draws, cells), of generalized gamma measures whose totals have these tilts."""
    cell_tilts = np.outer(tilts, base_masses)
    return log_tilted_stable(stream, s, cell_tilts.ravel()).reshape(cell_tilts.shape)


def _most_unseen(prior: "Gibbs", n: int, k: int) -> float:
    """A mass that the unseen species are very unlikely to exceed."""
    return prior.next_weights(n, k)[1] + 30 * np.sqrt(prior.unseen_variance(n, k))


def weights_by_births(
    prior: "Gibbs", n: int, k: int, max_new: int, tolerance: float, generator: "Generator"
) -> Weights:
    """Run the births on; share the mass as the urn does. `seen` is the total of the k species."""
    stream, births = Stream(generator), prior.births(n, k, generator)
    pieces = [np.empty(0, np.int64)]
    stop = end = prior.max_size
    if prior.scans_births:
        stop, end = min(n + 16 * max_new, end), min(n + MAX_SCANNED, end)
    while births.k - k < min(max_new, MAX_SPECIES) and births.n < stop:
        pieces.append(births.times(stream, stop, min(max_new - births.k + k, CHUNK)))
        stop_if_cancelled()
        # Where every draw costs time, only a tolerance is a reason to go further.
        if births.n == stop and 0 < tolerance < _most_unseen(prior, stop, births.k):
            stop = min(stop + stop // 2 + 1, end)
    draws = np.concatenate(pieces)
    earlier = prior.seen_weight(draws - 1, k + np.arange(draws.size))
    shapes = np.stack([np.full(draws.size, 1 - prior.discount), earlier], axis=-1)
    own, others = dirichlet(shapes, stream).T
    listed, unlisted = prior.draw_unseen(births.n, births.k, np.ones(1), 1, generator)
    totals = np.cumprod(np.append(others, listed)[::-1], dtype=np.float64)[::-1]
    return Weights(totals[:1], own * totals[1:], 0.0, unlisted.item())
