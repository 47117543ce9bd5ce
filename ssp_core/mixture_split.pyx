"""Metropolis-Hastings moves that split a cluster or merge two.

Two points are drawn as anchors. If they share a cluster, its other points are dealt out between
them in turn; if not, their clusters are merged. The two laws that steer the deal are refitted only
each time a third more points have been dealt, so that those in between can be scored as vectors.
"""
cimport cython
from libc.math cimport INFINITY, lgamma, log, sqrt
from libc.stdint cimport int32_t

from ssp_core.mixture_clusters cimport (
    Clusters, Partition, add_point, moments_of, normal_of, pool_moments, size_of
)
from ssp_core.mixture_models cimport FIRST, SECOND, WHOLE, Model
from ssp_core.mixture_normals cimport (
    LANES, LOG_HEIGHT, LOG_WEIGHT, Block, Choices, choose, fatten, score
)
from ssp_core.variates cimport Rng, exponential, uniform

import numpy as np

# With this many degrees of freedom for each dimension, a normal can stand in for Student's law.
cdef double NEARLY_NORMAL = 12


@cython.final
cdef class SplitMerge:
    """The points must be in random order. Accepted moves leave the weights to be drawn anew."""

    def __init__(self, Partition partition, Model model):
        self.partition, self.model = partition, model
        self.trial = Clusters(partition.d, 3)
        self.members = np.empty(partition.data.stride, np.int32)
        self.parts = np.empty(partition.data.stride, np.uint8)
        self.gathered = np.zeros(partition.d * LANES)

    cdef int attempt(self, Rng *rng) except -1 nogil:
        cdef const int32_t *labels = self.partition.labels
        self.rng = rng
        self.draw_anchors()
        if self.first == self.second:
            return 0
        self.model.focus(self.partition, labels[self.first], labels[self.second])
        if labels[self.first] == labels[self.second]:
            return self.split(-exponential(rng))
        return self.merge(-exponential(rng))

    cdef void draw_anchors(self) noexcept nogil:
        """Any point, and one from a cluster drawn by the root of its size.

        The root favours clusters of middling size, which sweeps are slowest to change.
        """
        cdef Py_ssize_t n = self.partition.n, slot, chosen = 0
        self.roots = 0
        for slot in range(self.partition.k):
            self.roots += sqrt(size_of(self.partition, slot))
        cdef double rest = uniform(self.rng) * self.roots
        for slot in range(self.partition.k - 1):
            rest -= sqrt(size_of(self.partition, slot))
            chosen += rest >= 0
        self.first = <Py_ssize_t>(uniform(self.rng) * n)
        self.second = <Py_ssize_t>(uniform(self.rng) * n)
        while self.partition.labels[self.second] != chosen:
            self.second = <Py_ssize_t>(uniform(self.rng) * n)

    cdef int split(self, double threshold) except -1 nogil:
        cdef int32_t *labels = self.partition.labels
        cdef int32_t old = labels[self.first], new
        cdef double odds = 0, log_chance
        cdef Py_ssize_t i
        if self.partition.log_ratios[self.partition.k] == -INFINITY:
            return 0
        log_chance = self.allocate(True, -INFINITY)
        self.trial.copy(WHOLE, self.partition, old)
        self.log_odds(True, &odds)
        if not odds - log_chance > threshold:
            return 0
        new = <int32_t>self.partition.open_slot()
        self.adopt(old, FIRST)
        self.adopt(new, SECOND)
        labels[self.second] = new
        for i in range(self.size):
            labels[self.members[i]] = new if self.parts[i] else old
        return 0

    cdef int merge(self, double threshold) except -1 nogil:
        cdef int32_t *labels = self.partition.labels
        cdef int32_t staying = labels[self.first], leaving = labels[self.second]
        cdef double odds = 0
        cdef Py_ssize_t i
        self.trial.copy(FIRST, self.partition, staying)
        self.trial.copy(SECOND, self.partition, leaving)
        pool_moments(
            moments_of(self.trial, FIRST),
            moments_of(self.trial, SECOND),
            moments_of(self.trial, WHOLE),
            self.trial.d,
        )
        self.log_odds(False, &odds)
        # The chance of the reverse deal is at most one, so most merges fail without it.
        threshold += odds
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
        self.partition.copy(slot, self.trial, part)
        normal_of(self.partition, slot)[LOG_WEIGHT] = -INFINITY

    cdef int log_odds(self, bint splitting, double *odds) except -1 nogil:
        """The odds of the parts against the whole: a posteriori, and of drawing these anchors."""
        cdef double s = self.partition.discount
        cdef double a = size_of(self.trial, FIRST), b = size_of(self.trial, SECOND)
        cdef double rise = sqrt(a) + sqrt(b) - sqrt(a + b)
        cdef double roots = self.roots if splitting else self.roots - rise
        self.model.weigh(self.trial, splitting, self.rng, odds)
        odds[0] += self.partition.log_ratios[self.partition.k - (not splitting)]
        odds[0] += lgamma(a - s) + lgamma(b - s) - lgamma(a + b - s) - lgamma(1 - s)
        odds[0] += log(sqrt((a + b) / b) * roots / (roots + rise))
        return 0

    cdef void gather(self) noexcept nogil:
        """List the anchors' fellows, going round from the first anchor."""
        cdef const int32_t *labels = self.partition.labels
        cdef int32_t *members = &self.members[0]
        cdef int32_t a = labels[self.first], b = labels[self.second]
        cdef Py_ssize_t n = self.partition.n, second = self.second, size = 0, i, point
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
        cdef Py_ssize_t done = 0, stop, part, anchor
        cdef int count
        cdef double log_chance = 0
        cdef double[2] fitted = [0, 0]
        self.gather()
        for part in range(2):
            anchor = self.second if part else self.first
            self.trial.clear_moments(part)
            add_point(moments_of(self.trial, part), data.points + anchor, data.stride, data.d)
        while done < self.size and log_chance > floor:
            for part in range(2):
                if size_of(self.trial, part) > 1.1 * fitted[part]:
                    fitted[part] = size_of(self.trial, part)
                    self.refit(part)
            stop = min(done + 1 + done // 3, self.size)
            while done < stop:
                count = <int>min(stop - done, LANES)
                log_chance += self.allocate_block(done, count, splitting)
                done += count
        return log_chance

    cdef void refit(self, Py_ssize_t part) noexcept nogil:
        cdef double freedom = self.model.guide(self.trial, part), half = 0.5 * self.trial.d
        cdef double *normal = normal_of(self.trial, part)
        cdef double s = self.partition.discount
        # The handicap makes the second part small about as often as a merge picks a small one.
        cdef double handicap = 0.5 * min(1 - s, 1) if part == SECOND else 0
        normal[LOG_WEIGHT] = log(size_of(self.trial, part) - s - handicap)
        self.freedoms[part] = freedom if freedom < NEARLY_NORMAL * self.trial.d else 0
        if self.freedoms[part]:
            freedom *= 0.5
            normal[LOG_HEIGHT] += lgamma(freedom + half) - lgamma(freedom) - half * log(freedom)

    cdef double allocate_block(self, Py_ssize_t start, int count, bint splitting) noexcept nogil:
        cdef Block data = self.partition.data
        cdef const int32_t *labels = self.partition.labels
        cdef const int32_t *members = &self.members[start]
        cdef double *x = &self.gathered[0]
        cdef double rows[2][LANES]
        cdef Choices choices
        cdef double chosen = 1, total = 1
        cdef Py_ssize_t row, part
        cdef int lane
        for row in range(data.d):
            for lane in range(count):
                x[row * LANES + lane] = data.points[row * data.stride + members[lane]]
        for lane in range(LANES):
            choices.uniforms[lane] = uniform(self.rng)
        score(Block(x, LANES, data.d), self.trial.normals, 2, rows[0])
        for part in range(2):
            if self.freedoms[part]:
                fatten(normal_of(self.trial, part), data.d, self.freedoms[part], rows[part])
        choose(rows[0], 2, &choices)
        for lane in range(count):
            if splitting:
                part = choices.picks[lane] > 0
            else:
                part = labels[members[lane]] == labels[self.second]
            self.parts[start + lane] = part
            add_point(moments_of(self.trial, part), x + lane, LANES, data.d)
            chosen *= rows[part][lane] - part * rows[FIRST][lane]
            total *= rows[SECOND][lane]
        return log(chosen / total)
