"""A lock that costs a few nanoseconds when nobody else wants it."""
cimport cython

from time import sleep


@cython.final
@cython.auto_pickle(False)
cdef class Turns:
    """A context manager that admits one thread at a time. It is not reentrant.

    The GIL makes testing and setting the flag atomic; `threading.Lock` costs more than a draw.
    """

    cdef bint taken

    cdef inline int take(self) except -1:
        while self.taken:
            sleep(1e-4)
        self.taken = True
        return 0

    def __enter__(self):
        self.take()

    def __exit__(self, kind, error, traceback):
        self.taken = False

    def call(self, function, /):
        """`function()`, in a turn of its own."""
        self.take()
        try:
            return function()
        finally:
            self.taken = False
