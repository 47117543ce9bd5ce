"""Running the chains, and what is kept of them. ssp_core/mixture/chain.pyx has the sampler."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ssp.mixtures.components import Mixtures
from ssp.mixtures.kernel import Model
from ssp.priors.gibbs.family import Gibbs
from ssp.support.arrays import Floats, Generator, Ints, Labels, log_of
from ssp.support.parallel import Tick, checkpoint, map_tasks
from ssp.support.progress import Progress
from ssp_core.mixture.chain import Chain
from ssp_core.mixture.kernel import LOG_WEIGHT, as_columns
from ssp_core.mixture.partition import Partition
from ssp_core.variates import Stream

# Partitions are kept up to this many labels in all, but never fewer than FEWEST_PARTITIONS.
_KEPT_LABELS = 1 << 22
FEWEST_PARTITIONS = 100
# A chain starts on at most this many points for each column. Each stage of its start takes a tenth
# of the burn-in's sweeps, and visits at least _STAGE_VISITS points.
_FIRST_POINTS = 128
_STAGE_VISITS = 10_000
# The steps of one compiled call visit about this many points.
_SLICE_POINTS = 1 << 18
# Splits and merges per sweep, for each cluster of typical size.
_ATTEMPTS = 0.45


@dataclass(frozen=True, eq=False)
class Draws:
    """All chains, end to end.

    Attributes
    ----------
    clusters
        The occupied clusters of each draw, weighted by the chance that the next point joins them.
    sizes
        How many points each of those holds.
    prob_new
        For each draw, the chance that the next point opens a cluster.
    kept, partitions
        The draws whose labels are kept, and those labels, of shape (kept, points).
    order
        The index in the data of each of those points.
    """

    clusters: Mixtures
    sizes: Labels
    prob_new: Floats
    kept: Ints
    partitions: np.ndarray
    order: Ints

    @property
    def states(self) -> Floats:
        """One component of each draw."""
        return self.clusters.rows[self.clusters.bounds[:-1]]


def spaced(total: int, count: int) -> Ints:
    """`count` indices spread evenly over range(total), the last among them."""
    return (np.arange(1, count + 1) * total - 1) // count


class LogRatios:
    """log V(n, k + 1) / V(n, k) by k, tabulated once for all chains, as far as any has gone."""

    def __init__(self, prior: Gibbs, n: int) -> None:
        self._prior = prior
        self._n = n
        self._table = np.full(1, -np.inf)
        self._lock = threading.Lock()

    def __call__(self, most: int) -> Floats:
        with self._lock:
            while len(self._table) <= most:
                # Always the same pieces, so that no rounding depends on which chain asks first.
                k = np.arange(len(self._table), 2 * len(self._table) + 15)
                logs = np.full(k.size, -np.inf)
                possible = k[k < min(self._n, self._prior.max_species)]
                if possible.size:
                    logs[: possible.size] = self._prior._log_new_odds(self._n - 1, possible)
                self._table = np.concatenate([self._table, logs])
            return self._table


class Sampler:
    """Chains on the standardized points `z`, taken in the random `order`."""

    def __init__(self, z: Floats, order: Ints, prior: Gibbs, model: Model) -> None:
        self._n = len(z)
        self._order = order
        self._prior = prior
        self._model = model
        self._columns = as_columns(z[order])
        self._ratios = LogRatios(prior, self._n)

    def start(self, labels: Labels, generator: Generator) -> Chain:
        """A chain on the first len(labels) points."""
        kernel = self._model.for_chain(self._columns, generator)
        partition = Partition(kernel, self._columns, labels, self._prior.discount, self._ratios)
        return Chain(partition, Stream(generator), checkpoint)

    def run(
        self,
        generators: "list[Generator]",
        draws: int,
        burn: int,
        workers: int | None,
        progress: bool,
    ) -> Draws:
        chains = len(generators)
        wanted = max(_KEPT_LABELS // self._n, FEWEST_PARTITIONS)
        keep = np.zeros((chains, draws), np.uint8)
        keep.flat[spaced(keep.size, min(wanted, keep.size))] = 1

        def one_chain(index: int) -> list[tuple[np.ndarray, ...]]:
            chain = self._warm_start(index, burn, generators[index])
            for piece in self._slices(burn, bar.advance):
                chain.advance(piece.stop - piece.start)
                self._tune(chain)
            pieces = self._slices(draws, bar.advance)
            return [_record(chain, keep[index, piece]) for piece in pieces]

        with Progress(chains * (draws + burn), "sweeps", progress) as bar:
            records = map_tasks(one_chain, range(chains), workers)
        return self._collect([piece for chain in records for piece in chain], np.flatnonzero(keep))

    def _warm_start(self, index: int, burn: int, generator: Generator) -> Chain:
        """Start on a few points, where moves are cheap and easy, and quadruple them in stages.

        Chains start in turn from one cluster and from many, so that their agreement counts.
        """
        stages = [self._n]
        d = len(self._columns)
        while stages[-1] > _FIRST_POINTS * d:
            stages.append(stages[-1] // 4)
        points = stages.pop()
        group_size = 4 * d - 3  # one point on the line; in space, enough to show a shape
        groups = min(points // group_size, self._prior.max_species) if index % 2 else 1
        chain = self.start(_cells(self._columns[:, :points].T, int(groups), generator), generator)
        for following in reversed(stages):
            self._tune(chain)
            chain.advance(max(burn // 10, _STAGE_VISITS // points))
            chain.admit(points := following)
        self._tune(chain)
        return chain

    def _tune(self, chain: Chain) -> None:
        """The more clusters, the rarer two anchors in one, and the cheaper an attempt.

        This is done only before the draws, so their law is untouched.
        """
        shares = chain.sizes / chain.sizes.sum()
        chain.attempts = min(_ATTEMPTS / (shares @ shares), self._model.most_attempts)

    def _slices(self, steps: int, advance: Tick) -> Iterator[slice]:
        length = max(_SLICE_POINTS // max(self._n, 256), 1)
        for start in range(0, steps, length):
            checkpoint()
            yield slice(start, min(start + length, steps))
            advance(min(length, steps - start))

    def _collect(self, records: list[tuple[np.ndarray, ...]], kept: Ints) -> Draws:
        *summaries, labels = zip(*records, strict=True)
        counts, sizes, rows = map(np.concatenate, summaries)
        distinct, which = np.unique(counts, return_inverse=True)
        old, new = self._prior._next_weights(np.full_like(distinct, self._n), distinct)
        joins = (sizes - self._prior.discount) * np.repeat(old[which], counts)
        rows[:, LOG_WEIGHT] = log_of(joins)
        clusters = Mixtures.of_lengths(self._model, rows, counts)
        return Draws(clusters, sizes, new[which], kept, np.concatenate(labels), self._order)


def _cells(z: Floats, most: int, generator: Generator) -> Labels:
    """Label each point by the nearest of some of the points, chosen at random."""
    centres = generator.choice(z, max(most, 1), replace=False)
    nearest = np.argmin([((z - centre) ** 2).sum(axis=1) for centre in centres], axis=0)
    return np.unique(nearest, return_inverse=True)[1].astype(np.int32)


def _record(chain: Chain, keep: np.ndarray) -> tuple[np.ndarray, ...]:
    counts, sizes, rows, labels = chain.record(keep)
    return counts, sizes, rows, labels.astype(np.min_scalar_type(counts.max() - 1))
