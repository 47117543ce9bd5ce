"""Dask clusters, whose tasks would wait for ever once the last worker is gone."""

import logging
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import Any

_CONNECT_SECONDS = 10
_PATIENCE = 30  # seconds for a worker to join or to restart


@contextmanager
def connect(address: str) -> Iterator[Executor]:
    """The executor of the scheduler at `address`. Losing it raises ConnectionError."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ImportError(
            "a cluster needs Dask; install it with: pip install distributed"
        ) from None
    log = logging.getLogger("distributed.client")
    was_disabled = log.disabled
    log.disabled = True  # it would print a traceback for what is raised here
    try:
        with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
            yield client.get_executor(pure=False)
    except (KilledWorker, CancelledError) as error:
        raise ConnectionError(f"the cluster at {address} lost a task: {error!r}") from None
    finally:
        log.disabled = was_disabled


class ClusterWatch:
    """Call `check` while tasks wait. It does nothing unless the executor is Dask's."""

    def __init__(self, executor: Executor) -> None:
        self._client: Any = getattr(executor, "_client", None)  # Dask has no public way to it
        self._empty_since: float | None = None

    def check(self) -> None:
        client = self._client
        if not hasattr(client, "nthreads"):
            return
        if client.status != "running":
            raise ConnectionError("the connection to the Dask scheduler was lost")
        if client.nthreads():
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            warnings.warn("The Dask cluster has no worker; waiting for one.", stacklevel=1)
        elif client.cluster is None and time.monotonic() - self._empty_since > _PATIENCE:
            # A client that has its own cluster object may be waiting for it to scale up.
            raise ConnectionError(f"the Dask cluster has had no worker for {_PATIENCE} seconds")
