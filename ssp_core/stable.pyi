import numpy as np
from numpy.typing import NDArray

from ssp_core.variates import Stream

def log_tilted_stable(
    stream: Stream, s: float, tilts: NDArray[np.float64]
) -> NDArray[np.float64]: ...
