"""Clusters on the line that share one variance, with an inverse gamma prior of scale one.

Splits and merges integrate the variance out: held fixed, it would keep apart-lying groups
lumped. They propose means as if the base were flat, so only its density enters their odds.

References
----------
Favaro and Teh (2013), MCMC for normalized random measure mixture models, Statistical Science 28:
the Reuse algorithm, for a base that is not conjugate.
"""
cimport cython
from libc.math cimport INFINITY, M_PI, exp, lgamma, log, sqrt

from ssp_core.mixture.kernel cimport (
    COUNT, FIRST, LOG_WEIGHT, SECOND, WHOLE, Block, Clusters, component_of, size_of, statistics_of
)
from ssp_core.mixture.kernels.normal cimport (
    LOG_HEIGHT, MEAN, NormalKernel, average, scatter, set_normal
)
from ssp_core.variates cimport Rng, exponential, gamma, normal as gaussian, uniform

import numpy as np

cdef enum:
    WIDTH = MEAN + 2
    AUXILIARIES = 4  # draws of the base that are on offer


cdef inline double within(Clusters *clusters, Py_ssize_t slot) noexcept nogil:
    """The sum of squares about the cluster's average."""
    return max(scatter(statistics_of(clusters, slot), 1, 0, 0), 0)


cdef inline double misfit(const double *statistics, double mean) noexcept nogil:
    """What the sum of squares about `mean` adds to that."""
    return statistics[COUNT] * (average(statistics, 1, 0) - mean) ** 2


cdef class CommonVarianceKernel(NormalKernel):
    """What does not depend on the base. Subclasses add the offers and the means."""

    cdef double shape, variance
    # The variance's posterior, given the clusters outside the focus.
    cdef double outer_shape, outer_scale

    def __init__(self, double shape):
        NormalKernel.__init__(self, 1)
        self.shape = shape

    cdef int update_means(self, Clusters *clusters, Rng *rng) except -1 nogil:
        return 0

    cdef int log_base(self, double *means, Py_ssize_t count) except -1 nogil:
        """Replace means by the base's log density there."""
        return 0

    cdef void focus(self, Clusters *clusters, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef Py_ssize_t slot
        cdef double squares
        self.outer_shape = self.shape
        self.outer_scale = 1
        for slot in range(clusters.slots):
            if slot != a and slot != b:
                squares = misfit(statistics_of(clusters, slot), component_of(clusters, slot)[MEAN])
                self.outer_shape += 0.5 * size_of(clusters, slot)
                self.outer_scale += 0.5 * (squares + within(clusters, slot))

    cdef int update(self, Clusters *clusters, Rng *rng) except -1 nogil:
        cdef Py_ssize_t slot
        if self.variance == 0:  # a chain starts with each mean at its cluster's average
            for slot in range(clusters.slots):
                component_of(clusters, slot)[MEAN] = average(statistics_of(clusters, slot), 1, 0)
        self.focus(clusters, -1, -1)
        self.variance = self.outer_scale / gamma(rng, self.outer_shape)
        return self.update_means(clusters, rng)

    cdef (double, double) variance_law(
        self, Clusters *trial, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil:
        """The variance's shape and scale, once these slots' means are integrated out."""
        cdef double shape = self.outer_shape
        cdef double scale = self.outer_scale
        cdef Py_ssize_t slot
        for slot in range(start, stop):
            shape += 0.5 * (size_of(trial, slot) - 1)
            scale += 0.5 * within(trial, slot)
        return shape, scale

    cdef void guide(self, Clusters *trial, Py_ssize_t part) noexcept nogil:
        cdef double shape, scale, variance
        shape, scale = self.variance_law(trial, FIRST, WHOLE)
        variance = scale / shape * (1 + 1 / size_of(trial, part))
        set_normal(component_of(trial, part), average(statistics_of(trial, part), 1, 0), variance)
        self.set_student(component_of(trial, part), part, 2 * shape)

    cdef double flat_evidence(
        self, Clusters *trial, Py_ssize_t start, Py_ssize_t stop, bint proposed, Rng *rng
    ) noexcept nogil:
        """The marginal likelihood under a flat base; draws the means of a proposed side."""
        cdef double shape, scale, total, variance, spread
        cdef Py_ssize_t slot
        shape, scale = self.variance_law(trial, start, stop)
        total = lgamma(shape) - shape * log(scale)
        variance = scale / gamma(rng, shape) if proposed else 0
        for slot in range(start, stop):
            total += 0.5 * log(2 * M_PI / size_of(trial, slot))
            if proposed:
                spread = sqrt(variance / size_of(trial, slot))
                component_of(trial, slot)[MEAN] = (
                    average(statistics_of(trial, slot), 1, 0) + spread * gaussian(rng)
                )
        return total

    cdef double log_bayes_factor(self, Clusters *trial, bint splitting, Rng *rng) except? -1 nogil:
        cdef double logs[3]
        cdef Py_ssize_t slot
        cdef double factor = self.flat_evidence(trial, FIRST, WHOLE, splitting, rng)
        factor -= self.flat_evidence(trial, WHOLE, WHOLE + 1, not splitting, rng)
        for slot in range(3):
            logs[slot] = component_of(trial, slot)[MEAN]
        self.log_base(logs, 3)
        return factor + (logs[FIRST] + logs[SECOND] - logs[WHOLE])


@cython.final
cdef class NormalBaseKernel(CommonVarianceKernel):
    """The base is a normal law."""

    cdef double base[WIDTH]
    cdef double offer[WIDTH]
    cdef double base_variance

    def __init__(self, double shape, double mean, double variance):
        CommonVarianceKernel.__init__(self, shape)
        self.base_variance = variance
        set_normal(self.base, mean, variance)

    cdef void score_offers(
        self, Block block, Py_ssize_t start, double log_weight, double *table
    ) noexcept nogil:
        self.offer[LOG_WEIGHT] = log_weight
        self.score(block, self.offer, 1, table)

    cdef void draw(self, const double *statistics, double *normal, Rng *rng) noexcept nogil:
        cdef double noise = self.variance / statistics[COUNT]
        cdef double centre = average(statistics, 1, 0)
        cdef double total = noise + self.base_variance
        centre += noise / total * (self.base[MEAN] - centre)
        centre += sqrt(self.base_variance / total * noise) * gaussian(rng)
        set_normal(normal, centre, self.variance)

    cdef int update_means(self, Clusters *clusters, Rng *rng) except -1 nogil:
        cdef Py_ssize_t slot
        for slot in range(clusters.slots):
            self.draw(statistics_of(clusters, slot), component_of(clusters, slot), rng)
        set_normal(self.offer, self.base[MEAN], self.base_variance + self.variance)
        return 0

    cdef int log_base(self, double *means, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(count):
            means[i] = (means[i] - self.base[MEAN]) ** 2 / self.base_variance
            means[i] = self.base[LOG_HEIGHT] - 0.5 * means[i]
        return 0


@cython.final
cdef class AnyBaseKernel(CommonVarianceKernel):
    """Any base, given as `sample()`, a batch of draws, and `log_density(means)`.

    New clusters come from a few draws of the base that stay on offer through a sweep. One that
    is taken is drawn again, and the mean of a cluster that closes replaces one at random.
    """

    cdef object sample, log_density
    cdef const double[::1] supply
    cdef Py_ssize_t left
    cdef double auxiliaries[AUXILIARIES][WIDTH]
    cdef double[::1] candidates

    def __init__(self, double shape, sample, log_density):
        CommonVarianceKernel.__init__(self, shape)
        self.offers = AUXILIARIES
        self.sample = sample
        self.log_density = log_density
        self.candidates = np.empty(0)

    cdef int next_mean(self, double *mean) except -1 nogil:
        if self.left == 0:
            with gil:
                self.supply = self.sample()
            self.left = self.supply.shape[0]
        self.left -= 1
        mean[0] = self.supply[self.left]
        return 0

    cdef int log_base(self, double *means, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t i
        with gil:
            logs = self.log_density(np.array([means[i] for i in range(count)])).tolist()
            for i in range(count):
                means[i] = logs[i]
        return 0

    cdef void score_offers(
        self, Block block, Py_ssize_t start, double log_weight, double *table
    ) noexcept nogil:
        cdef Py_ssize_t offer
        for offer in range(AUXILIARIES):
            self.auxiliaries[offer][LOG_WEIGHT] = log_weight - log(<double>AUXILIARIES)
        self.score(block, self.auxiliaries[0], AUXILIARIES, table)

    cdef int open(
        self, Py_ssize_t offer, const double *statistics, double *normal, Rng *rng
    ) except -1 nogil:
        set_normal(normal, self.auxiliaries[offer][MEAN], self.variance)
        return self.next_mean(&self.auxiliaries[offer][MEAN])

    cdef void close(self, const double *normal, Rng *rng) noexcept nogil:
        self.auxiliaries[<int>(uniform(rng) * <double>AUXILIARIES)][MEAN] = normal[MEAN]

    cdef int update_means(self, Clusters *clusters, Rng *rng) except -1 nogil:
        cdef Py_ssize_t slot, offer
        cdef double mean = 0
        cdef double *normal
        for slot in range(clusters.slots):
            normal = component_of(clusters, slot)
            self.next_mean(&mean)
            if self.log_odds(statistics_of(clusters, slot), mean, normal[MEAN]) < -exponential(rng):
                mean = normal[MEAN]
            set_normal(normal, mean, self.variance)
        for offer in range(AUXILIARIES):
            self.next_mean(&mean)
            set_normal(self.auxiliaries[offer], mean, self.variance)
        return self.move_means(clusters, rng)

    cdef double log_odds(self, const double *statistics, double new, double old) noexcept nogil:
        """The log likelihood ratio of two means."""
        return 0.5 * (misfit(statistics, old) - misfit(statistics, new)) / self.variance

    cdef int move_means(self, Clusters *clusters, Rng *rng) except -1 nogil:
        """A Metropolis step for each mean, with one call of the base's density for them all.

        Half the proposals come from the likelihood. The rest are random walks of any scale, for
        a base that is sharper than the likelihood or ends short of it.
        """
        cdef Py_ssize_t k = clusters.slots, slot
        cdef double mean, spread
        if self.candidates.shape[0] < 4 * k:
            with gil:
                self.candidates = np.empty(8 * k)
        cdef double *log_old = &self.candidates[0]  # these two hold means until `log_base`
        cdef double *log_new = log_old + k
        cdef double *proposals = log_new + k
        cdef double *odds = proposals + k
        cdef const double *statistics
        for slot in range(k):
            statistics = statistics_of(clusters, slot)
            log_old[slot] = mean = component_of(clusters, slot)[MEAN]
            spread = sqrt(self.variance / statistics[COUNT]) * gaussian(rng)
            if uniform(rng) < 0.5:
                proposals[slot] = average(statistics, 1, 0) + spread
                odds[slot] = 0
            else:
                proposals[slot] = mean + 3 * spread * exp(-2 * exponential(rng))
                odds[slot] = self.log_odds(statistics, proposals[slot], mean)
            log_new[slot] = proposals[slot]
        self.log_base(log_old, 2 * k)
        for slot in range(k):
            if odds[slot] + log_new[slot] - log_old[slot] > -exponential(rng):
                component_of(clusters, slot)[MEAN] = proposals[slot]
            elif log_old[slot] == -INFINITY:  # only a chain's start lies outside the support
                self.next_mean(&component_of(clusters, slot)[MEAN])
        return 0
