"""The kernels: priors for the means and variances of a mixture's clusters."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from ssp.mixtures.models import LocationMixture, MixtureModel, WishartMixture
from ssp.mixtures.sample import Sample, Units
from ssp.priors.gibbs.family import Gibbs
from ssp.support.arrays import Floats
from ssp.support.checks import check_number, check_points
from ssp.support.text import show

_SHAPE = 2.0
_WEIGHT = 0.01
_RANGES = {
    "mean": (-math.inf, math.inf),
    "scale": (0, math.inf),
    **dict.fromkeys(["weight", "shape", "dof"], (1e-30, 1e9)),
}


class Kernel(ABC):
    """A parameter left as None is set from the data, so that results do not depend on units.

    The defaults rest on a guess at one cluster's covariance: the data's own, without far outliers,
    times f * 15 ** (-1 / d). The fullness f is about one for a single group, and less where
    groups have empty space between them.
    """

    @abstractmethod
    def completed(self, sample: Sample) -> Self:
        """The same kernel with every parameter set."""

    @abstractmethod
    def model(self, sample: Sample, prior: Gibbs) -> MixtureModel:
        """What the samplers need of a completed kernel."""

    def _check_numbers(self, *names: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_number(name, value, *_RANGES[name]))

    def _require_line(self, sample: Sample) -> None:
        if sample.d > 1:
            raise ValueError(
                f"{type(self).__name__} is for one column, but x has {sample.d};"
                " use NormalInverseWishart()"
            )

    def _refuse_base(self, prior: Gibbs) -> None:
        if prior.base is not None:
            raise ValueError(
                f"{type(self).__name__} carries its own base measure, but the prior has one too;"
                " drop base=, or draw the means from it with the kernel CommonVariance()"
            )


def _cluster_covariance(sample: Sample) -> Floats:
    """The prior guess: about four such clusters fill the volume that the data fill."""
    return sample.covariance() * sample.fullness * 15 ** (-1 / sample.d)


@dataclass(frozen=True)
class CommonVariance(Kernel):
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
        shape = self.shape or _SHAPE
        scale = self.scale or _cluster_covariance(sample).item() * shape / _SHAPE
        return replace(self, shape=shape, scale=scale)

    def model(self, sample: Sample, prior: Gibbs) -> MixtureModel:
        units = Units(np.median(sample.points, axis=0), np.sqrt([[self.scale]]))
        return LocationMixture(units, self.shape, prior.require_base())


@dataclass(frozen=True)
class NormalInverseGamma(Kernel):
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
        variance = CommonVariance(self.shape, self.scale).completed(sample)
        mean = sample.centre().item() if self.mean is None else self.mean
        return type(self)(
            mean, self.weight or _WEIGHT * sample.fullness, variance.shape, variance.scale
        )

    def model(self, sample: Sample, prior: Gibbs) -> MixtureModel:
        self._refuse_base(prior)
        units = Units(np.array([self.mean]), math.sqrt(2) * np.sqrt([[self.scale]]))
        return WishartMixture(units, self.weight, 2 * self.shape)


@dataclass(frozen=True)
class NormalInverseWishart(Kernel):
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
            object.__setattr__(self, "mean", _frozen(_finite("mean", self.mean, 1)))
        if self.scale is not None:
            object.__setattr__(self, "scale", _frozen(_check_scale(self.scale)))

    def completed(self, sample: Sample) -> Self:
        d = sample.d
        dof = check_number("dof", self.dof or 2 * (d + 1), d - 1)
        mean, scale = self.mean, self.scale
        if scale is None:
            scale = _cluster_covariance(sample) * dof / 2
        mean = sample.centre() if mean is None else mean
        mean = np.full(d, mean) if np.ndim(mean) == 0 else mean
        scale = scale * np.eye(d) if np.ndim(scale) == 0 else scale
        for name, value in [("mean", mean), ("scale", scale)]:
            if len(value) != d:
                raise ValueError(f"{name} has shape {np.shape(value)}, but x has {d} column(s)")
        return type(self)(mean, self.weight or _WEIGHT * sample.fullness, dof, scale)

    def model(self, sample: Sample, prior: Gibbs) -> MixtureModel:
        self._refuse_base(prior)
        units = Units(np.array(self.mean), np.linalg.cholesky(self.scale))
        return WishartMixture(units, self.weight, self.dof)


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


def describe(kernel: Any) -> str:
    """The kernel's repr, with its numbers rounded and its arrays left out."""
    values = {item.name: getattr(kernel, item.name) for item in fields(kernel)}
    shown = (f"{key}={show(v) if np.ndim(v) == 0 else '...'}" for key, v in values.items())
    return f"{type(kernel).__name__}({', '.join(shown)})"
