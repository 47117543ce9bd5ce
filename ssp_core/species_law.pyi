from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def falling_ratios(
    seen: float, discount: float, m: int, width: int, tick: Callable[[int], object]
) -> NDArray[np.float64]: ...
