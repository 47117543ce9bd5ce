from collections.abc import Callable

import numpy as np

class Clusters:
    def __init__(self, d: int, slots: int) -> None: ...

class Partition(Clusters):
    def __init__(
        self,
        columns: np.ndarray,
        start: np.ndarray,
        discount: float,
        tabulate: Callable[[int], np.ndarray],
    ) -> None: ...
