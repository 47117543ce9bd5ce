import numpy as np
from numpy.typing import NDArray

from ssp_core.variates import Stream

def thin(
    stream: Stream, counts: NDArray[np.int64], species: NDArray[np.int64], odds: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
