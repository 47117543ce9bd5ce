from ssp_core.mixture.kernel import CompiledKernel

class WishartKernel(CompiledKernel):
    def __init__(self, d: int, weight: float, dof: float) -> None: ...
