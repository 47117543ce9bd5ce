"""Normal clusters on the line that share one variance, with means from any base."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ssp.data.distribution import Distribution
from ssp.mixtures.kernel import Model
from ssp.mixtures.kernels.convolution import Convolution
from ssp.mixtures.kernels.normal import Defaults, Normal, log_line_mixture
from ssp.mixtures.sample import LARGEST, Sample, Units
from ssp.priors.gibbs.family import Gibbs
from ssp.support.arrays import Floats, Generator, log_of
from ssp_core.mixture.kernel import LOG_WEIGHT, CompiledKernel
from ssp_core.mixture.kernels.common_variance import AnyBaseKernel, NormalBaseKernel
from ssp_core.mixture.kernels.normal import NormalKernel, line_normals, line_variances

_SUPPLY = 4096  # draws of the base that a chain asks for at once


@dataclass(frozen=True)
class CommonVariance(Normal):
    """Means from `prior.base`, and one variance for all clusters: the paper's model (3.4).

    Parameters
    ----------
    shape, scale : float, optional
        Of the variance's inverse gamma prior. By default shape is 2, and scale follows the data.
    """

    shape: Any = None
    scale: Any = None

    def __post_init__(self) -> None:
        self._check_numbers("shape", "scale")

    def completed(self, sample: Sample) -> Self:
        self._require_line(sample)
        shape, scale = Defaults(sample).inverse_gamma(self.shape, self.scale)
        return replace(self, shape=shape, scale=scale)

    def model(self, sample: Sample, prior: Gibbs) -> Model:
        units = Units(np.median(sample.points, axis=0), np.sqrt([[self.scale]]))
        return CommonVarianceModel(units, self.shape, prior._require_base())


@dataclass(frozen=True, eq=False)
class CommonVarianceModel(Model):
    """Means from `base`, which is in the data's units, and a shared variance of prior scale one."""

    shape: float
    base: Distribution

    @property
    def most_attempts(self) -> float:
        return math.inf if self._normal_base() else 0.5  # each one calls SciPy

    def compiled(self) -> CompiledKernel:
        return NormalKernel(1)

    def for_chain(self, columns: Floats, generator: Generator) -> CompiledKernel:
        if normal := self._normal_base():
            return NormalBaseKernel(self.shape, *normal)
        sample = partial(self._draw_means, _SUPPLY, generator)
        return AnyBaseKernel(self.shape, sample, self._log_base)

    def draw_base(self, states: Floats, generator: Generator) -> Floats:
        return line_normals(self._draw_means(len(states), generator), line_variances(states))

    def new_cluster(
        self, states: Floats, weights: Floats, generator: Generator
    ) -> Callable[[Floats], Floats]:
        variances = line_variances(states)
        normal = self._normal_base()
        if normal is None:
            draw = partial(self._draw_means, generator=generator)
            return Convolution.of(draw, self._log_base, variances, weights)
        rows = line_normals(np.full_like(variances, normal[0]), normal[1] + variances)
        rows[:, LOG_WEIGHT] = log_of(weights)
        return partial(log_line_mixture, rows)

    def traces(self, states: Floats) -> dict[str, Floats]:
        return {"variance": line_variances(states) * self.units.root.item() ** 2}

    def _normal_base(self) -> tuple[float, float] | None:
        """The base's mean and variance in standard units, if it is normal."""
        law = self.base.law
        if getattr(getattr(law, "dist", law), "name", None) == "norm":
            sd = law.std()
        elif type(law).__name__ in ("Normal", "StandardNormal"):
            sd = law.standard_deviation()
        else:
            return None
        ratio = float(np.clip(sd / self.units.root.item(), 1 / LARGEST, LARGEST))
        return self._standardize(np.array([law.mean()])).item(), ratio**2

    def _standardize(self, means: Floats) -> Floats:
        return np.clip(self.units.standardize(means[:, None])[:, 0], -LARGEST, LARGEST)

    def _draw_means(self, size: int, generator: Generator) -> Floats:
        means = self.base.sample(size, generator)
        if np.isnan(means).any():
            raise ValueError(f"base={self.base} drew NaN")
        return self._standardize(means)

    def _log_base(self, means: Floats) -> Floats:
        values = self.units.origin.item() + self.units.root.item() * means
        with np.errstate(all="ignore"):
            logs = self.base.law.logpdf(values)
        if not logs.max() < np.inf:
            if np.isnan(logs).any():
                raise ValueError(f"base={self.base} has density NaN at {values[np.isnan(logs)][0]}")
            logs[logs == np.inf] = -np.inf  # a pole would hold a mean for ever
        return logs + self.units.log_volume
