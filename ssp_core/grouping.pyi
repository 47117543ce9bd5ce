from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

class Groups:
    def __init__(
        self,
        hits: NDArray[np.int64],
        states: NDArray[np.uint64],
        cells: NDArray[np.int64],
        widths: NDArray[np.float64],
        parabolas: NDArray[np.float64],
        tick: Callable[[], object],
    ) -> None: ...
    def lengths(self) -> NDArray[np.int64]: ...
    def take(self, first: int, stop: int) -> NDArray[np.int64]: ...
