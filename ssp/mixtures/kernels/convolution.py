"""The density of a draw from any base measure plus normal noise of an uncertain variance.

The base is split smoothly by its density. Where that is high, draws of the base stand for it.
Where it is low, draws would be too sparse, so its density is integrated over the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ssp.mixtures.kernels.normal import log_line_mixture
from ssp.support.arrays import Floats, log_of
from ssp_core.mixture.kernel import LOG_WEIGHT
from ssp_core.mixture.kernels.normal import line_normals

_DRAWS = 1 << 16
_SPARSE = 0.01  # the mass in one standard deviation of the noise at which the base is split
_SCORES = np.linspace(-6, 6, 256)
_LOG_SCORE_WEIGHTS = -(_SCORES**2) / 2 - np.logaddexp.reduce(-(_SCORES**2) / 2)
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over (0, 1)


def _log_sparse_share(logs: Floats, log_split: float) -> Floats:
    return -np.exp(2 * np.minimum(logs - log_split, 10))


@dataclass(frozen=True, eq=False)
class Convolution:
    """Call it with points of shape (m, 1) for their log densities."""

    dense: Floats  # weighted normals about the draws
    log_base: Callable[[Floats], Floats]
    log_split: float
    noise: Floats

    @classmethod
    def of(
        cls,
        draw_base: Callable[[int], Floats],
        log_base: Callable[[Floats], Floats],
        variances: Floats,
        weights: Floats,
    ) -> Self:
        order = np.argsort(variances)
        totals = np.cumsum(weights[order])
        spread = variances[order[totals.searchsorted(np.arange(_DRAWS) * _GOLDEN % 1 * totals[-1])]]
        log_split = float(np.log(_SPARSE) - np.log(np.median(spread)) / 2)
        means = np.sort(draw_base(_DRAWS))
        logs = log_base(means)
        logs[logs == -np.inf] = np.inf  # a draw can fall there only at a pole
        rows = line_normals(means, spread)
        rows[:, LOG_WEIGHT] = log_of(-np.expm1(_log_sparse_share(logs, log_split)) / _DRAWS)
        noise = _SCORES * np.sqrt(spread[: _SCORES.size])
        return cls(rows, log_base, log_split, noise)

    def __call__(self, z: Floats) -> Floats:
        if not len(z):
            return np.empty(0)
        logs = self.log_base((z + self.noise).ravel()).reshape(len(z), -1)
        logs += _log_sparse_share(logs, self.log_split) + _LOG_SCORE_WEIGHTS
        return np.logaddexp(log_line_mixture(self.dense, z), np.logaddexp.reduce(logs, axis=1))
