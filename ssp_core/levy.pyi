import numpy as np
from numpy.typing import NDArray

from ssp_core.variates import Stream

class Pieces:
    def __init__(self, table: NDArray[np.float64]) -> None: ...
    @property
    def table(self) -> NDArray[np.float64]: ...
    def moments(
        self, y: NDArray[np.float64], orders: NDArray[np.float64]
    ) -> NDArray[np.float64]: ...
    def draw(
        self,
        stream: Stream,
        y: NDArray[np.float64],
        orders: NDArray[np.float64],
        sizes: NDArray[np.int64],
    ) -> NDArray[np.float64]: ...

def log_convolve(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]: ...
