"""Metropolis-Hastings moves that split a cluster or merge two.

Two points are drawn as anchors. If they share a cluster, its other points are dealt out between
them in turn; if not, their clusters are merged. The two laws that steer the deal are refitted only
each time a third more points have been dealt, so that those in between can be scored as vectors.

References
----------
Dahl and Newcomb (2022), Sequentially allocated merge-split samplers for conjugate Bayesian
nonparametric models, Journal of Statistical Computation and Simulation 92.
"""
cimport cython
from libc.math cimport INFINITY, lgamma, log, sqrt
from libc.stdint cimport int32_t

from ssp_core.mixture.categorical cimport LANES, Choices, choose
from ssp_core.mixture.kernel cimport (
    FIRST, LOG_WEIGHT, SECOND, WHOLE, Block, Clusters, component_of, size_of
)
from ssp_core.mixture.partition cimport Partition, clear_statistics, copy_cluster
from ssp_core.variates cimport Rng, exponential, uniform

import numpy as np

# A part's law is refitted only if the part has grown by this factor.
cdef double REFIT_GROWTH = 1.1


@cython.final
cdef class SplitMerge:
    """The points must be in random order. Accepted moves leave the weights to be drawn anew."""

    def __init__(self, Partition partition):
        self.partition = partition
        self.kernel = partition.kernel
        self.clusters = &partition.clusters
        self.trial_components = np.zeros((3, self.kernel.component_width))
        self.trial_statistics = np.zeros((3, self.kernel.statistics_width))
        self.trial = Clusters(
            &self.trial_components[0, 0], &self.trial_statistics[0, 0], 3,
            self.kernel.component_width, self.kernel.statistics_width,
        )
        self.members = np.empty(partition.data.stride, np.int32)
        self.parts = np.empty(partition.data.stride, np.int32)
        self.gathered = np.zeros(self.kernel.d * LANES)

    cdef int attempt(self, Rng *rng) except -1 nogil:
        cdef const int32_t *labels = &self.partition.labels[0]
        self.rng = rng
        self.draw_anchors()
        if self.first == self.second:
            return 0
        self.kernel.focus(self.clusters, labels[self.first], labels[self.second])
        if labels[self.first] == labels[self.second]:
            return self.split(-exponential(rng))
        return self.merge(-exponential(rng))

    cdef void draw_anchors(self) noexcept nogil:
        """Any point, and one from a cluster drawn by the root of its size.

        The root favours clusters of middling size, which sweeps are slowest to change.
        """
        cdef Py_ssize_t n = self.partition.n
        cdef Py_ssize_t chosen = 0
        cdef Py_ssize_t slot
        self.roots = 0
        for slot in range(self.partition.k):
            self.roots += sqrt(size_of(self.clusters, slot))
        cdef double rest = uniform(self.rng) * self.roots
        for slot in range(self.partition.k - 1):
            rest -= sqrt(size_of(self.clusters, slot))
            chosen += rest >= 0
        self.first = <Py_ssize_t>(uniform(self.rng) * n)
        self.second = <Py_ssize_t>(uniform(self.rng) * n)
        while self.partition.labels[self.second] != chosen:
            self.second = <Py_ssize_t>(uniform(self.rng) * n)

    cdef int split(self, double threshold) except -1 nogil:
        cdef int32_t *labels = &self.partition.labels[0]
        cdef int32_t old = labels[self.first], new
        cdef double log_chance
        cdef Py_ssize_t i
        if self.partition.log_ratios[self.partition.k] == -INFINITY:
            return 0
        log_chance = self.allocate(True, -INFINITY)
        copy_cluster(&self.trial, WHOLE, self.clusters, old)
        if not self.log_odds(True) - log_chance > threshold:
            return 0
        new = <int32_t>self.partition.open_slot()
        self.adopt(old, FIRST)
        self.adopt(new, SECOND)
        labels[self.second] = new
        for i in range(self.size):
            labels[self.members[i]] = new if self.parts[i] else old
        return 0

    cdef int merge(self, double threshold) except -1 nogil:
        cdef int32_t *labels = &self.partition.labels[0]
        cdef int32_t staying = labels[self.first]
        cdef int32_t leaving = labels[self.second]
        cdef Py_ssize_t i
        copy_cluster(&self.trial, FIRST, self.clusters, staying)
        copy_cluster(&self.trial, SECOND, self.clusters, leaving)
        self.kernel.pool(&self.trial)
        # The chance of the reverse deal is at most one, so most merges fail without it.
        threshold += self.log_odds(False)
        if not (threshold < 0 and self.allocate(False, threshold) > threshold):
            return 0
        self.adopt(staying, WHOLE)
        labels[self.second] = staying
        for i in range(self.size):
            labels[self.members[i]] = staying
        self.partition.close_slot(leaving)
        self.partition.compact()
        return 0

    cdef void adopt(self, Py_ssize_t slot, Py_ssize_t part) noexcept nogil:
        copy_cluster(self.clusters, slot, &self.trial, part)
        component_of(self.clusters, slot)[LOG_WEIGHT] = -INFINITY

    cdef double log_odds(self, bint splitting) except? -1 nogil:
        """The odds of the parts against the whole: a posteriori, and of drawing these anchors."""
        cdef double s = self.partition.discount
        cdef double a = size_of(&self.trial, FIRST)
        cdef double b = size_of(&self.trial, SECOND)
        cdef double rise = sqrt(a) + sqrt(b) - sqrt(a + b)
        cdef double roots = self.roots if splitting else self.roots - rise
        cdef double odds = self.kernel.log_bayes_factor(&self.trial, splitting, self.rng)
        odds += self.partition.log_ratios[self.partition.k - (not splitting)]
        odds += lgamma(a - s) + lgamma(b - s) - lgamma(a + b - s) - lgamma(1 - s)
        return odds + log(sqrt((a + b) / b) * roots / (roots + rise))

    cdef void gather(self) noexcept nogil:
        """List the other points of the anchors' clusters, going round from the first anchor."""
        cdef const int32_t *labels = &self.partition.labels[0]
        cdef int32_t *members = &self.members[0]
        cdef int32_t a = labels[self.first]
        cdef int32_t b = labels[self.second]
        cdef Py_ssize_t n = self.partition.n
        cdef Py_ssize_t second = self.second
        cdef Py_ssize_t size = 0
        cdef Py_ssize_t i, point
        for i in range(self.first + 1, self.first + n):
            point = i if i < n else i - n
            members[size] = <int32_t>point
            size += ((labels[point] == a) | (labels[point] == b)) & (point != second)
        self.size = size

    cdef double allocate(self, bint splitting, double floor) noexcept nogil:
        """Deal the points out, or retrace the deal that gives the present two clusters.

        Returns its log chance, or gives up once that is below `floor`.
        """
        cdef Block data = self.partition.data
        cdef Py_ssize_t done = 0, stop, anchor
        cdef int32_t part
        cdef int count
        cdef double log_chance = 0
        cdef double[2] fitted = [0, 0]
        self.gather()
        for part in range(2):
            anchor = self.second if part else self.first
            clear_statistics(&self.trial, part)
            self.kernel.add(&self.trial, Block(data.points + anchor, data.stride), &part, 1)
        while done < self.size and log_chance > floor:
            for part in range(2):
                if size_of(&self.trial, part) > REFIT_GROWTH * fitted[part]:
                    fitted[part] = size_of(&self.trial, part)
                    self.refit(part)
            stop = min(done + 1 + done // 3, self.size)
            while done < stop:
                count = <int>min(stop - done, LANES)
                log_chance += self.allocate_block(done, count, splitting)
                done += count
        return log_chance

    cdef void refit(self, Py_ssize_t part) noexcept nogil:
        cdef double s = self.partition.discount
        # The handicap makes the second part small about as often as a merge picks a small one.
        cdef double handicap = 0.5 * min(1 - s, 1) if part == SECOND else 0
        self.kernel.guide(&self.trial, part)
        component_of(&self.trial, part)[LOG_WEIGHT] = log(size_of(&self.trial, part) - s - handicap)

    cdef double allocate_block(self, Py_ssize_t start, int count, bint splitting) noexcept nogil:
        cdef Block data = self.partition.data
        cdef const int32_t *labels = &self.partition.labels[0]
        cdef const int32_t *members = &self.members[start]
        cdef double *x = &self.gathered[0]
        cdef double rows[2][LANES]
        cdef Choices choices
        cdef double chosen = 1
        cdef double total = 1
        cdef Py_ssize_t row, part
        cdef int lane
        for row in range(self.kernel.d):
            for lane in range(count):
                x[row * LANES + lane] = data.points[row * data.stride + members[lane]]
        for lane in range(LANES):
            choices.uniforms[lane] = uniform(self.rng)
        self.kernel.score_parts(Block(x, LANES), &self.trial, rows[0])
        choose(rows[0], 2, &choices)
        for lane in range(count):
            if splitting:
                part = choices.picks[lane] > 0
            else:
                part = labels[members[lane]] == labels[self.second]
            self.parts[start + lane] = <int32_t>part
            chosen *= rows[part][lane] - part * rows[FIRST][lane]  # the rows hold running sums
            total *= rows[SECOND][lane]
        self.kernel.add(&self.trial, Block(x, LANES), &self.parts[start], count)
        return log(chosen / total)
