"""What the normal kernels share: their checks, and defaults that follow the data's scale.

References
----------
Kozachenko and Leonenko (1987), Sample estimate of the entropy of a random vector, Problems of
Information Transmission 23.
"""

import math
from functools import cached_property

import numpy as np

from ssp.mixtures.kernel import Kernel
from ssp.mixtures.sample import Sample, Units, bulk
from ssp.support.arrays import Floats
from ssp.support.checks import check_number, set_fields
from ssp_core.mixture.kernels.normal import NormalKernel

_SHAPE = 2.0  # of a variance's inverse gamma prior, whose mean is then its scale
_WEIGHT = 0.01  # the points that the prior's mean counts for, if the data are one group
# The data's covariance has this many times the determinant of a cluster's, so that about four
# clusters fill the data's volume.
_SHRINKAGE = 15
_RANGES = {
    "mean": (-math.inf, math.inf),
    "scale": (0, math.inf),
    **dict.fromkeys(["weight", "shape", "dof"], (1e-30, 1e9)),
}
# Columns are collinear if some combination of them, standardized, has a smaller variance.
_COLLINEAR = 1e-12
_ENTROPY_POINTS = 500
_NEIGHBOUR = 4  # the entropy is estimated from the distance to this one


class Normal(Kernel):
    """A parameter left as None is set from the data, so that results do not depend on units."""

    noun = "Normal"

    def _check_numbers(self, *names: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not None:
                set_fields(self, **{name: check_number(name, value, *_RANGES[name])})

    def _require_line(self, sample: Sample) -> None:
        if sample.d > 1:
            raise ValueError(
                f"{type(self).__name__} is for one column, but x has {sample.d};"
                " use NormalInverseWishart()"
            )


def log_line_mixture(components: Floats, z: Floats) -> Floats:
    """The log density of some weighted normals on the line."""
    return NormalKernel(1).log_mixtures(z, components, np.array([0, len(components)], np.int64))[0]


class Defaults:
    """Parameters from the data without their far outliers, which would blur every cluster."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample

    @cached_property
    def _bulk(self) -> Floats:
        return bulk(self._sample.points)

    def mean(self) -> Floats:
        return self._bulk.mean(axis=0)

    def weight(self) -> float:
        return _WEIGHT * self.entropy_power

    def cluster_covariance(self) -> Floats:
        """A guess at the covariance of one cluster."""
        for points in (self._bulk, self._sample.points):
            if (flaw := self._flaw(points)) is None:
                covariance = np.atleast_2d(np.cov(points, rowvar=False))
                return covariance * self.entropy_power * _SHRINKAGE ** (-1 / points.shape[1])
        raise ValueError(flaw)

    def inverse_gamma(self, shape: float | None, scale: float | None) -> tuple[float, float]:
        """The prior of a variance on the line, with whichever of these is None filled in."""
        shape = shape or _SHAPE
        return shape, scale or self.cluster_covariance().item() * shape / _SHAPE

    @cached_property
    def entropy_power(self) -> float:
        """The factor on the covariance that gives a normal law the entropy of the data.

        It is about one for a single group, and small for groups that lie far apart. The entropy
        is estimated from the distances between neighbours that are not tied.
        """
        points = self._bulk
        if len(points) > _ENTROPY_POINTS:
            points = np.random.default_rng(0).choice(points, _ENTROPY_POINTS, replace=False)
        points = np.unique(points, axis=0)
        m, d = points.shape
        if m <= 2 * _NEIGHBOUR or self._flaw(points):
            return 1.0
        root = np.linalg.cholesky(np.atleast_2d(np.cov(points, rowvar=False)))
        z = Units(points.mean(axis=0), root).standardize(points)
        squares = sum(np.subtract.outer(column, column) ** 2 for column in z.T)
        squared_radii = np.partition(squares, _NEIGHBOUR, axis=1)[:, _NEIGHBOUR]
        offset = np.sum(1 / np.arange(_NEIGHBOUR, m)) - math.lgamma(d / 2 + 1)
        power = np.exp(np.log(squared_radii + 1e-300).mean() + 2 * offset / d) / (2 * math.e)
        return float(np.clip(power, 1e-8, 1))

    def _flaw(self, points: Floats) -> str | None:
        """Why these points give no scale."""
        way_out = "or give the kernel a scale"
        with np.errstate(over="ignore"):
            widths = np.ptp(points, axis=0)
        for name, width in zip(self._sample.names, widths, strict=True):
            what = "x" if self._sample.d == 1 else f"column {name!r} of x"
            if width == 0:
                return f"{what} is constant, so it has no scale; use values that vary, {way_out}"
            if not 1e-150 < width < 1e150:
                return f"{what} spans {width:.3g}, outside 1e-150 to 1e150; change its units"
        if len(points) <= self._sample.d:
            return (
                f"x has {self._sample.n} points in {self._sample.d} columns, which are then"
                f" collinear; put each point in a row, use fewer columns, {way_out}"
            )
        variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(points, rowvar=False)))
        if variances[0] > _COLLINEAR:
            return None
        involved = ", ".join(
            repr(self._sample.names[i]) for i in np.flatnonzero(abs(axes[:, 0]) > 1e-4)
        )
        return f"columns {involved} of x are collinear; drop one of them, {way_out}"
