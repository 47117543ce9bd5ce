"""A progress bar that appears only on a terminal, and only once a call has run for a while."""

import sys
import threading
import time
from typing import Any, Self

from ssp.support.parallel import checkpoint

_DELAY = 0.5  # seconds


class Progress:
    """A context manager; `advance` is a `Tick`, and any thread may call it."""

    def __init__(self, total: float, unit: str, enabled: bool = True) -> None:
        self._total = total
        self._unit = unit
        self._enabled = enabled
        self._done: float = 0
        self._start = time.monotonic()
        self._bar: Any = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._enabled = False
            if self._bar is not None:
                self._bar.close()

    def advance(self, amount: float = 1) -> None:
        checkpoint()
        with self._lock:
            self._done += amount
            if not self._enabled:
                return
            if self._bar is not None:
                self._bar.update(amount)
            elif time.monotonic() - self._start > _DELAY and sys.stderr and sys.stderr.isatty():
                from tqdm import tqdm

                self._bar = tqdm(
                    total=self._total,
                    initial=self._done,
                    unit=f" {self._unit}",
                    unit_scale=self._total >= 10_000,
                    leave=False,
                )
