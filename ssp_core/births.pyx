"""The Markov chain of the number of species: at which draws new species are born.

A chain is pickled as the arguments of its constructor, so the names of its fields are free.
"""
cimport cython
from libc.math cimport fmax, fmin, log1p
from libc.stdint cimport int64_t, uint64_t

import numpy as np

from ssp_core.portable cimport count_bits, lowest_bit
from ssp_core.variates cimport Rng, Stream, beta_odds, exponential, next_word, uniform


cdef enum:
    SLICE = 1 << 17  # moves between ticks


cdef class Births:
    """The chain from n >= 1 draws of k species."""

    def __init__(self, int64_t n, int64_t k, int64_t pending=0):
        self.n = n
        self.k = k
        self.pending = pending

    cdef int64_t next_birth(self, Rng *rng, int64_t limit) except -1 nogil:
        return never()

    cdef bint next_64(self, Rng *rng, uint64_t *mask) noexcept nogil:
        return False

    cdef double odds(self, Rng *rng, int64_t species, double own, double earlier) noexcept nogil:
        return beta_odds(rng, own, earlier)

    cdef int64_t move(self, Rng *rng, int64_t limit, uint64_t *mask) except -1 nogil:
        if self.pending == 0:
            if limit - self.n >= 64 and self.next_64(rng, mask):
                self.n += 64
                self.k += count_bits(mask[0])
                return self.n - 64
            self.pending = self.next_birth(rng, limit)
        if 0 < self.pending <= limit:
            self.n = self.pending
            self.pending = 0
            mask[0] = 1
            self.k += 1
        else:
            self.n = limit
            mask[0] = 0
        return self.n - 1

    def rewind(self):
        """Step back from one draw to none."""
        self.n = 0
        self.k = 0
        self.pending = 1

    def count(self, Stream stream not None, int64_t stop, tick):
        """Go on to draw `stop`; the number of species then."""
        cdef uint64_t mask = 0
        cdef int64_t start, moves
        while self.n < stop:
            start = self.n
            moves = 0
            with nogil:
                while self.n < stop and moves < SLICE:
                    self.move(&stream.rng, stop, &mask)
                    moves += 1
            tick(self.n - start)
        return self.k

    def times(self, Stream stream not None, int64_t stop, int64_t most):
        """The numbers of the next births, up to draw `stop` or until there are `most` or more."""
        numbers = np.empty(max(min(most, stop - self.n), 0) + 64, np.int64)
        cdef int64_t[::1] out = numbers
        cdef uint64_t mask = 0
        cdef int64_t origin, found = 0
        with nogil:
            while self.n < stop and found < most:
                origin = self.move(&stream.rng, stop, &mask)
                while mask:
                    out[found] = origin + 1 + lowest_bit(mask)
                    found += 1
                    mask &= mask - 1
        return numbers[:found]


@cython.final
cdef class PitmanYorBirths(Births):
    """A new species has weight `unseen` = t + s k, against n - s k for those seen."""

    cdef double discount
    cdef double first_unseen  # the weight at `first_k` species
    cdef int64_t first_k

    def __init__(self, n, k, double discount, double unseen, first_k=None, pending=0):
        Births.__init__(self, n, k, pending)
        self.discount = discount
        self.first_unseen = fmin(unseen, 1e300)
        self.first_k = k if first_k is None else first_k

    def __reduce__(self):
        weights = self.discount, self.first_unseen, self.first_k
        return PitmanYorBirths, (self.n, self.k, *weights, self.pending)

    cdef inline double unseen(self, int64_t k) noexcept nogil:
        cdef double weight = self.first_unseen + self.discount * (k - self.first_k)
        # A negative discount leaves a whole number of species; rounding must not add one.
        return weight if weight > -0.5 * self.discount else 0

    cdef int64_t next_birth(self, Rng *rng, int64_t limit) except -1 nogil:
        cdef double unseen = self.unseen(self.k), repeats
        cdef double seen = seen_weight(self.discount, self.n, self.k)
        cdef int64_t draw = self.n + 1
        if unseen == 0:
            return never()
        while 16 * unseen > seen:  # a short wait costs less draw by draw
            if uniform(rng) * (unseen + seen) < unseen:
                return draw
            draw += 1
            seen += 1
        # Given the unseen share of the mass, which is beta, the wait is geometric.
        repeats = exponential(rng) / log1p(beta_odds(rng, unseen, seen))
        return draw + <int64_t>repeats if repeats < 1e18 else never()

    cdef bint next_64(self, Rng *rng, uint64_t *mask) noexcept nogil:
        cdef double now = self.unseen(self.k)
        cdef double later = self.unseen(self.k + 64)
        cdef double total = now + seen_weight(self.discount, self.n, self.k)
        if 64 * now < total:  # less than one birth is expected
            return False
        # A digit decides its draw unless it falls between these bounds.
        cdef uint64_t low = <int64_t>(<double>DIGITS * (fmin(now, later) / (total + 64)))
        cdef uint64_t band = <int64_t>(<double>DIGITS * fmin(fmax(now, later) / total, 1)) - low
        cdef uint64_t born = 0, word, digit, bit
        cdef Rng local = rng[0]
        cdef int i, j
        for i in range(16):
            word = next_word(&local)
            for j in range(4):
                digit = (word >> (16 * j)) & (DIGITS - 1)
                bit = digit < low
                if digit - low <= band:
                    bit = ((digit + uniform(&local)) / <double>DIGITS * (total + 4 * i + j)
                           < self.unseen(self.k + count_bits(born)))
                born = (born >> 1) | (bit << 63)
        rng[0] = local
        mask[0] = born
        return True


def __pyx_unpickle_PitmanYorBirths(cls, checksum, fields):
    """Migrates version 1 of an urn's pickle, which names this function."""
    discount, first_k, first_unseen, k, n, pending = fields
    return PitmanYorBirths(n, k, discount, first_unseen, first_k, pending)


@cython.final
cdef class PlannedBirths(Births):
    """Species whose first draws and weights are drawn elsewhere.

    `plan(stop)` gives the draw and the odds of every species born by draw `stop`, and maybe more.
    """

    cdef readonly object plan
    cdef const int64_t[::1] draws
    cdef const double[::1] planned_odds

    def __init__(self, n, k, plan, pending=0):
        Births.__init__(self, n, k, pending)
        self.plan = plan
        self.draws, self.planned_odds = plan(0)

    def __reduce__(self):
        return PlannedBirths, (self.n, self.k, self.plan, self.pending)

    cdef int64_t next_birth(self, Rng *rng, int64_t limit) except -1 nogil:
        if self.k == self.draws.shape[0]:
            with gil:
                self.draws, self.planned_odds = self.plan(limit)
        return self.draws[self.k] if self.k < self.draws.shape[0] else 0

    cdef double odds(self, Rng *rng, int64_t species, double own, double earlier) noexcept nogil:
        return self.planned_odds[species]


@cython.final
cdef class ScannedBirths(Births):
    """One Bernoulli step a draw, for any Gibbs prior: `next_weights(n, k)` is its A and p_new.

    It is asked only about k up to `most_species` and n up to `end`.
    """

    cdef object next_weights
    cdef int64_t most_species, end
    cdef int64_t scanned  # the draws that are decided
    cdef list queue  # the births of the last block, of which `served` have been given out
    cdef int64_t served
    cdef double rate  # of births in that block

    def __init__(
        self, int64_t n, int64_t k, next_weights, double most_species=1e18, int64_t end=2**53
    ):
        Births.__init__(self, n, k)
        self.next_weights = next_weights
        self.queue = []
        self.scanned = n
        self.most_species = <int64_t>fmin(most_species, 1e18)
        self.end = end

    cdef int64_t next_birth(self, Rng *rng, int64_t limit) except -1 nogil:
        with gil:
            while self.served == len(self.queue):
                if self.scanned >= limit:
                    return 0
                self.scan(rng, limit)
            self.served += 1
            return self.queue[self.served - 1]

    cdef int scan(self, Rng *rng, int64_t limit) except -1:
        """Decide a block of draws, with a few calls to the rule for the whole block.

        Guess k at each draw, decide the draws from that, and repeat until nothing changes. The
        draws up to the first wrong guess are always right, so this is the chain itself.
        """
        cdef int64_t start = self.scanned
        cdef int64_t settled = 0
        cdef int64_t i
        # p_new changes little over an eighth more draws, so few guesses are needed. A short call
        # still looks 256 draws ahead, so that single draws share the cost of asking.
        cdef int64_t width = min(max(start // 8, 16), 1 << 14)
        width = min(width, max(min(start + 256, self.end), limit) - start)
        uniforms = np.empty(width)
        cdef double[::1] view = uniforms
        for i in range(width):
            view[i] = uniform(rng)
        steps = np.arange(width)
        born = np.zeros(width, bool)
        guess = np.minimum(self.k + (self.rate * steps).astype(np.int64), self.most_species)
        while True:
            chances = self.next_weights(start + steps[settled:], guess[settled:])[1]
            born[settled:] = uniforms[settled:] < chances
            path = np.minimum(self.k + born.cumsum() - born, self.most_species)
            wrong = np.flatnonzero(path != guess)
            if wrong.size == 0:
                break
            settled = wrong[0]
            guess = path
        self.queue = (start + 1 + np.flatnonzero(born)).tolist()
        self.served = 0
        self.scanned = start + width
        self.rate = len(self.queue) / <double>width
        return 0
