"""The measurements: their checks, and the units that the samplers work in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ssp.support.arrays import Floats, read_only
from ssp.support.checks import check_points

# Squares of anything larger, summed over the points, could overflow.
LARGEST = 1e100
# A point further from the median than this many times the spread of the central 80% is left out
# of the data's scale.
_FENCE = 5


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

    @classmethod
    def identity(cls, d: int) -> Self:
        return cls(np.zeros(d), np.eye(d))

    @cached_property
    def log_volume(self) -> float:
        return float(np.log(np.diag(self.root)).sum())

    def standardize(self, points: Floats) -> Floats:
        """Whatever overflows comes back as an infinity or NaN."""
        widths = np.diag(self.root)
        with np.errstate(over="ignore", invalid="ignore"):
            z = (points - self.origin) / widths
            return z if len(widths) == 1 else z @ np.linalg.inv(self.root / widths[:, None]).T
