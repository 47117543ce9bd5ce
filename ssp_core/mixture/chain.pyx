"""A Markov chain for a mixture under any Gibbs prior and any kernel, with no truncation.

A cluster of m points enters the prior through Gamma(m - s), the integral of w^(m - s - 1) e^(-w).
Keeping w as one more parameter of the cluster, a point joins it with weight w times its density,
and opens a new one with weight V(n, k + 1) / V(n, k) times the prior predictive density: Neal's
algorithm 2, but free of the counts. So the choices of a block of points can be made at once, as
vectors, and they stand until a cluster opens or closes. tests/support/plain.py has the same sweep
in plain Python, a point at a time.

References
----------
Neal (2000), Markov chain sampling methods for Dirichlet process mixture models, Journal of
Computational and Graphical Statistics 9.
Adler (1981), Over-relaxation method for the Monte Carlo evaluation of the partition function for
multiquadratic actions, Physical Review D 23.
"""
cimport cython
from libc.math cimport INFINITY, exp, log, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from ssp_core.mixture.categorical cimport LANES, Choices, choose
from ssp_core.mixture.kernel cimport (
    COUNT, LOG_WEIGHT, Block, Clusters, CompiledKernel, component_of, size_of, statistics_of
)
from ssp_core.mixture.partition cimport Partition
from ssp_core.mixture.split_merge cimport SplitMerge
from ssp_core.variates cimport Rng, Stream, exponential, log_gamma, normal, uniform

import numpy as np

# Multiplications between ticks: about a tenth of a second.
cdef int64_t SLICE = 1 << 26
# The share of its distance from the centre that overrelaxation keeps, and the noise that it adds.
# Their squares sum to one.
cdef double REFLECTION = 0.96
cdef double NOISE = 0.28
# How often a weight is drawn afresh: overrelaxation alone is slow to return from a far tail.
cdef double REFRESH = 0.05


cdef double overrelax_gamma(Rng *rng, double shape, double log_old) noexcept nogil:
    """A Metropolis step to the far side of a gamma law, in logs.

    The cube root of a gamma variate is close to normal, and there the step is a noisy reflection.
    It doubles the pace of the random walk that a cluster's size performs.
    """
    cdef double centre = shape - 1.0 / 3
    cdef double log_centre = log(centre)
    cdef double spread = 1 / sqrt(9 * centre)
    cdef double log_root = (log_old - log_centre) / 3
    cdef double old = exp(log_root)
    cdef double new = 1 - REFLECTION * (old - 1) + NOISE * spread * normal(rng)
    if new <= 0:
        return log_old
    cdef double log_new = log(new)
    cdef double odds = 3 * (log_new - log_root) - (new * new * new - old * old * old)
    odds += 4.5 * ((new - 1) * (new - 1) - (old - 1) * (old - 1))
    return log_centre + 3 * log_new if centre * odds > -exponential(rng) else log_old


@cython.final
cdef class Chain:
    """For one thread.

    A step is a Gibbs sweep (if `sweeping`), `attempts` splits or merges on average, and a draw of
    the parameters.
    """

    cdef public double attempts
    cdef public bint sweeping
    cdef Partition partition
    cdef CompiledKernel kernel
    cdef Clusters *clusters
    cdef SplitMerge split_merge
    cdef Rng rng
    cdef object tick
    cdef int64_t work  # since the last tick
    cdef double[::1] table

    def __init__(self, Partition partition, Stream stream, tick):
        self.partition = partition
        self.kernel = partition.kernel
        self.clusters = &partition.clusters
        self.split_merge = SplitMerge(partition)
        self.rng = stream.rng
        self.tick = tick
        self.attempts = 1
        self.sweeping = True
        self.table = np.empty(0)
        self.update()

    @property
    def sizes(self):
        """How many points each cluster holds."""
        return np.array([size_of(self.clusters, slot) for slot in range(self.partition.k)])

    def admit(self, Py_ssize_t n):
        """Bring the first n points into play; the new ones wait in cluster 0 for a sweep."""
        cdef Py_ssize_t slot
        statistics_of(self.clusters, 0)[COUNT] += n - self.partition.n
        self.partition.n = n
        with nogil:
            self.sweep()
            for slot in range(self.partition.k):
                component_of(self.clusters, slot)[LOG_WEIGHT] = -INFINITY
            self.update()

    def advance(self, Py_ssize_t steps):
        cdef Py_ssize_t _
        with nogil:
            for _ in range(steps):
                self.step()

    def record(self, const unsigned char[::1] keep):
        """Take a step for each entry of `keep`.

        Returns the number of clusters after each step; the sizes and the components of all those
        clusters, end to end; and the labels after the steps where `keep` is true.
        """
        cdef Py_ssize_t n = self.partition.n
        cdef Py_ssize_t width = self.kernel.component_width
        cdef Py_ssize_t used = 0, kept = 0
        cdef Py_ssize_t step, slot, k
        cdef int64_t[::1] counts = np.empty(keep.shape[0], np.int64)
        cdef int32_t[:, ::1] labels = np.empty((np.count_nonzero(keep), n), np.int32)
        cdef int32_t[::1] sizes = np.empty(keep.shape[0] * self.partition.k, np.int32)
        cdef double[:, ::1] components = np.empty((sizes.shape[0], width))
        with nogil:
            for step in range(keep.shape[0]):
                self.step()
                k = counts[step] = self.partition.k
                if used + k > sizes.shape[0]:
                    with gil:
                        sizes = np.resize(sizes, 2 * (used + k))
                        components = np.resize(components, (sizes.shape[0], width))
                memcpy(&components[used, 0], self.clusters.components, k * width * sizeof(double))
                for slot in range(k):
                    sizes[used + slot] = <int32_t>size_of(self.clusters, slot)
                used += k
                if keep[step]:
                    memcpy(&labels[kept, 0], &self.partition.labels[0], n * sizeof(int32_t))
                    kept += 1
        clusters = np.array(sizes[:used]), np.array(components[:used])
        return np.asarray(counts), *clusters, np.asarray(labels)

    cdef int step(self) except -1 nogil:
        cdef int _, attempts = <int>(self.attempts + uniform(&self.rng))
        if self.sweeping:
            self.sweep()
        for _ in range(attempts):
            self.split_merge.attempt(&self.rng)
            self.spend(self.partition.n)
        return self.update()

    cdef int update(self) except -1 nogil:
        cdef Py_ssize_t slot
        self.kernel.update(self.clusters, &self.rng)
        for slot in range(self.partition.k):
            self.move_weight(slot)
        return self.spend(self.partition.k * self.kernel.d)

    cdef void move_weight(self, Py_ssize_t slot) noexcept nogil:
        cdef double shape = size_of(self.clusters, slot) - self.partition.discount
        cdef double *weight = component_of(self.clusters, slot) + LOG_WEIGHT
        if weight[0] == -INFINITY or shape < 1 or uniform(&self.rng) < REFRESH:
            weight[0] = log_gamma(&self.rng, shape)
        else:
            weight[0] = overrelax_gamma(&self.rng, shape, weight[0])

    cdef inline int spend(self, int64_t scores) except -1 nogil:
        self.work += scores * self.kernel.component_width
        if self.work > SLICE:
            self.work = 0
            with gil:
                self.tick(0)
        return 0

    cdef int sweep(self) except -1 nogil:
        """Draw each point's cluster in turn."""
        cdef Py_ssize_t slot, point = 0
        for slot in range(self.clusters.slots):
            self.partition.members[slot] = <int32_t>size_of(self.clusters, slot)
        while point < self.partition.n:
            point = self.sweep_block(point)
        self.partition.gather_statistics()
        self.partition.compact()
        return 0

    cdef Py_ssize_t sweep_block(self, Py_ssize_t start) except -1 nogil:
        """Remove, draw and add each point. Returns the next one, where the draws no longer hold."""
        cdef int32_t *labels = &self.partition.labels[0]
        cdef int32_t *members = &self.partition.members[0]
        cdef Py_ssize_t slots = self.clusters.slots
        cdef Py_ssize_t point, pick
        cdef Choices choices
        if is_singleton(members, labels[start]):
            self.kernel.close(component_of(self.clusters, labels[start]), &self.rng)
            self.partition.close_slot(labels[start])
        self.choose_block(start, &choices)
        for point in range(start, min(start + LANES, self.partition.n)):
            if point > start and is_singleton(members, labels[point]):
                return point  # its cluster will close
            members[labels[point]] -= 1
            pick = choices.picks[point - start]
            if pick >= slots:
                self.open_cluster(point, pick - slots)
                return point + 1
            labels[point] = <int32_t>pick
            members[pick] += 1
        return start + LANES

    cdef int choose_block(self, Py_ssize_t start, Choices *choices) except -1 nogil:
        """Draw a slot, or past the slots an offer of a new cluster, for each point of a block."""
        cdef Py_ssize_t slots = self.clusters.slots
        cdef Py_ssize_t rows = slots + self.kernel.offers
        cdef Block block = Block(self.partition.data.points + start, self.partition.data.stride)
        cdef double log_new = self.partition.log_ratios[self.partition.k]
        cdef Rng rng = self.rng
        cdef int lane
        if self.table.shape[0] < rows * LANES:
            with gil:
                self.table = np.empty(2 * rows * LANES)
        for lane in range(LANES):
            choices.uniforms[lane] = uniform(&rng)
        self.rng = rng
        self.kernel.score(block, self.clusters.components, slots, &self.table[0])
        self.kernel.score_offers(block, start, log_new, &self.table[slots * LANES])
        choose(&self.table[0], rows, choices)
        return self.spend(rows * LANES)

    cdef int open_cluster(self, Py_ssize_t point, Py_ssize_t offer) except -1 nogil:
        if offer >= self.kernel.offers:
            with gil:
                raise ValueError("a point has no density in any cluster; check the kernel's scale")
        cdef Py_ssize_t slot = self.partition.open_slot()
        cdef Block alone = Block(self.partition.data.points + point, self.partition.data.stride)
        self.partition.labels[point] = <int32_t>slot
        self.partition.members[slot] = 1
        self.kernel.add(self.clusters, alone, &self.partition.labels[point], 1)
        self.move_weight(slot)
        return self.kernel.open(
            offer, statistics_of(self.clusters, slot), component_of(self.clusters, slot), &self.rng
        )


cdef inline bint is_singleton(const int32_t *members, int32_t slot) noexcept nogil:
    return members[slot] == 1
