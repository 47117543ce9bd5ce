"""One partition that stands for the posterior, and how often points share a cluster.

The loss is the variation of information. Its posterior mean depends only on how the estimate's
clusters overlap those of each sampled partition, so a greedy search needs no n x n matrix.

References
----------
Wade and Ghahramani (2018), Bayesian cluster analysis: point estimation and credible balls,
Bayesian Analysis 13.
Dahl, Johnson and Müller (2022), Search algorithms and loss functions for Bayesian clustering,
Journal of Computational and Graphical Statistics 31.
"""

from dataclasses import dataclass

import numpy as np

from ssp.mixtures.chains import FEWEST_PARTITIONS, Draws, spaced
from ssp.mixtures.components import Mixtures
from ssp.support.arrays import Floats, Ints, Labels
from ssp.support.limits import MAX_COCLUSTERED_POINTS
from ssp.support.parallel import checkpoint, map_tasks
from ssp_core.mixture.estimate import count_together, reassign
from ssp_core.mixture.kernel import LOG_WEIGHT

# The labels or overlaps that a search reads in a pass, and the most overlaps that it may hold.
_SEARCHED = 1 << 19
_OVERLAPS = 1 << 26
_PASSES = 20
_MOST_STARTS = 16
_SETTLED = 5000  # a search ends once a pass moves at most one point in this many
_PREDICTING_DRAWS = 200


@dataclass(frozen=True, eq=False)
class Estimate:
    """`labels` of the data, and for each label a mixture: its share of the predictive density."""

    labels: Labels
    shares: Mixtures


def estimate_partition(draws: Draws, workers: int) -> Estimate:
    n = len(draws.order)
    lengths = draws.clusters.lengths[draws.kept]
    overlaps = int(lengths.max()) ** 2
    cost = max(n, overlaps // 4)  # of one partition
    count = min(len(lengths), max(_SEARCHED // cost, FEWEST_PARTITIONS))
    chosen = spaced(len(lengths), min(count, max(_OVERLAPS // overlaps, 4)))
    partitions = np.ascontiguousarray(draws.partitions[chosen].T)
    tries = min(max(8 * _SEARCHED // (cost * len(chosen)), 1), _MOST_STARTS, n)

    def search(start: int | None) -> _Search:
        return _Search(partitions, lengths[chosen]).run(start)

    best = min(map_tasks(search, [None, *spaced(n, tries)], workers), key=_Search.loss)
    in_data_order = np.empty(n, np.int32)
    in_data_order[draws.order] = best.labels
    used, firsts = np.unique(in_data_order, return_index=True)
    used = used[np.argsort(firsts)]
    renamed = np.zeros(len(best.sizes), np.int32)
    renamed[used] = np.arange(len(used))
    shares = _shares(draws, draws.kept[chosen], best.overlaps[:, used])
    return Estimate(renamed[in_data_order], shares)


def _shares(draws: Draws, searched: Ints, overlaps: np.ndarray) -> Mixtures:
    """Divide each sampled cluster among the labels as its points are divided."""
    rows = draws.clusters.rows_of(searched)
    few = spaced(len(searched), min(len(searched), _PREDICTING_DRAWS))
    among = np.isin(rows, draws.clusters.rows_of(searched[few]))
    rows = rows[among]
    overlaps = overlaps[among]
    label, where = np.nonzero(overlaps.T)
    components = draws.clusters.rows[rows[where]]
    components[:, LOG_WEIGHT] += np.log(overlaps[where, label] / draws.sizes[rows[where]])
    return Mixtures.of_lengths(draws.clusters.model, components, np.bincount(label))


def _entropy(counts: np.ndarray) -> Floats:
    """c log c."""
    return counts * np.log(np.maximum(counts, 1))


class _Search:
    """An estimate with no more clusters than the largest sampled partition."""

    def __init__(self, partitions: np.ndarray, lengths: Ints) -> None:
        self._partitions = partitions
        self._offsets = np.cumsum(lengths) - lengths
        self._steps = np.diff(_entropy(np.arange(len(partitions) + 2)))
        self.labels = np.full(len(partitions), -1, np.int32)
        self.sizes = np.zeros(lengths.max(), np.int32)
        self.overlaps = np.zeros((lengths.sum(), lengths.max()), np.int32)

    def run(self, start: int | None) -> "_Search":
        """Place the points in turn from `start`, or all together; then improve on that."""
        n = len(self.labels)
        points = np.roll(np.arange(n), start or 0)
        if start is None:
            self._place(points, self.sizes[:1])
        for _ in range(_PASSES):
            moved = self._place(points, self.sizes)
            if not self._merge() and moved <= n // _SETTLED:
                break
        return self

    def loss(self) -> float:
        """The expected variation of information, times n, less a constant."""
        used = self.sizes > 0
        return float(self._costs(self.sizes[used], self.overlaps[:, used]).sum())

    def _costs(self, sizes: np.ndarray, overlaps: np.ndarray) -> Floats:
        return _entropy(sizes) - 2 * _entropy(overlaps).sum(axis=0) / len(self._offsets)

    def _place(self, points: Ints, sizes: np.ndarray) -> int:
        step = max(_OVERLAPS // (len(self._offsets) * len(sizes)), 1)
        moved = 0
        fixed = (self._steps, self.labels, sizes, self.overlaps)
        for start in range(0, len(points), step):
            checkpoint()
            moved += reassign(self._partitions, self._offsets, points[start : start + step], *fixed)
        return moved

    def _merge(self) -> bool:
        """Join each cluster to the one that it most often meets, where that lowers the loss."""
        used = np.flatnonzero(self.sizes)
        sizes = self.sizes[used]
        overlaps = self.overlaps[:, used]
        profiles = (overlaps / sizes).astype(np.float32)
        affinity = profiles.T @ profiles
        np.fill_diagonal(affinity, -1)
        partners = affinity.argmax(axis=1)
        costs = self._costs(sizes, overlaps)
        joined = self._costs(sizes + sizes[partners], overlaps + overlaps[:, partners])
        savings = costs + costs[partners] - joined
        touched = set[int]()
        for i in np.argsort(-savings)[: np.count_nonzero(savings > 1e-9)]:
            leaving = used[i]
            staying = used[partners[i]]
            if leaving != staying and touched.isdisjoint((leaving, staying)):
                touched.update((leaving, staying))
                self.labels[self.labels == leaving] = staying
                for counts in (self.sizes, self.overlaps.T):
                    counts[staying] += counts[leaving]
                    counts[leaving] = 0
        return bool(touched)


def coclustering(draws: Draws, points: Ints) -> Floats:
    MAX_COCLUSTERED_POINTS.check(
        len(points), "choose some with coclustering(points=), or use labels"
    )
    partitions = np.ascontiguousarray(draws.partitions.T[np.argsort(draws.order)[points]])
    together = np.empty((len(points), len(points)))
    for i, row in enumerate(together):
        count_together(partitions, i, row[: i + 1])
        together[:i, i] = row[:i]
    together /= partitions.shape[1]
    return together
