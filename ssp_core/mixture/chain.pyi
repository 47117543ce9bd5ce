import numpy as np

from ssp_core._types import Floats, Ints, Labels, Tick
from ssp_core.mixture.partition import Partition
from ssp_core.variates import Stream

class Chain:
    attempts: float
    sweeping: bool
    sizes: Floats
    def __init__(self, partition: Partition, stream: Stream, tick: Tick) -> None: ...
    def admit(self, n: int) -> None: ...
    def advance(self, steps: int) -> None: ...
    def record(self, keep: np.ndarray) -> tuple[Ints, Labels, Floats, Labels]: ...
