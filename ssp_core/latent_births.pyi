from ssp_core.births import Births

class GeneralizedGammaBirths(Births):
    def __init__(self, n: int, k: int, discount: float, clock: float) -> None: ...
