"""Whole numbers as text, for output that should keep up with the samplers."""
from libc.stdint cimport int64_t, uint64_t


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
