from collections.abc import Callable

import numpy as np

from ssp_core.mixture_clusters import Partition
from ssp_core.mixture_models import Model
from ssp_core.variates import Stream

class Chain:
    attempts: float
    sweeping: bool
    def __init__(
        self, partition: Partition, model: Model, stream: Stream, poll: Callable[[], None]
    ) -> None: ...
    @property
    def sizes(self) -> np.ndarray: ...
    def admit(self, n: int) -> None: ...
    def advance(self, steps: int) -> None: ...
    def record(self, keep: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]: ...
