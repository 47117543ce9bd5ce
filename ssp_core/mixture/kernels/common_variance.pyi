from collections.abc import Callable

from ssp_core.mixture.kernel import CompiledKernel

class NormalBaseKernel(CompiledKernel):
    def __init__(self, shape: float, mean: float, variance: float) -> None: ...

class AnyBaseKernel(CompiledKernel):
    def __init__(self, shape: float, sample: Callable, log_density: Callable) -> None: ...
