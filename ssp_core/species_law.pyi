from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def log_falling_ratios(
    seen: float, discount: float, m: int, width: int, tick: Callable[[int], object]
) -> NDArray[np.float64]: ...
