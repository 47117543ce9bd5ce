"""A 64-bit word for each value, the same for values that compare equal.

A number that a double holds exactly becomes that double's bits, so 1, 1.0 and True meet. Any
other value is numbered, and its number becomes the payload of a NaN. The index of those values
does a dict's job, but a block at a time, so that its cache misses overlap.
"""

cimport cython
from cpython.list cimport PyList_GetItem
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport Py_EQ, PyObject, PyObject_Hash, PyObject_RichCompareBool
from cpython.unicode cimport PyUnicode_Compare
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free

from ssp_core.portable cimport prefetch

import reprlib
from numbers import Number

import numpy as np

cdef object INTEGERS = frozenset([np.dtype(code).type for code in np.typecodes["AllInteger"]])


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
    if type(value) is not int:
        if not isinstance(value, Number) or isinstance(value, np.timedelta64):
            return None
    try:
        nearest = float(value.real)
    except OverflowError:
        return None
    return nearest if nearest == value else None


cdef uint64_t checked_hash(value) except? 1:
    try:
        return <uint64_t>PyObject_Hash(value)
    except TypeError as error:
        raise TypeError(f"an observation must be hashable, got {reprlib.repr(value)}") from error


cdef inline bint are_equal(first, second) except -1:
    if type(first) is str and type(second) is str:
        return PyUnicode_Compare(first, second) == 0
    return PyObject_RichCompareBool(first, second, Py_EQ)


cdef inline int quick_word(Words self, value, uint64_t *word) except -1:
    """Set the word of a common number and return true, or else set the value's hash."""
    cdef double real
    cdef long long whole
    cdef int overflow
    if type(value) is str:
        word[0] = <uint64_t>PyObject_Hash(value)
        return False
    if type(value) is not int and isinstance(value, float):
        real = value
        if real != real:
            refuse_missing(real)
        self.fractional, word[0] = True, word_of(real)
        return True
    if type(value) is int or type(value) in INTEGERS:
        whole = PyLong_AsLongLongAndOverflow(value, &overflow)
        if not overflow and -EXACT <= whole <= EXACT:
            word[0] = word_of(<double>whole)
            return True
    word[0] = checked_hash(value)
    return False


@cython.final
@cython.no_gc_clear
@cython.auto_pickle(False)
cdef class Words:
    def __cinit__(self):
        self.objects = []
        self.grow()

    def __dealloc__(self):
        free(self.entries)

    cdef uint64_t word(self, value) except? 1:
        cdef uint64_t word
        return word if quick_word(self, value, &word) else self.hashed(value, word)

    cdef int fill(self, list values, Py_ssize_t start, int size, uint64_t *words) except -1:
        """The words of up to BLOCK values, from a list that nothing else can change."""
        cdef PyObject *items[BLOCK]
        cdef int waiting[BLOCK]
        cdef int i, count = 0
        cdef Entry *entry
        for i in range(size):
            items[i] = PyList_GetItem(values, start + i)
            if not quick_word(self, <object>items[i], words + i):
                prefetch(self.entries + home(words[i], self.shift))
                waiting[count] = i
                count += 1
        if self.size > 1 << 14:
            for i in waiting[:count]:
                prefetch(self.entries[home(words[i], self.shift)].value)
                prefetch(<char *>self.entries[home(words[i], self.shift)].value + 56)
        for i in waiting[:count]:
            entry = self.entries + home(words[i], self.shift)
            if entry.value == items[i]:
                words[i] = entry.word
            else:
                words[i] = self.hashed(<object>items[i], words[i])
        return 0

    cdef uint64_t hashed(self, value, uint64_t hash) except? 1:
        if type(value) is str:
            return self.number(value, hash)
        cdef Entry *entry = self.find(value, hash)
        if entry.value:
            return entry.word
        if type(value) is not int:
            value = plain(value)
            if value is None or unequal_to_itself(value):
                refuse_missing(value)
        real = exact_float(value)
        if real is None:
            return self.number(value, checked_hash(value))
        self.fractional |= not isinstance(value, int)
        return word_of(real)

    cdef Entry *find(self, value, uint64_t hash) except NULL:
        """The value's entry, or the free one where it belongs."""
        cdef int64_t size = self.size, at = home(hash, self.shift)
        cdef bint equal
        while self.entries[at].value and self.entries[at].value != <PyObject *>value:
            if self.entries[at].hash == hash:
                equal = are_equal(<object>self.entries[at].value, value)
                if size != self.size:  # the comparison let another thread grow the index
                    return self.find(value, hash)
                if equal:
                    break
            at = (at + 1) & (size - 1)
        return self.entries + at

    cdef uint64_t number(self, value, uint64_t hash) except? 1:
        cdef Entry *entry = self.find(value, hash)
        if entry.value:
            return entry.word
        cdef int64_t used = len(self.objects)
        # A small index stays sparse: a collision is a mispredicted branch.
        if used >= self.size // (8 if self.size < 1 << 14 else 2):
            self.grow()
            return self.number(value, hash)
        self.objects.append(value)
        entry.hash, entry.word, entry.value = hash, BOXED + used, <PyObject *>value
        return entry.word

    cdef void take(self, Words other) noexcept:
        """Trade an empty index for a full one. Other threads may hold `self`, so it stays."""
        self.entries, other.entries = other.entries, self.entries
        self.shift, other.shift = other.shift, self.shift
        self.size, other.size = other.size, self.size
        self.objects, other.objects = other.objects, self.objects
        self.fractional |= other.fractional

    cdef int grow(self) except -1:
        cdef int64_t i, at, size = 2 * self.size if self.size else 32
        cdef Entry *entries = <Entry *>new_slots(size, sizeof(Entry))
        if entries == NULL:
            raise MemoryError("not enough memory for this many distinct values")
        self.shift = self.shift - 1 if self.size else 59
        for i in range(self.size):
            if self.entries[i].value:
                at = home(self.entries[i].hash, self.shift)
                while entries[at].value:
                    at = (at + 1) & (size - 1)
                entries[at] = self.entries[i]
        free(self.entries)
        self.entries, self.size = entries, size
        return 0

    cdef object values(self, words):
        """The values of an array of words: floats, integers, or else objects."""
        reals = words.view(np.float64)
        if not self.objects and (self.fractional or not words.size):
            return reals
        if not self.objects and abs(reals).max() < 2.0**63:
            return reals.astype(np.int64)
        cdef const uint64_t[::1] keys = words
        cdef const double[::1] numbers = reals
        cdef Py_ssize_t i
        return narrowed([
            self.objects[keys[i] - BOXED] if keys[i] >= BOXED
            else numbers[i] if self.fractional else int(numbers[i])
            for i in range(keys.shape[0])
        ])


cdef object narrowed(list values):
    types = set(map(type, values))
    if types == {float}:
        return np.array(values)
    if types == {int}:
        low, high = min(values), max(values)
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return np.array(values, dtype)
    return np.fromiter(values, object, len(values))
