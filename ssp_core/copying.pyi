from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ssp_core.births import Births
from ssp_core.variates import Stream

def fill_by_copying(
    births: Births,
    stream: Stream,
    discount: float,
    labels: NDArray[np.int32],
    tick: Callable[[float], object],
) -> None: ...
