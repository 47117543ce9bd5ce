"""Counting: an open-addressing table on the 64-bit word of each value.

A table that threads share is changed only while the GIL is held and no Python code runs, so it
needs no lock. Long batches are counted into a private table, which is then absorbed.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_FromStringAndSize
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, realloc

from ssp_core.portable cimport prefetch
from ssp_core.words cimport BLOCK, BOXED, EXACT, Words, home, new_slots, refuse_missing, word_of

import numpy as np

cdef enum:
    AHEAD = 24
    CACHED = 160000  # species

ctypedef fused number:
    double
    int64_t

cdef struct Slot:
    uint64_t word
    int64_t count  # zero in a free slot

cdef struct Table:
    Slot *slots
    uint64_t *order  # the words, by first appearance
    int shift
    int64_t size, room, n, k, singletons


cdef inline Slot *find(const Table *table, uint64_t word, uint64_t at) noexcept nogil:
    while table.slots[at].word != word and table.slots[at].count:
        at = (at + 1) & (table.size - 1)
    return table.slots + at


cdef int reserve(Table *table, int64_t extra) except -1 nogil:
    """Make room for `extra` more species."""
    if table.k + extra <= table.room:
        return 0
    cdef Table old = table[0]
    cdef int shift = 60
    cdef int64_t i, size = 16, room = 10
    while room < table.k + extra:
        size, room, shift = 2 * size, 2 * room, shift - 1
    cdef Slot *slots = <Slot *>new_slots(size, sizeof(Slot))
    cdef void *order = realloc(table.order, 8 * room) if slots else NULL
    if order == NULL:
        free(slots)
        raise MemoryError("not enough memory for this many distinct values")
    table.slots, table.order = slots, <uint64_t *>order
    table.shift, table.size, table.room = shift, size, room
    for i in range(old.size):
        if old.slots[i].count:
            find(table, old.slots[i].word, home(old.slots[i].word, shift))[0] = old.slots[i]
    free(old.slots)
    return 0


cdef inline void bump(Table *table, uint64_t word, uint64_t at, int64_t times) noexcept nogil:
    cdef Slot *slot = find(table, word, at)
    cdef int64_t before = slot.count
    slot.count = before + times
    if before < 2:
        table.singletons += (before + times == 1) - before
        if before == 0:
            slot.word = table.order[table.k] = word
            table.k += 1


cdef int count_block(
    Table *shared, const uint64_t *words, const int64_t *times, int size
) except -1 nogil:
    """Count up to BLOCK words, each once if `times` is NULL."""
    # A collision is a mispredicted branch, so a busy table that fits the cache is kept sparse.
    cdef int64_t sparse = 0 if times else min(16 * shared.k, shared.n // 16, <int64_t>CACHED)
    reserve(shared, max(<int64_t>size, sparse - shared.k))
    cdef Table table = shared[0]  # a copy stays in registers
    cdef uint64_t homes[BLOCK + AHEAD]
    cdef int i
    if not times and table.k < 4096:
        for i in range(size):
            bump(&table, words[i], home(words[i], table.shift), 1)
        table.n += size
    else:
        for i in range(size + AHEAD):
            if i < size:
                homes[i] = home(words[i], table.shift)
                prefetch(table.slots + homes[i])
            if i >= AHEAD:
                bump(&table, words[i - AHEAD], homes[i - AHEAD], times[i - AHEAD] if times else 1)
                table.n += times[i - AHEAD] if times else 1
    shared[0] = table
    return 0


cdef int count_words(
    Table *table, const uint64_t *words, const int64_t *times, int64_t size
) except -1 nogil:
    """All of them, or none if memory runs out."""
    cdef int64_t start = 0
    reserve(table, size)
    while start < size:
        count_block(table, words + start, times + start, <int>min(<int64_t>BLOCK, size - start))
        start += BLOCK
    return 0


cdef Py_ssize_t count_numbers(
    Table *table, const number[::1] values, const int64_t *times
) except -1 nogil:
    """Count whole blocks until one holds a value without a word; return how many were counted."""
    cdef uint64_t words[BLOCK]
    cdef Py_ssize_t start = 0
    cdef int i, size
    cdef uint64_t wordless = 0
    cdef const number *block
    while start < values.shape[0]:
        size, block = <int>min(<Py_ssize_t>BLOCK, values.shape[0] - start), &values[start]
        for i in range(size):
            words[i] = word_of(<double>block[i])
            if number is double:  # the sum reaches the top bit only for a NaN
                wordless |= ((words[i] << 1 >> 1) + 0x000FFFFFFFFFFFFFULL) >> 63
            else:
                wordless |= (<uint64_t>block[i] + EXACT) >> 54
        if wordless:
            break
        count_block(table, words, times + start if times else NULL, size)
        start += size
    return start


cdef const int64_t *pointer(const int64_t[::1] times) noexcept:
    if times is None or times.shape[0] == 0:
        return NULL
    return &times[0]


@cython.auto_pickle(False)
cdef class Counter:
    """Counts of values, in order of first appearance.

    The methods `_count_*` are for a private table: they may release the GIL, or fail halfway.
    """

    cdef Table table
    cdef Words words

    def __cinit__(self):
        self.words = Words.__new__(Words)

    def __dealloc__(self):
        free(self.table.slots)
        free(self.table.order)

    @property
    def n(self):
        """The number of observations."""
        return self.table.n

    @property
    def k(self):
        """The number of species, that is, of distinct values."""
        return self.table.k

    @property
    def singletons(self):
        """The number of species seen exactly once."""
        return self.table.singletons

    def add(self, value, /):
        """Count one observation."""
        cdef uint64_t word = self.words.word(value)
        self.admit(1)
        reserve(&self.table, 1)
        bump(&self.table, word, home(word, self.table.shift), 1)
        self.table.n += 1

    @cython.final
    cdef inline int admit(self, int64_t more) except -1:
        if self.table.n + more > EXACT:
            raise ValueError("a tally holds at most 2**53 observations")
        return 0

    def _count_floats(self, const double[::1] values, const int64_t[::1] times):
        cdef const int64_t *weights = pointer(times)
        cdef Py_ssize_t done
        self.words.fractional = True
        with nogil:
            done = count_numbers(&self.table, values, weights)
        if done < values.shape[0]:
            refuse_missing(float("nan"))

    def _count_integers(self, const int64_t[::1] values, const int64_t[::1] times):
        """Return how many were counted before the block of one that a double cannot hold."""
        cdef const int64_t *weights = pointer(times)
        cdef Py_ssize_t done
        with nogil:
            done = count_numbers(&self.table, values, weights)
        return done

    def _count_objects(self, list values not None, const int64_t[::1] times):
        cdef uint64_t words[BLOCK]
        cdef const int64_t *weights = pointer(times)
        cdef Py_ssize_t start = 0
        cdef int size
        while start < len(values):
            size = <int>min(<Py_ssize_t>BLOCK, len(values) - start)
            self.words.fill(values, start, size, words)
            count_block(&self.table, words, weights + start if weights else NULL, size)
            start += size

    def _words(self, list values not None):
        return np.array([self.words.word(value) for value in values], np.uint64)

    def _count_words(
        self, Counter index not None, const uint64_t[::1] words, const int64_t[::1] times
    ):
        """Fill a new table from the `_words` of `index`, whose numbering it then shares."""
        self.words = index.words
        if words.shape[0]:
            count_words(&self.table, &words[0], &times[0], words.shape[0])

    def _absorb(self, Counter batch not None):
        """Take over the counts of a private table, all at once or not at all."""
        if self.table.n == 0 and not self.words.objects:
            self.table, batch.table = batch.table, self.table
            self.words.take(batch.words)
        else:
            self._merge(batch)

    def _merge(self, Counter other not None):
        """Add the counts of any table, all at once or not at all."""
        word_bytes, count_bytes = other.copy_words(0), other.copy_counts()
        cdef uint64_t *words = <uint64_t *>PyByteArray_AsString(word_bytes)
        cdef int64_t i, n = other.table.n, k = other.table.k
        if other.words is not self.words and other.words.objects:
            for i in range(k):
                if words[i] >= BOXED:
                    words[i] = self.words.word(other.words.objects[words[i] - BOXED])
        self.admit(n)
        count_words(&self.table, words, <int64_t *>PyByteArray_AsString(count_bytes), k)
        self.words.fractional |= other.words.fractional

    @cython.final
    cdef object copy_words(self, int64_t start):
        cdef int64_t size = max(self.table.k - start, 0)
        return PyByteArray_FromStringAndSize(<char *>(self.table.order + start), 8 * size)

    @cython.final
    cdef object copy_counts(self):
        cdef Table *table = &self.table
        buffer = PyByteArray_FromStringAndSize(NULL, 8 * table.k)
        cdef int64_t *counts = <int64_t *>PyByteArray_AsString(buffer)
        cdef int64_t i
        for i in range(table.k):
            if i + AHEAD < table.k:
                prefetch(table.slots + home(table.order[i + AHEAD], table.shift))
            counts[i] = find(table, table.order[i], home(table.order[i], table.shift)).count
        return buffer

    def _counts(self):
        return np.frombuffer(self.copy_counts(), np.int64)

    def _counts_of_counts(self):
        cdef Counter spectrum = Counter.__new__(Counter)
        cdef Table *table = &spectrum.table
        cdef int64_t i, singletons = self.table.singletons
        cdef uint64_t word = word_of(1)
        if singletons:
            count_words(table, &word, &singletons, 1)
        for i in range(self.table.size):
            if self.table.slots[i].count > 1:
                reserve(table, 1)
                word = word_of(<double>self.table.slots[i].count)
                bump(table, word, home(word, table.shift), 1)
        counts = np.frombuffer(spectrum.copy_words(0), np.float64).astype(np.int64)
        order = counts.argsort()
        return counts[order], spectrum._counts()[order]

    def _values(self, int64_t start=0):
        """The values from the species `start` on."""
        return self.words.values(np.frombuffer(self.copy_words(start), np.uint64))
