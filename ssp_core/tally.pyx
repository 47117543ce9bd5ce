"""Counting: one open-addressing table, keyed by a 64-bit word for each value.

A number that a double holds exactly is keyed by that double's bits, so 1, 1.0 and True meet.
Any other value is numbered, and its number is keyed as the payload of a NaN.

A table that threads share is changed only while the GIL is held and no Python code runs, so it
needs no lock. Long batches are counted into a private table, which is then absorbed.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_FromStringAndSize
from cpython.dict cimport PyDict_GetItemWithError
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy

from ssp_core.portable cimport prefetch

import reprlib
from numbers import Number

import numpy as np

cdef extern from *:
    """
    #if defined(__linux__)
    #include <sys/mman.h>
    #endif
    static void ssp_prefer_huge_pages(void *start, size_t bytes) {
    #if defined(MADV_HUGEPAGE)
        if (bytes >> 21) madvise((void *)((uintptr_t)start & ~(uintptr_t)4095), bytes,
                                 MADV_HUGEPAGE);
    #endif
    }
    """
    void prefer_huge_pages "ssp_prefer_huge_pages"(void *start, size_t bytes) noexcept nogil

cdef enum:
    BLOCK = 256
    AHEAD = 24
    CACHED = 160000  # species

cdef int64_t MAX_SIZE = 9007199254740992
cdef uint64_t BOXED = 0xFFF8000000000000ULL

cdef struct Slot:
    uint64_t word
    int64_t count  # zero in a free slot

cdef struct Table:
    Slot *slots
    uint64_t *order  # the words, by first appearance
    int shift
    int64_t size, room, n, k, singletons


cdef inline uint64_t word_of(double value) noexcept nogil:
    cdef uint64_t word
    value += 0.0  # -0.0 becomes 0.0
    memcpy(&word, &value, 8)
    return word


cdef inline uint64_t home(uint64_t word, int shift) noexcept nogil:
    # Whole numbers differ only in their high bits, which one multiplication would not spread.
    word = (word ^ (word >> 32)) * 0x9E3779B97F4A7C15ULL
    return ((word ^ (word >> 29)) * 0xBF58476D1CE4E5B9ULL) >> shift


cdef inline Slot *find(const Table *table, uint64_t word, uint64_t at) noexcept nogil:
    while table.slots[at].word != word and table.slots[at].count:
        at = (at + 1) & (table.size - 1)
    return table.slots + at


cdef int reserve(Table *table, int64_t extra) except -1 nogil:
    """Make room for `extra` more species."""
    if table.k + extra <= table.room:
        return 0
    cdef Table old = table[0]
    cdef int shift = 58
    cdef int64_t i, size = 64
    while size // 8 * 5 < table.k + extra:
        size, shift = 2 * size, shift - 1
    cdef Slot *slots = <Slot *>calloc(size, sizeof(Slot))
    cdef void *order = realloc(table.order, 8 * (size // 8 * 5)) if slots else NULL
    if order == NULL:
        free(slots)
        raise MemoryError("not enough memory for this many distinct values")
    prefer_huge_pages(slots, size * sizeof(Slot))
    table.slots, table.order = slots, <uint64_t *>order
    table.shift, table.size, table.room = shift, size, size // 8 * 5
    for i in range(old.size):
        if old.slots[i].count:
            find(table, old.slots[i].word, home(old.slots[i].word, shift))[0] = old.slots[i]
    free(old.slots)
    return 0


cdef inline void bump(Table *table, uint64_t word, uint64_t at, int64_t times) noexcept nogil:
    cdef Slot *slot = find(table, word, at)
    if slot.count == 0:
        slot.word = table.order[table.k] = word
        table.k += 1
    table.singletons += (slot.count + times == 1) - (slot.count == 1)
    slot.count += times
    table.n += times


cdef int count_block(
    Table *shared, const uint64_t *words, const int64_t *times, int size
) except -1 nogil:
    """Count up to BLOCK words, each once if `times` is NULL."""
    # A collision is a mispredicted branch, so a busy table that fits the cache is kept sparse.
    cdef int64_t sparse = min(8 * shared.k, shared.n // 16, <int64_t>CACHED) if not times else 0
    reserve(shared, max(<int64_t>size, sparse - shared.k))
    cdef Table table = shared[0]  # a copy stays in registers
    cdef uint64_t homes[BLOCK + AHEAD]
    cdef int i
    for i in range(size):
        homes[i] = home(words[i], table.shift)
    for i in range(AHEAD):
        homes[size + i] = 0
        prefetch(table.slots + homes[i])
    for i in range(size):
        prefetch(table.slots + homes[i + AHEAD])
        bump(&table, words[i], homes[i], times[i] if times else 1)
    shared[0] = table
    return 0


cdef int count_words(
    Table *table, const uint64_t *words, const int64_t *times, int64_t size
) except -1 nogil:
    cdef int64_t start = 0
    while start < size:
        count_block(table, words + start, times + start if times else NULL,
                    <int>min(<int64_t>BLOCK, size - start))
        start += BLOCK
    return 0


cdef int refuse_missing(value) except -1:
    raise ValueError(
        f"an observation is missing ({reprlib.repr(value)}); leave it out or give it a label"
    )


cdef bint unequal_to_itself(value) except -1:
    """NaN, NaT and pandas.NA, alone or in a tuple."""
    if isinstance(value, tuple):
        for part in value:
            if unequal_to_itself(part):
                return True
        return False
    same = value == value
    return same is not True and same is not np.True_


cdef object plain(value):
    """NumPy's scalars compare through floats; Python's compare exactly."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufcSU":
        return value.item()
    return value


cdef object exact_float(value):
    """The float equal to `value`, or None."""
    if not isinstance(value, Number) or isinstance(value, np.timedelta64):
        return None
    try:
        nearest = float(value.real)
    except OverflowError:
        return None
    return nearest if nearest == value else None


@cython.auto_pickle(False)
cdef class Counter:
    """Counts of values, in order of first appearance."""

    cdef Table table
    cdef dict numbers  # of the values that are not doubles
    cdef list objects
    cdef bint fractional  # whether a float was seen, so that the values are not all integers

    def __cinit__(self):
        self.numbers, self.objects = {}, []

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
        cdef uint64_t word = self.word(value)
        self.admit(1)
        reserve(&self.table, 1)
        bump(&self.table, word, home(word, self.table.shift), 1)

    @cython.final
    cdef inline int admit(self, int64_t more) except -1:
        if self.table.n + more > MAX_SIZE:
            raise ValueError("a tally holds at most 2**53 observations")
        return 0

    @cython.final
    cdef inline uint64_t word(self, value) except? 1:
        cdef double real
        cdef long long whole
        cdef int overflow
        if type(value) is str:
            return self.boxed(value)
        if type(value) is int:
            whole = PyLong_AsLongLongAndOverflow(value, &overflow)
            if not overflow and -MAX_SIZE <= whole <= MAX_SIZE:
                return word_of(<double>whole)
        elif isinstance(value, float):
            real = value
            if real != real:
                refuse_missing(float(value))
            self.fractional = True
            return word_of(real)
        elif isinstance(value, np.integer) and not isinstance(value, np.timedelta64):
            return self.word(int(value))
        return self.rare_word(value)

    @cython.final
    cdef uint64_t rare_word(self, value) except? 1:
        cdef PyObject *number
        try:
            number = PyDict_GetItemWithError(self.numbers, value)
        except TypeError as error:
            raise TypeError(
                f"an observation must be hashable, got {reprlib.repr(value)}"
            ) from error
        if number:
            return BOXED | <uint64_t><Py_ssize_t><object>number
        value = plain(value)
        if value is None or unequal_to_itself(value):
            refuse_missing(value)
        real = exact_float(value)
        if real is None:
            return self.boxed(value)
        self.fractional |= not isinstance(value, int)
        return word_of(real)

    @cython.final
    cdef inline uint64_t boxed(self, value) except? 1:
        cdef PyObject *number = PyDict_GetItemWithError(self.numbers, value)
        if number:
            return BOXED | <uint64_t><Py_ssize_t><object>number
        self.objects.append(value)
        return BOXED | <uint64_t><Py_ssize_t>self.numbers.setdefault(value, len(self.objects) - 1)

    def _count_floats(self, const double[::1] values, const int64_t[::1] times, bint fractional):
        """For a private table only: the GIL is released."""
        cdef uint64_t words[BLOCK]
        cdef Py_ssize_t start = 0
        cdef int i, size
        cdef const int64_t *weights = NULL
        cdef bint missing = False, weighted = times is not None
        self.fractional |= fractional
        with nogil:
            while start < values.shape[0]:
                size = <int>min(<Py_ssize_t>BLOCK, values.shape[0] - start)
                for i in range(size):
                    words[i] = word_of(values[start + i])
                    missing |= values[start + i] != values[start + i]
                if missing:
                    break
                if weighted:
                    weights = &times[start]
                count_block(&self.table, words, weights, size)
                start += size
        if missing:
            refuse_missing(float("nan"))

    def _count_objects(self, list values not None, const int64_t[::1] times):
        """For a private table only: an error leaves a part counted."""
        cdef uint64_t words[BLOCK]
        cdef Py_ssize_t start = 0
        cdef int i, size
        cdef const int64_t *weights = NULL
        while start < len(values):
            size = <int>min(<Py_ssize_t>BLOCK, len(values) - start)
            for i in range(size):
                words[i] = self.word(values[start + i])
            if times is not None:
                weights = &times[start]
            count_block(&self.table, words, weights, size)
            start += size

    def _words(self, list values not None):
        return np.array([self.word(value) for value in values], np.uint64)

    def _count_words(
        self, Counter index not None, const uint64_t[::1] words, const int64_t[::1] times
    ):
        """Fill a new table from the `_words` of `index`, whose numbering it then shares."""
        self.numbers, self.objects, self.fractional = index.numbers, index.objects, index.fractional
        if words.shape[0]:
            reserve(&self.table, words.shape[0])
            count_words(&self.table, &words[0], &times[0], words.shape[0])

    def _absorb(self, Counter batch not None):
        """Take over the counts of a private table, all at once or not at all."""
        if self.table.n == 0 and not self.objects:
            self.table, batch.table = batch.table, self.table
            self.numbers, batch.numbers = batch.numbers, self.numbers
            self.objects, batch.objects = batch.objects, self.objects
            self.fractional = batch.fractional
        else:
            self._merge(batch)

    def _merge(self, Counter other not None):
        """Add the counts of any table, all at once or not at all."""
        word_bytes, count_bytes = other.copy_words(0), other.copy_counts()
        cdef uint64_t *words = <uint64_t *>PyByteArray_AsString(word_bytes)
        cdef int64_t i, n = other.table.n, k = other.table.k
        for i in range(k):
            if words[i] >= BOXED:
                words[i] = self.boxed(other.objects[words[i] - BOXED])
        self.admit(n)
        reserve(&self.table, k)
        count_words(&self.table, words, <int64_t *>PyByteArray_AsString(count_bytes), k)
        self.fractional |= other.fractional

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

    def _values(self, int64_t start=0):
        """The values from the species `start` on: floats, integers, or else objects."""
        words = np.frombuffer(self.copy_words(start), np.uint64)
        reals = words.view(np.float64)
        if not self.objects and (self.fractional or not words.size):
            return reals
        if not self.objects and np.abs(reals).max() < 2.0**63:
            return reals.astype(np.int64)
        cdef const uint64_t[::1] keys = words
        cdef const double[::1] numbers = reals
        cdef Py_ssize_t i
        values = [
            self.objects[keys[i] - BOXED] if keys[i] >= BOXED
            else numbers[i] if self.fractional else int(numbers[i])
            for i in range(keys.shape[0])
        ]
        return narrowed(values)


cdef object narrowed(list values):
    if values and all([type(value) is int for value in values]):
        low, high = min(values), max(values)
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return np.array(values, dtype)
    return np.fromiter(values, object, len(values))
