"""Whole numbers to and from text, at the pace of the samplers and the tally."""
from libc.stdint cimport int64_t, uint64_t

import numpy as np


def parse_lines(const unsigned char[::1] text):
    """The number on each line; None unless all have 1 to 18 digits, and no leading zero."""
    numbers = np.empty(text.shape[0] // 2 + 1, np.int64)
    cdef int64_t[::1] values = numbers
    cdef Py_ssize_t at = 0, size = 0
    cdef Py_ssize_t end = text.shape[0]
    cdef Py_ssize_t start
    cdef uint64_t value
    while at < end:
        start = at
        value = 0
        while at < end and 48 <= text[at] <= 57:
            value = 10 * value + (text[at] - 48)
            at += 1
        if not 0 < at - start <= (1 if text[start] == 48 else 18) or (at < end and text[at] != 10):
            return None
        values[size] = value
        size += 1
        at += 1
    return numbers[:size]


def lines(const int64_t[::1] values):
    """ASCII, one non-negative number a line."""
    text = bytearray(21 * values.shape[0] + 1)
    cdef char *start = text
    cdef Py_ssize_t end = len(text), i
    cdef uint64_t value
    with nogil:
        # Digits come out last first, so the text is written from its end.
        for i in range(values.shape[0] - 1, -1, -1):
            value = values[i]
            end -= 1
            start[end] = b"\n"
            while True:
                end -= 1
                start[end] = <char>(48 + value % 10)
                value //= 10
                if value == 0:
                    break
    return text[end:]
