"""Running a simulation's tasks, on threads or on the user's executor."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import nullcontext

from ssp.diagnostics.simulation.ledger import Ledger
from ssp.diagnostics.simulation.measure import Results
from ssp.diagnostics.simulation.plan import Block, Plan, advance
from ssp.diagnostics.simulation.resume import ResumeFile
from ssp.support.progress import Progress
from ssp.support.threads import map_threads

Record = Callable[[Block, Block | Results], None]

# Tasks handed to an executor at once, unless `workers` says how many.
_IN_FLIGHT = 1024


def complete(
    ledger: Ledger,
    file: ResumeFile | None,
    workers: int | None,
    executor: Executor | None,
    progress: bool,
) -> None:
    """Do what the ledger lacks. However this ends, the file gets all that was done."""
    plan, lock = ledger.plan, threading.Lock()
    unit, draws = ("draws", 1) if plan.method == "stream" else ("replicates", plan.n)
    left = (plan.replicates * plan.n - ledger.draws()) // draws

    def record(block: Block, outcome: Block | Results) -> None:
        with lock:
            made = ledger.enter(block, outcome)
            if file:
                file.note_change()
        bar.advance(made // draws)

    with file or nullcontext(), Progress(left, unit, progress) as bar:
        if executor is None:
            map_threads(lambda block: _finish(plan, block, record), ledger.pending(), workers)
        else:
            _submit_all(plan, deque(ledger.pending()), record, executor, workers or _IN_FLIGHT)


def _finish(plan: Plan, block: Block | Results, record: Record) -> None:
    while isinstance(block, Block):
        outcome = advance(plan, block)
        record(block, outcome)
        block = outcome


def _submit_all(
    plan: Plan, waiting: deque[Block], record: Record, executor: Executor, at_once: int
) -> None:
    running: dict[Future[Block | Results], Block] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                block = waiting.popleft()
                running[executor.submit(advance, plan, block)] = block
            # The timeout lets Windows deliver Ctrl-C, and `wait` can overlook a cancelled task.
            wait(running, timeout=0.25, return_when=FIRST_COMPLETED)
            finished = [future for future in running if future.done()]
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                outcome = future.result()
                record(running.pop(future), outcome)
                if isinstance(outcome, Block):
                    waiting.appendleft(outcome)
    finally:
        for future in running:
            future.cancel()
