"""Which species each repeat joins, for every Gibbs prior, in memory that follows k.

Given when the species were born, their relative weights can be drawn once and for all: a species
born after m draws of k species holds a Beta(1 - s, m - s k) share of the mass of the first k + 1.
Each repeat is then an independent draw from the weights of the species born so far.
"""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from copy import copy

import numpy as np

from ssp_core.births cimport Births, seen_weight
from ssp_core.variates cimport Rng, Stream, beta_odds, binomial_odds, next_word, uniform


cdef enum:
    SLICE = 1 << 18  # species between ticks
    BLOCK = 2048  # draws that are looked up together


cdef struct Search:
    double x
    int32_t low, high, place


@cython.final
@cython.internal
@cython.auto_pickle(False)
cdef class Weights:
    """Weights that can be appended to and drawn from, both in O(1) expected time."""

    # odds[j] is the weight of species j over the total of those before it.
    cdef double[::1] odds
    cdef int64_t size
    # An index of the first `indexed` species: their running totals, on a scale cut into cells of
    # width 1, and guide[c], the species at which cell c begins.
    cdef double[::1] totals
    cdef int32_t[::1] guide
    cdef int64_t indexed

    def __init__(self, odds):
        self.odds, self.size = odds, len(odds)
        self.totals, self.guide, self.indexed = np.empty(0), np.empty(0, np.int32), 0

    cdef int reserve(self, int64_t size) except -1:
        if size > self.odds.shape[0]:
            self.odds = grown(self.odds[:self.size], size)
        return 0

    cdef inline void append(self, Rng *rng, double own, double earlier) noexcept nogil:
        self.odds[self.size] = beta_odds(rng, own, earlier) if self.size else 0
        self.size += 1

    cdef int update_index(self) except -1:
        cdef int64_t j
        cdef double total
        if self.indexed == 0 or self.size > self.totals.shape[0]:
            return self.rebuild_index()
        for j in range(self.indexed, self.size):
            total = self.totals[j - 1] * (1 + self.odds[j])
            if not total < self.guide.shape[0] - 2:
                return self.rebuild_index()
            self.totals[j] = total
            self.point_guide(j)
        self.indexed = self.size
        return 0

    cdef int rebuild_index(self) except -1:
        """Leave room for both the species and their total weight to double."""
        cdef int64_t j, cells = self.size + 1024
        self.indexed = 0
        self.totals = np.empty(2 * self.size + 64)
        self.guide = np.empty(2 * cells + 2, np.int32)
        with nogil:
            self.totals[self.size - 1] = cells
            for j in range(self.size - 1, 0, -1):
                self.totals[j - 1] = self.totals[j] / (1 + self.odds[j])
            self.guide[0] = 0
            for j in range(self.size):
                self.point_guide(j)
        self.indexed = self.size
        return 0

    cdef inline void point_guide(self, int64_t j) noexcept nogil:
        cdef int64_t cell, first = <int64_t>self.totals[j - 1] + 1 if j else 1
        for cell in range(first, <int64_t>self.totals[j] + 2):
            self.guide[cell] = <int32_t>j

    cdef inline int64_t find(self, double x) noexcept nogil:
        """The first species whose running total is above x."""
        cdef int64_t low = self.guide[<int64_t>x], high = self.guide[<int64_t>x + 1], middle
        while low < high:
            middle = (low + high) >> 1
            if self.totals[middle] <= x:
                low = middle + 1
            else:
                high = middle
        return low

    cdef void find_all(self, Search *searches, int64_t count, int32_t *labels) noexcept nogil:
        """As `find`, but in rounds of one halving each, so that cache misses overlap."""
        cdef const double *totals = &self.totals[0]
        cdef const int32_t *guide = &self.guide[0]
        cdef Search *search
        cdef int64_t i, unfinished
        cdef int32_t middle, above
        cdef int32_t[BLOCK] going
        for i in range(count):
            search = searches + i
            search.low, search.high = guide[<int64_t>search.x], guide[<int64_t>search.x + 1]
            going[i] = <int32_t>i
        while count:
            for i in range(count):
                search = searches + going[i]
                middle = search.low + ((search.high - search.low) >> 1)
                above = -<int32_t>(totals[middle] <= search.x)
                search.low += (middle + 1 - search.low) & above
                search.high = middle + ((search.high - middle) & above)
            unfinished = 0
            for i in range(count):
                search = searches + going[i]
                labels[search.place] = search.high
                going[unfinished] = going[i]
                unfinished += search.low < search.high
            count = unfinished

    cdef inline int64_t draw(self, Rng *rng, int64_t live) noexcept nogil:
        """One of the first `live` species."""
        cdef int64_t j = live - 1
        if self.totals[j] > 1e-200:
            return min(self.find(uniform(rng) * self.totals[j]), j)
        # Later species dwarf these, so that the totals have underflowed.
        while j > 0 and uniform(rng) * (1 + self.odds[j]) < 1:
            j -= 1
        return j

    cdef void tabulate(self, int32_t *table, int64_t cells) noexcept nogil:
        """For each of some equal cells, its species, or ~cell if it holds more than one."""
        cdef double width = self.totals[self.size - 1] / cells
        cdef int64_t cell, j = 0
        for cell in range(cells):
            if self.totals[j] <= cell * width:
                j = self.find(cell * width)
            table[cell] = <int32_t>(j if self.totals[j] >= (cell + 1) * width else ~cell)


cdef grown(old, int64_t size):
    """A copy with room for `size` entries, and to spare."""
    used = np.asarray(old)
    new = np.empty(max(size, 2 * len(used), 16), used.dtype)
    new[:len(used)] = used
    return new


cdef void look_up(
    Rng *shared, const int32_t *table, uint64_t mask, int32_t *labels, int64_t size
) noexcept nogil:
    """Four draws from each random word, without a branch."""
    cdef Rng rng = shared[0]
    cdef uint64_t word
    cdef int64_t i, j
    for i in range(size >> 2):
        word = next_word(&rng)
        for j in range(4):
            labels[4 * i + j] = table[(word >> (16 * j)) & mask]
    for i in range(size & ~3, size):
        labels[i] = table[next_word(&rng) & mask]
    shared[0] = rng


cdef int64_t list_doubtful(
    const int32_t *labels, int64_t size, uint32_t live, int32_t *places
) noexcept nogil:
    """Where the table gave a mixed cell, which is negative, or a label of `live` or more."""
    cdef int64_t i, found = 0
    for i in range(size):
        places[found] = <int32_t>i
        found += <uint32_t>labels[i] >= live
    return found


@cython.auto_pickle(False)
cdef class Allocator:
    """A Gibbs urn that goes on from `counts`, which `births` has also seen.

    It takes no lock. A call that raises leaves it as it was.
    """

    cdef Births births
    cdef Stream stream
    cdef Weights weights
    cdef double discount
    cdef int64_t[::1] tallies

    def __init__(self, Births births not None, Stream stream not None, double discount, counts):
        self.births, self.stream, self.discount = births, stream, discount
        self.tallies = np.array(counts, np.int64)
        if self.tallies.shape[0] != births.k:
            raise ValueError("the births and the counts must hold the same species")
        self.weights = Weights(np.empty(0))
        self.weights.reserve(births.k)
        cdef double earlier = 0
        cdef int64_t j
        while self.weights.size < births.k:
            with nogil:
                for j in range(self.weights.size, min(self.weights.size + SLICE, births.k)):
                    self.weights.append(&stream.rng, self.tallies[j] - discount, earlier)
                    earlier += self.tallies[j] - discount
            PyErr_CheckSignals()

    def __getstate__(self):
        odds = np.array(self.weights.odds[:self.births.k])
        return copy(self.births), copy(self.stream), self.discount, self.counts(), odds

    def __setstate__(self, state):
        self.births, self.stream, self.discount, counts, odds = state
        self.tallies, self.weights = np.array(counts), Weights(np.array(odds))

    @property
    def n(self):
        return self.births.n

    @property
    def k(self):
        return self.births.k

    def counts(self):
        return np.array(self.tallies[:self.births.k])

    def count(self, int64_t j):
        if not 0 <= j < self.births.k:
            raise IndexError(j)
        return self.tallies[j]

    cdef int reserve(self, int64_t k) except -1:
        if k > self.tallies.shape[0]:
            self.tallies = grown(self.tallies[:self.weights.size], k)
        return self.weights.reserve(k)

    @cython.final
    cdef inline void add_species(self, int64_t draw) noexcept nogil:
        """Give a weight to the species born at this draw, and note the draw in its tally."""
        cdef int64_t k = self.weights.size
        cdef double earlier = seen_weight(self.discount, draw - 1, k)
        self.weights.append(&self.stream.rng, 1 - self.discount, earlier)
        self.tallies[k] = draw

    cdef int add_births(self, Births births, int64_t stop, int64_t most) except -1:
        cdef const int64_t[::1] draws = births.times(self.stream, stop, most)
        cdef int64_t i
        self.reserve(births.k)
        with nogil:
            for i in range(draws.shape[0]):
                self.add_species(draws[i])
        return 0

    cdef void drop_unborn(self) noexcept:
        """Forget the species of a call that did not finish."""
        self.weights.size = self.births.k
        if self.weights.indexed > self.births.k:
            self.weights.indexed = 0

    def step(self):
        """One draw; its label."""
        cdef uint64_t born = 0
        cdef int64_t k = self.births.k, label
        if self.births.n >> 53:
            raise ValueError("an urn holds at most 2**53 draws")
        if self.weights.indexed != k:
            self.weights.update_index()
        if k == min(self.tallies.shape[0], self.weights.odds.shape[0]):
            self.reserve(k + 1)
        self.births.move(&self.stream.rng, self.births.n + 1, &born)
        if born:
            self.add_species(self.births.n)
            self.tallies[k] = 1
            return k
        label = self.weights.draw(&self.stream.rng, k)
        self.tallies[label] += 1
        return label

    def draw_into(self, int32_t[::1] labels, bint keep_counts=True):
        """Make a draw for each entry of `labels`. Without counts, only this may follow."""
        cdef int64_t m = labels.shape[0], k = self.births.k, i
        if m == 0:
            return
        cdef Births ahead = copy(self.births)
        cdef int32_t[::1] table
        try:
            self.add_births(ahead, ahead.n + m, m)
            self.weights.update_index()
            table = np.empty(1 << int(min(m >> 3, ahead.k << 7, 1 << 16) >> 1).bit_length(), "i4")
            with nogil:
                self.weights.tabulate(&table[0], table.shape[0])
                self.draw_labels(&table[0], table.shape[0], &labels[0], m)
                if keep_counts:
                    self.tallies[k:ahead.k] = 0
                    for i in range(m):
                        self.tallies[labels[i]] += 1
            self.births = ahead
        finally:
            self.drop_unborn()

    cdef void draw_labels(
        self, const int32_t *table, int64_t cells, int32_t *labels, int64_t m
    ) noexcept nogil:
        """Draw from the final weights; draw again where that gave a species not yet born."""
        cdef Rng *rng = &self.stream.rng
        cdef double width = self.weights.totals[self.weights.size - 1] / cells
        cdef int64_t first_draw = self.births.n + 1, live = self.births.k, placed = live
        cdef int64_t start = 0, size, i, j, place, doubts, mixed
        cdef int32_t[BLOCK] doubtful
        cdef Search[BLOCK] searches
        while start < m:
            size = min(<int64_t>BLOCK, m - start)
            look_up(rng, table, cells - 1, labels + start, size)
            doubts = list_doubtful(labels + start, size, <uint32_t>live, doubtful)
            mixed = 0
            for i in range(doubts):
                searches[mixed].place = doubtful[i]
                searches[mixed].x = (~labels[start + doubtful[i]] + uniform(rng)) * width
                mixed += labels[start + doubtful[i]] < 0
            self.weights.find_all(searches, mixed, labels + start)
            for i in range(doubts):
                place = start + doubtful[i]
                if labels[place] >= live:
                    while live < self.weights.size and self.tallies[live] <= first_draw + place:
                        live += 1
                    if labels[place] >= live:
                        labels[place] = <int32_t>self.weights.draw(rng, live)
            start += size
            for j in range(placed, self.weights.size):
                if self.tallies[j] >= first_draw + start:
                    break
                labels[self.tallies[j] - first_draw] = <int32_t>j
                live = placed = j + 1

    def skip(self, int64_t m, check_species, tick):
        """Make m draws without labels, in O(k) time. `check_species(k)` may raise to refuse."""
        cdef Births ahead = copy(self.births)
        cdef int64_t start = ahead.n, known = ahead.k, left = m, before, j, top, more
        cdef int64_t[::1] tallies
        try:
            while ahead.n < start + m:
                before = ahead.n
                self.add_births(ahead, start + m, SLICE)
                check_species(ahead.k)
                tick(ahead.n - before)
            tallies = np.array(self.tallies[:ahead.k])
            # From the youngest species down, each takes its share of the draws made since its
            # birth that no younger one took.
            top = ahead.k
            while top > 0:
                with nogil:
                    for j in range(top - 1, max(top - SLICE, 0) - 1, -1):
                        before = tallies[j] - start if j >= known else 0
                        more = left - before
                        if j > 0:
                            more = binomial_odds(&self.stream.rng, more, self.weights.odds[j])
                        tallies[j] = more + (1 if j >= known else tallies[j])
                        left -= more + (j >= known)
                top -= SLICE
                tick(0)
            self.births, self.tallies = ahead, tallies
        finally:
            self.drop_unborn()
