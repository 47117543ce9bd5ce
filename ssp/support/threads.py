"""Tasks on threads that Ctrl-C can stop."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

from ssp.support.checks import check_size

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()


def count_workers(workers: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    if workers is not None:
        return check_size("workers", workers, 1, 1024)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def stop_if_cancelled() -> None:
    """Call between slices of a long task: signals reach only the main thread."""
    cancelled = getattr(_worker, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


def map_threads(
    task: Callable[[Item], Result], items: Sequence[Item], workers: int | None
) -> list[Result]:
    """Results in order. The first error, or Ctrl-C, stops every task."""
    threads = min(count_workers(workers), len(items))
    if threads <= 1:
        return [task(item) for item in items]
    cancelled = threading.Event()

    def join_pool() -> None:
        _worker.cancelled = cancelled

    pool = ThreadPoolExecutor(threads, initializer=join_pool)
    try:
        futures = [pool.submit(task, item) for item in items]
        pending = set(futures)
        while pending:
            # The timeout lets Windows deliver Ctrl-C.
            done, pending = wait(pending, timeout=0.25, return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
        return [future.result() for future in futures]
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
