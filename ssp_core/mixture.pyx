"""A Markov chain for a normal mixture under any Gibbs prior, with no truncation.

A cluster of m points enters the prior through Gamma(m - s), the integral of w^(m - s - 1) e^(-w).
Keeping w as one more parameter of the cluster, a point joins it with weight w times its density,
and opens a new one with weight V(n, k + 1) / V(n, k) times the prior predictive density: Neal's
algorithm 2, but free of the counts. So the choices of a block of points can be made at
once, as vectors, and they stand until a cluster opens or closes.
"""
cimport cython
from libc.math cimport INFINITY, exp, log, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from ssp_core.mixture_clusters cimport (
    COUNT, Partition, add_point, moments_of, moments_width, normal_of, size_of
)
from ssp_core.mixture_models cimport Model
from ssp_core.mixture_normals cimport (
    LANES, LOG_WEIGHT, Block, Choices, choose, normal_width, score
)
from ssp_core.mixture_split cimport SplitMerge
from ssp_core.variates cimport Rng, Stream, exponential, log_gamma, normal, uniform

import numpy as np

# About a tenth of a second of multiplications.
cdef int64_t POLL_WORK = 1 << 26
# How often a weight is drawn afresh: overrelaxation alone is slow to return from a far tail.
cdef double REFRESH = 0.05


cdef double overrelax_gamma(Rng *rng, double shape, double log_old) noexcept nogil:
    """A Metropolis step to the far side of a gamma law, in logs.

    The cube root of a gamma variate is close to normal, and there the step is a noisy reflection.
    It doubles the pace of the random walk that a cluster's size performs.
    """
    cdef double centre = shape - 1.0 / 3, log_centre = log(centre), spread = 1 / sqrt(9 * centre)
    cdef double log_root = (log_old - log_centre) / 3, old = exp(log_root)
    cdef double new = 1 - 0.96 * (old - 1) + 0.28 * spread * normal(rng)
    if new <= 0:
        return log_old
    cdef double log_new = log(new)
    cdef double odds = 3 * (log_new - log_root) - (new * new * new - old * old * old)
    odds += 4.5 * ((new - 1) * (new - 1) - (old - 1) * (old - 1))
    return log_centre + 3 * log_new if centre * odds > -exponential(rng) else log_old


@cython.final
cdef class Chain:
    """For one thread. `poll()` is called now and then, and may raise to stop the chain.

    A step is a Gibbs sweep (if `sweeping`), `attempts` splits or merges on average, and a draw of
    the parameters.
    """

    cdef public double attempts
    cdef public bint sweeping
    cdef Partition partition
    cdef Model model
    cdef SplitMerge split_merge
    cdef Rng rng
    cdef object poll
    cdef int64_t work
    cdef double[::1] table

    def __init__(self, Partition partition, Model model, Stream stream, poll):
        self.partition, self.model, self.rng, self.poll = partition, model, stream.rng, poll
        self.split_merge = SplitMerge(partition, model)
        self.attempts, self.sweeping = 1, True
        self.table = np.empty(0)
        self.update()

    @property
    def sizes(self):
        """How many points each cluster holds."""
        return np.array([size_of(self.partition, slot) for slot in range(self.partition.k)])

    def admit(self, Py_ssize_t n):
        """Bring the first n points into play; the new ones wait in cluster 0 for a sweep."""
        cdef Py_ssize_t slot
        moments_of(self.partition, 0)[COUNT] += n - self.partition.n
        self.partition.n = n
        with nogil:
            self.sweep()
            for slot in range(self.partition.k):
                normal_of(self.partition, slot)[LOG_WEIGHT] = -INFINITY
            self.update()

    def advance(self, Py_ssize_t steps):
        cdef Py_ssize_t _
        with nogil:
            for _ in range(steps):
                self.step()

    def record(self, const unsigned char[::1] keep):
        """Take a step for each entry of `keep`.

        Returns the number of clusters after each step; the sizes and the normals of all those
        clusters, end to end; and the labels after the steps where `keep` is true.
        """
        cdef Py_ssize_t steps = keep.shape[0], n = self.partition.n
        cdef Py_ssize_t width = normal_width(self.partition.d), step, slot, k, used = 0, kept = 0
        cdef int64_t[::1] counts = np.empty(steps, np.int64)
        cdef int32_t[:, ::1] labels = np.empty((np.count_nonzero(keep), n), np.int32)
        cdef double[:, ::1] normals = np.empty((steps * self.partition.k, width))
        with nogil:
            for step in range(steps):
                self.step()
                k = counts[step] = self.partition.k
                if used + k > normals.shape[0]:
                    with gil:
                        normals = np.resize(normals, (2 * (used + k), width))
                memcpy(&normals[used, 0], self.partition.normals, k * width * sizeof(double))
                for slot in range(k):
                    normals[used + slot, LOG_WEIGHT] = size_of(self.partition, slot)
                used += k
                if keep[step]:
                    memcpy(&labels[kept, 0], self.partition.labels, n * sizeof(int32_t))
                    kept += 1
        rows = np.asarray(normals)[:used].copy()
        return np.asarray(counts), rows[:, LOG_WEIGHT].astype(np.int32), rows, np.asarray(labels)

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
        self.model.update(self.partition, &self.rng)
        for slot in range(self.partition.k):
            self.move_weight(slot)
        return self.spend(self.partition.k * self.partition.d)

    cdef void move_weight(self, Py_ssize_t slot) noexcept nogil:
        """A weight of zero marks a cluster that has none yet."""
        cdef double shape = size_of(self.partition, slot) - self.partition.discount
        cdef double *weight = normal_of(self.partition, slot) + LOG_WEIGHT
        if weight[0] == -INFINITY or shape < 1 or uniform(&self.rng) < REFRESH:
            weight[0] = log_gamma(&self.rng, shape)
        else:
            weight[0] = overrelax_gamma(&self.rng, shape, weight[0])

    cdef inline int spend(self, int64_t normals) except -1 nogil:
        self.work += normals * normal_width(self.partition.d)
        if self.work > POLL_WORK:
            self.work = 0
            with gil:
                self.poll()
        return 0

    cdef int sweep(self) except -1 nogil:
        """Draw each point's cluster in turn, and gather the moments afresh on the way."""
        cdef Py_ssize_t slot, point = 0
        for slot in range(self.partition.slots):
            self.partition.waiting[slot] = <int32_t>size_of(self.partition, slot)
            self.partition.clear_moments(slot)
        while point < self.partition.n:
            point = self.sweep_block(point)
        self.partition.compact()
        return 0

    cdef Py_ssize_t sweep_block(self, Py_ssize_t start) except -1 nogil:
        """Returns the next point: a block ends early where the set of clusters would change."""
        cdef Block data = self.partition.data
        cdef int32_t *labels = self.partition.labels
        cdef int32_t *waiting = self.partition.waiting
        cdef double *moments = self.partition.moments
        cdef Py_ssize_t width = moments_width(data.d), slots = self.partition.slots
        cdef Py_ssize_t point, old = labels[start], new
        cdef Choices choices
        if waiting[old] == 1 and moments[old * width + COUNT] == 0:
            self.model.close(normal_of(self.partition, old), &self.rng)
            self.partition.close_slot(old)
        else:
            waiting[old] -= 1
        self.choose_block(start, &choices)
        for point in range(start, min(start + LANES, self.partition.n)):
            if point > start:
                old = labels[point]
                if waiting[old] == 1 and moments[old * width + COUNT] == 0:
                    return point
                waiting[old] -= 1
            new = choices.picks[point - start]
            if new >= slots:
                self.open_cluster(point, new - slots)
                return point + 1
            labels[point] = <int32_t>new
            add_point(moments + new * width, data.points + point, data.stride, data.d)
        return start + LANES

    cdef int choose_block(self, Py_ssize_t start, Choices *choices) except -1 nogil:
        cdef Py_ssize_t slots = self.partition.slots, rows = slots + self.model.offers
        cdef Block block = self.partition.data
        cdef Rng rng = self.rng
        cdef int lane
        if self.table.shape[0] < rows * LANES:
            with gil:
                self.table = np.empty(2 * rows * LANES)
        for lane in range(LANES):
            choices.uniforms[lane] = uniform(&rng)
        self.rng = rng
        block.points += start
        score(block, self.partition.normals, slots, &self.table[0])
        self.model.score_offers(
            block, start, self.partition.log_ratios[self.partition.k], &self.table[slots * LANES]
        )
        choose(&self.table[0], rows, choices)
        return self.spend(rows * LANES)

    cdef int open_cluster(self, Py_ssize_t point, Py_ssize_t offer) except -1 nogil:
        cdef Block data = self.partition.data
        if offer >= self.model.offers:
            with gil:
                raise ValueError("a point has no density in any cluster; check the kernel's scale")
        cdef Py_ssize_t slot = self.partition.open_slot()
        cdef double *moments = moments_of(self.partition, slot)
        self.partition.labels[point] = <int32_t>slot
        add_point(moments, data.points + point, data.stride, data.d)
        self.move_weight(slot)
        return self.model.open(offer, moments, normal_of(self.partition, slot), &self.rng)
