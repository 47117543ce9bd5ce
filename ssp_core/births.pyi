from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssp_core.variates import Stream

class Births:
    def __init__(self, n: int, k: int) -> None: ...
    @property
    def n(self) -> int: ...
    @property
    def k(self) -> int: ...
    def rewind(self) -> None: ...
    def count(self, stream: Stream, stop: int, tick: Callable[[int], object]) -> int: ...
    def times(self, stream: Stream, stop: int, most: int) -> NDArray[np.int64]: ...

class PitmanYorBirths(Births):
    def __init__(self, n: int, k: int, discount: float, unseen: float) -> None: ...

class ScannedBirths(Births):
    def __init__(
        self,
        n: int,
        k: int,
        next_weights: Callable[[Any, Any], Any],
        most_species: float = ...,
        end: int = ...,
    ) -> None: ...
