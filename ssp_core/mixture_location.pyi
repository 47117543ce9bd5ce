from collections.abc import Callable

import numpy as np

from ssp_core.mixture_models import Model

class LocationModel(Model): ...

class ConjugateLocationModel(LocationModel):
    def __init__(self, shape: float, mean: float, variance: float) -> None: ...

class AuxiliaryLocationModel(LocationModel):
    def __init__(
        self,
        shape: float,
        sample: Callable[[], np.ndarray],
        log_density: Callable[[np.ndarray], np.ndarray],
    ) -> None: ...
