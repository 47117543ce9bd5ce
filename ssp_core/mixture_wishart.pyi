import numpy as np

from ssp_core.mixture_models import Model
from ssp_core.variates import Stream

class WishartModel(Model):
    def __init__(
        self, d: int, weight: float, dof: float, log_marginals: np.ndarray | None = None
    ) -> None: ...
    def draw_base(self, size: int, stream: Stream) -> np.ndarray: ...
