"""A lock that costs a few nanoseconds if nobody else wants it; threading.Lock costs three draws."""
cimport cython

from time import sleep


@cython.final
@cython.auto_pickle(False)
cdef class SpinLock:
    """A context manager, and not reentrant. The GIL makes its test-and-set atomic."""

    cdef bint held

    cdef inline int acquire(self) except -1:
        while self.held:
            sleep(1e-4)
        self.held = True
        return 0

    def __enter__(self):
        self.acquire()

    def __exit__(self, kind, error, traceback):
        self.held = False

    def call(self, function, /):
        """`function()` under the lock, without the cost of a `with` statement."""
        self.acquire()
        try:
            return function()
        finally:
            self.held = False
