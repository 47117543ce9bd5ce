"""The measurements: their checks, their own scale, and the units that the samplers work in."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ssp.support.arrays import Floats, read_only
from ssp.support.checks import check_points

# Squares of anything larger, summed over the points, could overflow.
LARGEST = 1e100
# A point further from the median than this many times the spread of the central 80% is left out
# of the data's scale.
_FENCE = 5
# Columns are collinear if some combination of them, standardized, has a smaller variance.
_COLLINEAR = 1e-12
_ENTROPY_POINTS, _NEIGHBOUR = 500, 4


@dataclass(frozen=True, eq=False)
class Sample:
    """Finite `points` of shape (n, d), with a name for each column."""

    points: Floats
    names: tuple[str, ...]
    flat: bool

    @classmethod
    def of(cls, x: Any) -> "Sample":
        values = _numbers(x)
        if values.ndim not in (1, 2) or values.shape[1:] == (0,):
            raise ValueError(f"x must have shape (n,) or (n, d), got {values.shape}")
        if len(values) < 2:
            held = "a single point" if len(values) else "no points"
            raise ValueError(f"x holds {held}; a mixture needs at least two")
        if np.isinf(values).any():
            row = np.argwhere(np.isinf(values))[0, 0]
            raise ValueError(f"x holds an infinite value at index {row}; remove it")
        points = np.array(values.reshape(len(values), -1), order="C")
        return cls(read_only(points), _names(x, points.shape[1]), values.ndim == 1)

    @property
    def n(self) -> int:
        return self.points.shape[0]

    @property
    def d(self) -> int:
        return self.points.shape[1]

    def new_points(self, x: Any) -> tuple[Floats, tuple[int, ...]]:
        """Other points, as (m, d), and the shape of an answer for each."""
        if hasattr(x, "columns") and len(set(self.names)) == self.d:
            by_name = {str(column): column for column in x.columns}
            if by_name.keys() >= set(self.names):
                x = x[[by_name[name] for name in self.names]]
        values = _numbers(x)
        if not self.flat and values.ndim >= min(2, 3 - self.d) and values.shape[-1:] == (self.d,):
            return values.reshape(-1, self.d), values.shape[:-1]
        if self.d == 1:
            return values.reshape(-1, 1), values.shape
        raise ValueError(f"x must have shape (m, {self.d}) like the data, got {values.shape}")

    def centre(self) -> Floats:
        return bulk(self.points).mean(axis=0)

    def covariance(self) -> Floats:
        """The covariance of all but far outliers, which would otherwise blur every cluster."""
        for points in (bulk(self.points), self.points):
            flaw = self._flaw(points)
            if flaw is None:
                return np.atleast_2d(np.cov(points, rowvar=False))
        raise ValueError(flaw)

    @cached_property
    def fullness(self) -> float:
        """The factor on the covariance that gives a normal law the entropy of the data.

        It is about one for a single group, and small for groups that lie far apart. The entropy
        is Kozachenko and Leonenko's, from the distances between neighbours that are not tied.
        """
        points = bulk(self.points)
        if len(points) > _ENTROPY_POINTS:
            points = np.random.default_rng(0).choice(points, _ENTROPY_POINTS, replace=False)
        points = np.unique(points, axis=0)
        m, d = points.shape
        if m <= 2 * _NEIGHBOUR or self._flaw(points):
            return 1.0
        root = np.linalg.cholesky(np.atleast_2d(np.cov(points, rowvar=False)))
        z = Units(points.mean(axis=0), root).standardize(points)
        squares = sum(np.subtract.outer(column, column) ** 2 for column in z.T)
        reach = np.partition(squares, _NEIGHBOUR, axis=1)[:, _NEIGHBOUR]
        crowd = np.sum(1 / np.arange(_NEIGHBOUR, m)) - math.lgamma(d / 2 + 1)
        power = np.exp(np.log(reach + 1e-300).mean() + 2 * crowd / d) / (2 * math.e)
        return float(np.clip(power, 1e-8, 1))

    def _flaw(self, points: Floats) -> str | None:
        """Why these points give no scale."""
        way_out = "or give the kernel a scale"
        with np.errstate(over="ignore"):
            widths = np.ptp(points, axis=0)
        for name, width in zip(self.names, widths, strict=True):
            what = "x" if self.d == 1 else f"column {name!r} of x"
            if width == 0:
                return f"{what} is constant, so it has no scale; use values that vary, {way_out}"
            if not 1e-150 < width < 1e150:
                return f"{what} spans {width:.3g}, outside 1e-150 to 1e150; change its units"
        if len(points) <= self.d:
            return (
                f"x has {self.n} points in {self.d} columns, which are then collinear; put each"
                f" point in a row, use fewer columns, {way_out}"
            )
        variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(points, rowvar=False)))
        if variances[0] > _COLLINEAR:
            return None
        involved = ", ".join(repr(self.names[i]) for i in np.flatnonzero(abs(axes[:, 0]) > 1e-4))
        return f"columns {involved} of x are collinear; drop one of them, {way_out}"


def bulk(points: Floats) -> Floats:
    """The points, of shape (n, d), without far outliers."""
    n = len(points)
    trim = n // 10 + (n > 4)
    ends = [trim, n // 2, n - 1 - trim]
    low, middle, high = np.partition(points, ends, axis=0)[ends]
    with np.errstate(over="ignore"):
        far = (np.abs(points - middle) > _FENCE * (high - low)) & (high > low)
    near = ~far.any(axis=1)
    return points[near] if 2 * near.sum() > n else points


def _numbers(x: Any) -> Floats:
    values = np.asarray(x)
    if values.dtype == object:
        import pandas as pd

        for name, column in x.items() if isinstance(x, pd.DataFrame) else ():
            check_points(f"column {name!r} of x", column.dropna().to_numpy())
        missing = np.asarray(pd.isna(values))
    else:
        missing = np.asarray(values != values)
    if isinstance(x, np.ma.MaskedArray):
        missing = missing | np.ma.getmaskarray(x)
    if missing.any():
        row = np.argwhere(np.atleast_1d(missing))[0, 0]
        raise ValueError(f"x holds a missing value (NaN) at index {row}; remove or impute it")
    return check_points("x", x)


def _names(x: Any, d: int) -> tuple[str, ...]:
    if hasattr(x, "columns"):
        return tuple(map(str, x.columns))
    if d == 1:
        return (str(getattr(x, "name", None) or "x"),)
    return tuple(f"x{i + 1}" for i in range(d))


@dataclass(frozen=True, eq=False)
class Units:
    """x = origin + root z, for a lower triangular root. Samplers see only z."""

    origin: Floats
    root: Floats

    @cached_property
    def log_volume(self) -> float:
        return float(np.log(np.diag(self.root)).sum())

    def standardize(self, points: Floats) -> Floats:
        """Whatever overflows comes back as an infinity or NaN."""
        widths = np.diag(self.root)
        with np.errstate(over="ignore", invalid="ignore"):
            z = (points - self.origin) / widths
            return z if len(widths) == 1 else z @ np.linalg.inv(self.root / widths[:, None]).T
