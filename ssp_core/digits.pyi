import numpy as np
from numpy.typing import NDArray

def lines(values: NDArray[np.int64]) -> bytearray: ...
