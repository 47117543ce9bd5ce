"""A 64-bit key for each value, the same for values that compare equal.

A number that a double holds exactly becomes that double's bits, so 1, 1.0 and True meet. Any
other value is numbered by a dict, and its number becomes the payload of a NaN (NaN boxing).
"""
cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.stdint cimport uint64_t

import reprlib
from numbers import Number

import numpy as np

cdef object INTEGERS = frozenset([np.dtype(code).type for code in np.typecodes["AllInteger"]])


cdef int refuse_missing(value) except -1:
    raise ValueError(
        f"an observation is missing ({reprlib.repr(value)}); leave it out or give it a label"
    )


cdef bint is_missing(value) except -1:
    """NaN, NaT and pandas.NA, alone or in a tuple: each is unequal to itself."""
    if isinstance(value, tuple):
        return any([is_missing(part) for part in value])
    same = value == value
    return same is not True and same is not np.True_


cdef object exact_float(value):
    """The float equal to `value`, or None."""
    if not isinstance(value, Number) or isinstance(value, np.timedelta64):
        return None
    try:
        nearest = float(value.real)
    except OverflowError:
        return None
    return nearest if nearest == value else None


@cython.final
@cython.auto_pickle(False)
cdef class Keys:
    def __cinit__(self):
        self.objects = []
        self.numbers = {}

    cdef uint64_t key(self, value) except? 1:
        cdef long long whole
        cdef int overflow
        if type(value) is str:
            pass
        elif type(value) is not int and isinstance(value, float):
            if <double>value != <double>value:
                refuse_missing(float(value))
            self.saw_float = True
            return key_of(value)
        elif type(value) is int or type(value) in INTEGERS:
            whole = PyLong_AsLongLongAndOverflow(value, &overflow)
            if not overflow and -EXACT <= whole <= EXACT:
                return key_of(<double>whole)
        try:
            number = self.numbers.get(value)
        except TypeError as error:
            raise TypeError(
                f"an observation must be hashable, got {reprlib.repr(value)}; for pairs of a value"
                " and its count, use Tally.from_counts(dict(...))"
            ) from error
        return self.new_key(value) if number is None else BOXED + <Py_ssize_t>number

    cdef uint64_t new_key(self, value) except? 1:
        if type(value) is not str:
            if isinstance(value, np.generic) and value.dtype.kind in "biufcSU":
                value = value.item()  # NumPy's scalars compare through floats; Python's exactly
            if value is None or is_missing(value):
                refuse_missing(value)
            real = exact_float(value)
            if real is not None:
                self.saw_float |= not isinstance(value, int)
                return key_of(real)
        # A comparison may let another thread in, so the number is claimed before the dict is asked.
        cdef Py_ssize_t number = len(self.objects)
        self.objects.append(value)
        return BOXED + <Py_ssize_t>self.numbers.setdefault(value, number)

    cdef void take(self, Keys other) noexcept:
        """Trade an empty numbering for a full one. Other threads may hold `self`, so it stays."""
        self.objects, other.objects = other.objects, self.objects
        self.numbers, other.numbers = other.numbers, self.numbers
        self.saw_float |= other.saw_float

    cdef object values(self, keys):
        """The values of an array of keys: floats, integers, or else objects."""
        reals = keys.view(np.float64)
        if not self.objects and (self.saw_float or not keys.size):
            return reals
        if not self.objects and abs(reals).max() < 2.0**63:
            return reals.astype(np.int64)
        cdef const uint64_t[::1] bits = keys
        cdef const double[::1] numbers = reals
        cdef Py_ssize_t i
        return narrowed([
            self.objects[bits[i] - BOXED] if bits[i] >= BOXED
            else numbers[i] if self.saw_float else int(numbers[i])
            for i in range(bits.shape[0])
        ])


cdef object narrowed(list values):
    types = set(map(type, values))
    if types == {float}:
        return np.array(values)
    if types == {int}:
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(values) and max(values) <= np.iinfo(dtype).max:
                return np.array(values, dtype)
    return np.fromiter(values, object, len(values))
