"""Exact births under the normalized generalized gamma prior, from the clock g = beta (1 + u)**s."""
cimport cython
from libc.math cimport exp, expm1, log1p
from libc.stdint cimport int64_t, uint64_t

from ssp_core.births cimport DIGITS, Births, never, seen_weight
from ssp_core.portable cimport count_bits
from ssp_core.variates cimport Rng, exponential, gamma, next_word, poisson, uniform


@cython.final
cdef class GeneralizedGammaBirths(Births):
    """In the time log(1 + u), repeats come at rate n - s k and births at rate s g."""

    # The clock at the last draw, or at the pending birth if there is one.
    cdef double discount, clock

    def __init__(self, n, k, double discount, double clock, pending=0):
        Births.__init__(self, n, k, pending)
        self.discount = discount
        self.clock = clock

    def __reduce__(self):
        return GeneralizedGammaBirths, (self.n, self.k, self.discount, self.clock, self.pending)

    cdef int64_t next_birth(self, Rng *rng, int64_t limit) except -1 nogil:
        cdef double gap = exponential(rng)
        cdef double s = self.discount
        cdef double repeats = expm1(log1p(gap / self.clock) / s)
        repeats *= gamma(rng, seen_weight(self.discount, self.n, self.k))
        self.clock += gap
        return self.n + 1 + poisson(rng, repeats) if repeats < 1e18 else never()

    cdef bint next_64(self, Rng *rng, uint64_t *mask) noexcept nogil:
        """Thin events that come at a constant `ceiling`; time is drawn only where it matters."""
        cdef double s = self.discount
        cdef double seen = seen_weight(self.discount, self.n, self.k)
        cdef double rate = s * self.clock
        # Decline if less than one birth is expected, or if the rate could change much in 64 draws.
        if 64 * rate < seen + rate or rate < 256:
            return False
        # 64 draws outlast 200 mean waits with a probability below 1e-28.
        cdef double ceiling = seen + 64 + rate * exp(200 * s / (seen + rate))
        # A digit decides its draw unless it falls between these bounds.
        cdef uint64_t low = <int64_t>(<double>DIGITS * (rate / ceiling))
        cdef uint64_t band = <int64_t>(<double>DIGITS * (1 - seen / ceiling)) - low
        cdef uint64_t born = 0, word, digit, bit
        cdef Rng local = rng[0]
        cdef int i, j, timed = 0
        for i in range(16):
            word = next_word(&local)
            for j in range(4):
                digit = (word >> (16 * j)) & (DIGITS - 1)
                bit = digit < low
                if digit - low <= band:
                    rng[0] = local
                    bit = self.settle(
                        rng, (digit + uniform(rng)) / <double>DIGITS, 4 * i + j + 1 - timed,
                        ceiling, seen + 4 * i + j - s * count_bits(born),
                    )
                    local = rng[0]
                    timed = 4 * i + j + 1
                born = (born >> 1) | (bit << 63)
        rng[0] = local
        mask[0] = born
        if timed < 64:
            self.pass_events(rng, 64 - timed, ceiling)
        return True

    cdef inline void pass_events(self, Rng *rng, int events, double ceiling) noexcept nogil:
        self.clock += self.clock * expm1(self.discount * gamma(rng, events) / ceiling)

    cdef bint settle(
        self, Rng *rng, double level, int events, double ceiling, double seen
    ) noexcept nogil:
        """Whether the draw is a birth; an event that is neither birth nor repeat is passed over."""
        while True:
            self.pass_events(rng, events, ceiling)
            if level * ceiling < self.discount * self.clock:
                return True
            if (1 - level) * ceiling <= seen:
                return False
            level = uniform(rng)
            events = 1


def __pyx_unpickle_GeneralizedGammaBirths(cls, checksum, fields):
    """Migrates version 1 of an urn's pickle, which names this function."""
    clock, discount, k, n, pending = fields
    return GeneralizedGammaBirths(n, k, discount, clock, pending)
