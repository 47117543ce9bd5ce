"""Numbers for the distinct cells of a file, so that no cell needs a Python string of its own."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, realloc

from ssp_core.portable cimport prefetch
from ssp_core.words cimport BLOCK, home, new_slots

import numpy as np

cdef struct Slot:
    uint64_t hash
    int64_t start  # of the record (code, length, text) in the store, from 1; zero in a free slot


@cython.final
@cython.auto_pickle(False)
cdef class Lexicon:
    """Texts come as rows of 8-byte words, padded with zeros. Not for sharing between threads."""

    cdef Slot *slots
    cdef uint64_t *store
    cdef int shift
    cdef int64_t size, count, stored, capacity

    def __dealloc__(self):
        free(self.slots)
        free(self.store)

    def encode(self, const uint64_t[:, ::1] rows):
        """The code of each row: 0, 1, ... in order of first appearance."""
        result = np.empty(rows.shape[0], np.int64)
        cdef int64_t[::1] codes = result
        cdef Py_ssize_t start = 0
        cdef int size
        with nogil:
            while start < rows.shape[0]:
                size = <int>min(<Py_ssize_t>BLOCK, rows.shape[0] - start)
                self.encode_block(&rows[start, 0], size, rows.shape[1], &codes[start])
                start += size
        return result

    cdef int encode_block(
        self, const uint64_t *rows, int size, int64_t width, int64_t *codes
    ) except -1 nogil:
        cdef uint64_t hashes[BLOCK]
        cdef int64_t lengths[BLOCK]
        cdef int64_t i, length
        cdef uint64_t hash
        self.reserve(size, size * (width + 2))
        for i in range(size):
            hash = length = 0
            while length < width and rows[i * width + length]:
                hash = home(hash ^ rows[i * width + length], 0)
                length += 1
            hashes[i], lengths[i] = hash, length
            prefetch(self.slots + (hash >> self.shift))
        if self.count > 4096:
            for i in range(size):
                prefetch(self.store + self.slots[hashes[i] >> self.shift].start)
        for i in range(size):
            codes[i] = self.code(rows + i * width, lengths[i], hashes[i])
        return 0

    cdef inline int64_t code(
        self, const uint64_t *text, int64_t length, uint64_t hash
    ) noexcept nogil:
        cdef int64_t i, at = hash >> self.shift
        cdef uint64_t *record
        while self.slots[at].start:
            if self.slots[at].hash == hash:
                record = self.store + self.slots[at].start - 1
                if record[1] == <uint64_t>length and are_equal(record + 2, text, length):
                    return record[0]
            at = (at + 1) & (self.size - 1)
        self.slots[at] = Slot(hash, self.stored + 1)
        record = self.store + self.stored
        record[0], record[1] = self.count, length
        for i in range(length):
            record[2 + i] = text[i]
        self.stored += length + 2
        self.count += 1
        return record[0]

    cdef int reserve(self, int64_t texts, int64_t words) except -1 nogil:
        cdef void *store
        if self.stored + words > self.capacity:
            store = realloc(self.store, 16 * (self.stored + words))
            if store == NULL:
                raise MemoryError("not enough memory for this many distinct cells")
            self.store, self.capacity = <uint64_t *>store, 2 * (self.stored + words)
        if 2 * (self.count + texts) > self.size:
            self.grow()
        return 0

    cdef int grow(self) except -1 nogil:
        cdef int64_t i, at, size = 2 * self.size if self.size else 1 << 14
        cdef Slot *slots = <Slot *>new_slots(size, sizeof(Slot))
        if slots == NULL:
            raise MemoryError("not enough memory for this many distinct cells")
        self.shift = self.shift - 1 if self.size else 50
        for i in range(self.size):
            if self.slots[i].start:
                at = self.slots[i].hash >> self.shift
                while slots[at].start:
                    at = (at + 1) & (size - 1)
                slots[at] = self.slots[i]
        free(self.slots)
        self.slots, self.size = slots, size
        return 0

    def texts(self):
        """The text of each code."""
        cdef list texts = []
        cdef int64_t at = 0, size
        cdef const char *text
        while at < self.stored:
            text, size = <const char *>(self.store + at + 2), 8 * self.store[at + 1]
            at += 2 + self.store[at + 1]
            while size and text[size - 1] == 0:
                size -= 1
            texts.append(PyUnicode_DecodeUTF8(text, size, "backslashreplace"))
        return texts


cdef inline bint are_equal(const uint64_t *a, const uint64_t *b, int64_t length) noexcept nogil:
    cdef int64_t i
    for i in range(length):
        if a[i] != b[i]:
            return False
    return True
