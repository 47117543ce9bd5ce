"""Tasks on threads, on processes or on a user's executor, and the one way to cancel them."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias, TypeVar

from ssp.support.checks import check_size
from ssp.support.cluster import ClusterWatch
from ssp.support.limits import MAX_WORKERS

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
#: What a long task calls between slices, with the work done since. It may raise to cancel.
Tick: TypeAlias = Callable[[float], None]

_WAIT = 0.25  # seconds; lets Windows deliver Ctrl-C, and `wait` can overlook a cancelled task
_QUEUED = 4  # tasks at once for each of our own workers
_QUEUED_ELSEWHERE = 1024  # tasks at once for a user's executor, unless `workers` says how many
_WINDOWS_PROCESSES = 61  # the most that ProcessPoolExecutor takes there

_worker = threading.local()


def checkpoint(work: float = 0) -> None:
    """The `Tick` that shows no progress. Signals reach only the main thread, so others ask."""
    cancelled = getattr(_worker, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


def count_workers(workers: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    if workers is not None:
        return check_size("workers", workers, 1, MAX_WORKERS)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_tasks(
    task: Callable[[Item], Outcome],
    items: Sequence[Item],
    workers: int | None,
    *,
    processes: bool = False,
    tick: Tick = checkpoint,
) -> list[Outcome]:
    """The outcomes in order, with a tick after each."""
    outcomes: dict[int, Outcome] = {}

    def record(numbered: tuple[int, Item], outcome: Outcome) -> None:
        outcomes[numbered[0]] = outcome
        tick(1)

    run_tasks(partial(_on_item, task), list(enumerate(items)), record, workers, processes=processes)
    return [outcomes[index] for index in range(len(items))]


def _on_item(task: Callable[[Item], Outcome], numbered: tuple[int, Item]) -> Outcome:
    return task(numbered[1])


def run_tasks(
    task: Callable[[Item], Outcome],
    items: Sequence[Item],
    record: Callable[[Item, Outcome], Item | None],
    workers: int | None,
    *,
    executor: Executor | None = None,
    processes: bool = False,
) -> None:
    """Call `record(item, task(item))` on this thread, as each task ends.

    What it returns, unless None, is the next item. The first error, or Ctrl-C, stops every task.
    """
    waiting = deque(items)
    if executor is not None:
        _drain(task, waiting, record, executor, workers or _QUEUED_ELSEWHERE)
    elif (count := min(count_workers(workers), len(items))) > 1:
        with _process_pool(count) if processes else _thread_pool(count) as pool:
            _drain(task, waiting, record, pool, _QUEUED * count)
    while waiting:
        item = waiting.popleft()
        if (following := record(item, task(item))) is not None:
            waiting.appendleft(following)


def _drain(
    task: Callable, waiting: deque, record: Callable, executor: Executor, at_once: int
) -> None:
    running: dict[Future, Any] = {}
    watch = ClusterWatch(executor)
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                item = waiting.popleft()
                running[executor.submit(task, item)] = item
            wait(running, _WAIT, FIRST_COMPLETED)
            finished = [future for future in running if future.done()]
            if not finished:
                watch.check()
            # Failures come last, so that no finished work is lost.
            for future in sorted(finished, key=lambda f: f.cancelled() or bool(f.exception())):
                if (following := record(running.pop(future), future.result())) is not None:
                    waiting.appendleft(following)
    finally:
        for future in running:
            future.cancel()


@contextmanager
def _thread_pool(count: int) -> Iterator[Executor]:
    cancelled = threading.Event()
    join = partial(setattr, _worker, "cancelled", cancelled)
    with ThreadPoolExecutor(count, initializer=join) as pool:
        try:
            yield pool
        finally:
            cancelled.set()


@contextmanager
def _process_pool(count: int) -> Iterator[Executor]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if sys.platform == "win32":
        count = min(count, _WINDOWS_PROCESSES)
    try:
        with ProcessPoolExecutor(count, get_context("spawn"), _follow_parent) as pool:
            yield pool
    except BrokenExecutor:
        raise ChildProcessError(
            "a worker process was killed, perhaps for lack of memory; try fewer workers"
        ) from None


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, however it does."""
    from multiprocessing import parent_process

    def end_with(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[parent_process()], daemon=True).start()
