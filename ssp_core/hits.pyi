from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def jump(
    masses: NDArray[np.float64],
    sizes: NDArray[np.int64],
    states: NDArray[np.uint64],
    hits: NDArray[np.int64],
    tick: Callable[[], object],
) -> None: ...
def stream(
    masses: NDArray[np.float64],
    sizes: NDArray[np.int64],
    states: NDArray[np.uint64],
    hits: NDArray[np.int64],
    start: int,
    stop: int,
    tick: Callable[[], object],
) -> None: ...
