"""Which species each repeat joins, in memory that follows k.

Given when the species were born, their relative weights can be drawn once and for all. Under a
Gibbs prior, a species born after m draws of k species holds a Beta(1 - s, m - s k) share of the
mass of the first k + 1. Each repeat is then an independent draw from the weights of the species
born so far. tests/support/plain.py has the same urn in plain Python.

References
----------
Griffiths and Spanò (2007), Record indices and age-ordered frequencies in exchangeable Gibbs
partitions, Electronic Journal of Probability 12: the beta shares.
Chen and Asau (1974), On generating random variates from an empirical distribution, AIIE
Transactions 6: the guide table.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from copy import copy

import numpy as np

from ssp_core import InfeasibleError
from ssp_core.births cimport Births, seen_weight
from ssp_core.variates cimport Rng, Stream, binomial_odds, next_word, uniform


cdef enum:
    SLICE = 1 << 18  # species between ticks
    BLOCK = 2048  # draws that are looked up together
    LOOKUP_CELLS = 1 << 16  # at most, so that 16 random bits choose one


# A binary search under way for the point x. Its answer goes to labels[place].
cdef struct Search:
    double x
    int32_t low, high, place


@cython.final
@cython.internal
@cython.auto_pickle(False)
cdef class GuideTable:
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
        self.odds = odds
        self.size = len(odds)
        self.totals = np.empty(0)
        self.guide = np.empty(0, np.int32)
        self.indexed = 0

    cdef int reserve(self, int64_t size) except -1:
        if size > self.odds.shape[0]:
            self.odds = grown(self.odds[:self.size], size)
        return 0

    cdef inline void append(self, Births births, Rng *rng, double own, double rest) noexcept nogil:
        self.odds[self.size] = births.odds(rng, self.size, own, rest) if self.size else 0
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
        cdef int64_t j, cells = self.size + 1024  # a small table stays sparse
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
        cdef int64_t low = self.guide[<int64_t>x]
        cdef int64_t high = self.guide[<int64_t>x + 1]
        cdef int64_t middle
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
        cdef int32_t[BLOCK] active
        for i in range(count):
            search = searches + i
            search.low = guide[<int64_t>search.x]
            search.high = guide[<int64_t>search.x + 1]
            active[i] = <int32_t>i
        while count:
            for i in range(count):
                search = searches + active[i]
                middle = search.low + ((search.high - search.low) >> 1)
                above = -<int32_t>(totals[middle] <= search.x)
                search.low += (middle + 1 - search.low) & above
                search.high = middle + ((search.high - middle) & above)
            unfinished = 0
            for i in range(count):
                search = searches + active[i]
                labels[search.place] = search.high
                active[unfinished] = active[i]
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
        """Cut the total weight into equal cells, and note the species that covers each.

        A cell that several species share gets its own number, complemented, and needs a search.
        """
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


cdef int64_t list_unresolved(
    const int32_t *labels, int64_t size, uint32_t live, int32_t *places
) noexcept nogil:
    """Where the table gave a shared cell, which is negative, or a label of `live` or more."""
    cdef int64_t i, found = 0
    for i in range(size):
        places[found] = <int32_t>i
        found += <uint32_t>labels[i] >= live
    return found


@cython.auto_pickle(False)
cdef class Allocator:
    """An urn that goes on from `counts`, which `births` has also seen.

    It takes no lock. A call that raises leaves it as it was.
    """

    cdef readonly Births births
    cdef Stream stream
    cdef GuideTable weights
    cdef double discount
    cdef int64_t[::1] sizes  # the count of each species, with room to spare

    def __init__(
        self, Births births not None, Stream stream not None, double discount, counts, tick,
        odds=(),
    ):
        """`odds` are those of a saved `state`; without them the weights are drawn."""
        if len(counts) != births.k:
            raise ValueError("the births and the counts must hold the same species")
        self.births = births
        self.stream = stream
        self.discount = discount
        self.sizes = np.array(counts, np.int64)
        self.weights = GuideTable(np.array(odds, np.float64))
        self.weights.reserve(births.k)
        cdef double earlier = 0
        cdef int64_t j
        while self.weights.size < births.k:
            with nogil:
                for j in range(self.weights.size, min(self.weights.size + SLICE, births.k)):
                    self.weights.append(births, &stream.rng, self.sizes[j] - discount, earlier)
                    earlier += self.sizes[j] - discount
            tick(0)

    def state(self):
        """The arguments, all but `tick`, that make an equal urn."""
        return {
            "births": copy(self.births),
            "stream": copy(self.stream),
            "discount": self.discount,
            "counts": self.counts(),
            "odds": np.array(self.weights.odds[:self.births.k]),
        }

    @property
    def n(self):
        return self.births.n

    @property
    def k(self):
        return self.births.k

    def counts(self):
        return np.array(self.sizes[:self.births.k])

    def count(self, int64_t j):
        if not 0 <= j < self.births.k:
            raise IndexError(j)
        return self.sizes[j]

    @cython.final
    cdef inline void add_weight(self, Births births, int64_t draw) noexcept nogil:
        """For the species that is born at this draw."""
        cdef double earlier = seen_weight(self.discount, draw - 1, self.weights.size)
        self.weights.append(births, &self.stream.rng, 1 - self.discount, earlier)

    cdef object add_births(self, Births births, int64_t stop, int64_t most):
        """Run `births` on and give the new species weights. Returns the draw of each."""
        numbers = births.times(self.stream, stop, most)
        cdef const int64_t[::1] draws = numbers
        cdef int64_t i
        self.weights.reserve(births.k)
        with nogil:
            for i in range(draws.shape[0]):
                self.add_weight(births, draws[i])
        return numbers

    cdef int reserve(self, int64_t k) except -1:
        if k > self.sizes.shape[0]:
            self.sizes = grown(self.sizes, k)
        return self.weights.reserve(k)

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
            raise InfeasibleError("an urn holds at most 2**53 draws")
        if self.weights.indexed != k:
            self.weights.update_index()
        if k == min(self.sizes.shape[0], self.weights.odds.shape[0]):
            self.reserve(k + 1)
        self.births.move(&self.stream.rng, self.births.n + 1, &born)
        if born:
            self.add_weight(self.births, self.births.n)
            self.sizes[k] = 1
            return k
        label = self.weights.draw(&self.stream.rng, k)
        self.sizes[label] += 1
        return label

    def draw_into(self, int32_t[::1] labels, bint keep_counts):
        """Make a draw for each entry of `labels`. Without counts, only this may follow."""
        cdef int64_t m = labels.shape[0], i
        cdef Births ahead = copy(self.births)
        cdef const int64_t[::1] draws
        cdef int32_t[::1] table
        try:
            draws = self.add_births(ahead, ahead.n + m, m)
            self.weights.update_index()
            if keep_counts:
                self.reserve(ahead.k)
            # A cell for every 8 draws repays its making; 128 a species leave few of them shared.
            cells = min(m // 8, 128 * ahead.k, LOOKUP_CELLS)
            table = np.empty(1 << int(cells >> 1).bit_length(), np.int32)
            with nogil:
                self.weights.tabulate(&table[0], table.shape[0])
                self.draw_labels(&table[0], table.shape[0], draws, &labels[0], m)
                if keep_counts:
                    self.sizes[self.births.k:ahead.k] = 0
                    for i in range(m):
                        self.sizes[labels[i]] += 1
            self.births = ahead
        finally:
            self.drop_unborn()

    cdef void draw_labels(
        self, const int32_t *table, int64_t cells, const int64_t[::1] draws, int32_t *labels,
        int64_t m,
    ) noexcept nogil:
        """Draw from the final weights; draw again where that gave a species not yet born."""
        cdef Rng *rng = &self.stream.rng
        cdef double width = self.weights.totals[self.weights.size - 1] / cells
        cdef int64_t first_draw = self.births.n + 1
        cdef int64_t known = self.births.k  # species known + j is born at draws[j]
        cdef int64_t live = known  # the species born so far
        cdef int64_t placed = 0, start = 0
        cdef int64_t size, i, place, count, shared
        cdef int32_t[BLOCK] unresolved
        cdef Search[BLOCK] searches
        while start < m:
            size = min(<int64_t>BLOCK, m - start)
            look_up(rng, table, cells - 1, labels + start, size)
            count = list_unresolved(labels + start, size, <uint32_t>live, unresolved)
            shared = 0
            for i in range(count):
                searches[shared].place = unresolved[i]
                searches[shared].x = (~labels[start + unresolved[i]] + uniform(rng)) * width
                shared += labels[start + unresolved[i]] < 0
            self.weights.find_all(searches, shared, labels + start)
            for i in range(count):
                place = start + unresolved[i]
                if labels[place] >= live:
                    while live < self.weights.size and draws[live - known] <= first_draw + place:
                        live += 1
                    if labels[place] >= live:
                        labels[place] = <int32_t>self.weights.draw(rng, live)
            start += size
            while placed < draws.shape[0] and draws[placed] < first_draw + start:
                labels[draws[placed] - first_draw] = <int32_t>(known + placed)
                placed += 1
            live = known + placed

    def skip(self, int64_t m, check_species, tick):
        """Make m draws without labels, in O(k) time. `check_species(k)` may raise to refuse."""
        cdef Births ahead = copy(self.births)
        cdef int64_t start = ahead.n
        cdef int64_t left = m, before, j, i, taken
        cdef const int64_t[::1] draws
        cdef int64_t[::1] sizes
        batches = []
        try:
            while ahead.n < start + m:
                before = ahead.n
                batches.append(self.add_births(ahead, start + m, SLICE))
                check_species(ahead.k)
                tick(ahead.n - before)
            sizes = np.empty(ahead.k, np.int64)
            # From the youngest species down, each takes its share of the draws made since its
            # birth that no younger one took.
            j = ahead.k
            while batches:
                draws = batches.pop()
                with nogil:
                    for i in range(draws.shape[0] - 1, -1, -1):
                        j -= 1
                        sizes[j] = 1 + self.share(j, left - (draws[i] - start))
                        left -= sizes[j]
                tick(0)
            while j > 0:
                with nogil:
                    for _ in range(min(j, SLICE)):
                        j -= 1
                        taken = self.share(j, left)
                        sizes[j] = self.sizes[j] + taken
                        left -= taken
                tick(0)
            self.births = ahead
            self.sizes = sizes
        finally:
            self.drop_unborn()

    @cython.final
    cdef inline int64_t share(self, int64_t j, int64_t repeats) noexcept nogil:
        """How many of some repeats among species 0 to j fall to j."""
        return binomial_odds(&self.stream.rng, repeats, self.weights.odds[j]) if j else repeats
