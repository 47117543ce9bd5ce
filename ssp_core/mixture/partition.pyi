from collections.abc import Callable

from ssp_core._types import Floats, Labels
from ssp_core.mixture.kernel import CompiledKernel

class Partition:
    def __init__(
        self,
        kernel: CompiledKernel,
        columns: Floats,
        start: Labels,
        discount: float,
        tabulate: Callable,
    ) -> None: ...
