"""Normal clusters with a variance or covariance each, under the conjugate prior."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ssp.mixtures.kernel import Model
from ssp.mixtures.kernels.normal import Defaults, Normal
from ssp.mixtures.sample import Sample, Units
from ssp.priors.gibbs.family import Gibbs
from ssp.support.arrays import Floats
from ssp.support.checks import check_number, check_points, set_fields
from ssp_core.mixture.kernel import CompiledKernel
from ssp_core.mixture.kernels.wishart import WishartKernel


@dataclass(frozen=True)
class NormalInverseGamma(Normal):
    """A variance v ~ inverse gamma for each cluster, and a mean ~ N(mean, v / weight).

    Parameters
    ----------
    mean : float, optional
        By default the data's mean.
    weight : float, optional
        How many points `mean` counts for; by default 0.01, or less for groups far apart.
    shape, scale : float, optional
        By default shape is 2, and scale follows the data.
    """

    mean: Any = None
    weight: Any = None
    shape: Any = None
    scale: Any = None

    def __post_init__(self) -> None:
        self._check_numbers("mean", "weight", "shape", "scale")

    def completed(self, sample: Sample) -> Self:
        self._require_line(sample)
        defaults = Defaults(sample)
        shape, scale = defaults.inverse_gamma(self.shape, self.scale)
        mean = defaults.mean().item() if self.mean is None else self.mean
        return type(self)(mean, self.weight or defaults.weight(), shape, scale)

    def model(self, sample: Sample, prior: Gibbs) -> Model:
        self._refuse_base(prior)
        units = Units(np.array([self.mean]), math.sqrt(2) * np.sqrt([[self.scale]]))
        return WishartModel(units, self.weight, 2 * self.shape)


@dataclass(frozen=True)
class NormalInverseWishart(Normal):
    """A covariance S ~ inverse Wishart for each cluster, and a mean ~ N(mean, S / weight).

    Parameters
    ----------
    mean : array of shape (d,), optional
        By default the data's mean. A number serves every column.
    weight : float, optional
        How many points `mean` counts for; by default 0.01, or less for groups far apart.
    dof : float, optional
        Above d - 1; 2 d + 2 by default.
    scale : array of shape (d, d), optional
        Symmetric and positive definite; a number is that multiple of the identity. By default
        it follows the data's covariance.
    """

    mean: Any = None
    weight: Any = None
    dof: Any = None
    scale: Any = None

    def __post_init__(self) -> None:
        self._check_numbers("weight", "dof")
        if self.mean is not None:
            set_fields(self, mean=_frozen(_finite("mean", self.mean, 1)))
        if self.scale is not None:
            set_fields(self, scale=_frozen(_check_scale(self.scale)))

    def completed(self, sample: Sample) -> Self:
        d = sample.d
        defaults = Defaults(sample)
        dof = check_number("dof", self.dof or 2 * (d + 1), d - 1)
        mean = self.mean
        scale = self.scale
        if scale is None:
            scale = defaults.cluster_covariance() * dof / 2
        mean = defaults.mean() if mean is None else mean
        mean = np.full(d, mean) if np.ndim(mean) == 0 else mean
        scale = scale * np.eye(d) if np.ndim(scale) == 0 else scale
        for name, value in [("mean", mean), ("scale", scale)]:
            if len(value) != d:
                raise ValueError(f"{name} has shape {np.shape(value)}, but x has {d} column(s)")
        return type(self)(mean, self.weight or defaults.weight(), dof, scale)

    def model(self, sample: Sample, prior: Gibbs) -> Model:
        self._refuse_base(prior)
        units = Units(np.array(self.mean), np.linalg.cholesky(self.scale))
        return WishartModel(units, self.weight, self.dof)


@dataclass(frozen=True, eq=False)
class WishartModel(Model):
    """A normal-inverse-Wishart base, whose mean is zero and whose scale is the identity."""

    weight: float
    dof: float

    def compiled(self) -> CompiledKernel:
        return WishartKernel(len(self.units.origin), self.weight, self.dof)

    def log_marginal(self, z: Floats) -> Floats:
        """Student's t, which spares the default a Cholesky factor for each point."""
        d = z.shape[1]
        spread = 1 + 1 / self.weight
        power = (self.dof + 1) / 2
        top = math.lgamma(power) - math.lgamma(power - d / 2) - d / 2 * math.log(math.pi * spread)
        return top - power * np.log1p(np.einsum("ij,ij->i", z, z) / spread)


def _finite(name: str, values: Any, ndim: int) -> Floats:
    array = check_points(name, values)
    if array.ndim not in (0, ndim) or len(set(array.shape)) > 1 or not array.size:
        kind = "vector" if ndim == 1 else "square matrix"
        raise ValueError(f"{name} must be a number or a {kind}, got shape {array.shape}")
    if np.isinf(array).any():
        raise ValueError(f"{name} must be finite, got {array.tolist()}")
    return array


def _check_scale(values: Any) -> Floats:
    scale = _finite("scale", values, 2)
    matrix = np.atleast_2d(scale)
    try:
        widths = np.linalg.norm(np.linalg.cholesky(matrix), axis=1)
    except np.linalg.LinAlgError:
        raise ValueError(f"scale must be positive definite, got {scale.tolist()}") from None
    if (np.abs(matrix - matrix.T) > 1e-9 * np.outer(widths, widths)).any():
        raise ValueError(f"scale must be symmetric, got {scale.tolist()}")
    return scale


def _frozen(array: Floats) -> Any:
    """Nested tuples, which compare, hash and print as a frozen object's fields should."""
    return tuple(map(_frozen, array)) if array.ndim else float(array)
