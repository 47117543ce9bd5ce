from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ssp_core.variates import Stream

_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]

class Pieces:
    def __init__(
        self,
        discount: float,
        starts: _Floats,
        widths: _Floats,
        terms: _Floats,
        bends: _Floats,
        doubts: _Floats,
        tree: _Floats,
        rules: _Floats,
    ) -> None: ...

class Quadrature:
    def __init__(self, prior: Pieces, depth: float) -> None: ...
    def odds_at(self, n: int, k: int) -> tuple[float, float]: ...
    def fill(self, n: _Ints, k: _Ints, out: _Floats) -> None: ...
    def lay(self, n: int, k: int) -> tuple[float, float, float]: ...
    def rule(self) -> tuple[_Floats, _Floats]: ...
    def slices(self, count: float) -> _Floats: ...
    def draw(self, stream: Stream, picks: _Ints) -> _Floats: ...
