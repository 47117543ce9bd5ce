from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ssp_core.variates import Stream

def pick_species(
    stream: Stream,
    births: NDArray[np.int64],
    totals: NDArray[np.float64],
    counts: NDArray[np.int64],
    n: int,
    k: int,
    labels: NDArray[np.int32],
) -> int: ...
def share_repeats(
    stream: Stream,
    births: NDArray[np.int64],
    rates: NDArray[np.float64],
    totals: NDArray[np.float64],
    counts: NDArray[np.int64],
    n: int,
    stop: int,
    pause: Callable[[], object],
) -> None: ...
