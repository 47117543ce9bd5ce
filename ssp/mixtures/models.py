"""A kernel in standard units: its compiled sampler, and what its unseen clusters look like."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ssp.data.distribution import Distribution
from ssp.mixtures.convolution import Convolution
from ssp.mixtures.normals import LOG_WEIGHT, Mixtures, line_normals, line_variances, log_of
from ssp.mixtures.sample import LARGEST, Units
from ssp.support.arrays import Floats
from ssp_core.mixture_location import AuxiliaryLocationModel, ConjugateLocationModel
from ssp_core.mixture_models import Model
from ssp_core.mixture_wishart import WishartModel
from ssp_core.variates import Stream

if TYPE_CHECKING:
    from numpy.random import Generator


@dataclass(frozen=True, eq=False)
class MixtureModel(ABC):
    """`states` has a row for each posterior draw: any one of its clusters' normals."""

    units: Units

    @property
    def most_attempts(self) -> float:
        """How many splits and merges a sweep can afford."""
        return math.inf

    @abstractmethod
    def compiled(self, columns: Floats, generator: "Generator") -> Model:
        """The model of one chain."""

    @abstractmethod
    def draw_base(self, states: Floats, generator: "Generator") -> Floats:
        """The normal of one new cluster for each state."""

    @abstractmethod
    def new_cluster(
        self, states: Floats, weights: Floats, generator: "Generator"
    ) -> Callable[[Floats], Floats]:
        """The log density of a point that opens a cluster, averaged over weighted states."""

    def traces(self, states: Floats) -> dict[str, Floats]:
        """The parameters that all clusters share, in the data's units."""
        return {}


@dataclass(frozen=True, eq=False)
class WishartMixture(MixtureModel):
    """A normal-inverse-Wishart base, whose mean is zero and whose scale is the identity."""

    weight: float
    dof: float

    def compiled(self, columns: Floats, generator: "Generator") -> Model:
        return WishartModel(len(columns), self.weight, self.dof, self.log_marginal(columns.T))

    def draw_base(self, states: Floats, generator: "Generator") -> Floats:
        model = WishartModel(len(self.units.origin), self.weight, self.dof)
        return model.draw_base(len(states), Stream(generator))

    def new_cluster(
        self, states: Floats, weights: Floats, generator: "Generator"
    ) -> Callable[[Floats], Floats]:
        return self.log_marginal

    def log_marginal(self, z: Floats) -> Floats:
        """Student's t."""
        d, spread, power = z.shape[1], 1 + 1 / self.weight, (self.dof + 1) / 2
        top = math.lgamma(power) - math.lgamma(power - d / 2) - d / 2 * math.log(math.pi * spread)
        return top - power * np.log1p(np.einsum("ij,ij->i", z, z) / spread)


@dataclass(frozen=True, eq=False)
class LocationMixture(MixtureModel):
    """Means from `base`, which is in the data's units, and a shared variance of prior scale one."""

    shape: float
    base: Distribution

    @property
    def most_attempts(self) -> float:
        return math.inf if self._normal_base() else 0.5  # each one calls SciPy

    def compiled(self, columns: Floats, generator: "Generator") -> Model:
        if normal := self._normal_base():
            return ConjugateLocationModel(self.shape, *normal)
        sample = partial(self._draw_means, 4096, generator)
        return AuxiliaryLocationModel(self.shape, sample, self._log_base)

    def draw_base(self, states: Floats, generator: "Generator") -> Floats:
        return line_normals(self._draw_means(len(states), generator), line_variances(states))

    def new_cluster(
        self, states: Floats, weights: Floats, generator: "Generator"
    ) -> Callable[[Floats], Floats]:
        variances, normal = line_variances(states), self._normal_base()
        if normal is None:
            draw = partial(self._draw_means, generator=generator)
            return Convolution.of(draw, self._log_base, variances, weights)
        rows = line_normals(np.array(normal[0]), normal[1] + variances)
        rows[:, LOG_WEIGHT] = log_of(weights)
        return Mixtures.of_lengths(rows, [len(rows)]).log_total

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

    def _draw_means(self, size: int, generator: "Generator") -> Floats:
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
