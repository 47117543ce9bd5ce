"""Choosing a parameter so that a prior expects a given number of species."""

import math
from dataclasses import MISSING, fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from ssp.support.checks import check_number, check_size

if TYPE_CHECKING:
    from ssp.priors.gibbs.family import Gibbs

Family = TypeVar("Family", bound="Gibbs")


def from_line(z: float, low: float, high: float) -> float:
    """Map the real line onto the open interval, which has at least one finite end."""
    if high == math.inf:
        return low + math.exp(z)
    if low == -math.inf:
        return high - math.exp(-z)
    return low + (high - low) / (1 + math.exp(-z))


def _free_parameter(cls: "type[Gibbs]", fixed: dict[str, Any]) -> str:
    names = [item.name for item in fields(cls) if item.init and item.default is MISSING]
    unknown = sorted(set(fixed) - {item.name for item in fields(cls)})
    if unknown:
        raise TypeError(f"{cls.__name__} has no parameter {unknown[0]}; it has {', '.join(names)}")
    free = [name for name in names if name not in fixed]
    if not cls.ranges:
        raise TypeError(f"{cls.__name__} has no numeric parameter to solve for")
    if len(free) != 1 or free[0] not in cls.ranges:
        raise TypeError(
            f"calibrate solves for one parameter: of {', '.join(names)}, leave out only"
            f" {' or '.join(cls.ranges)}"
        )
    for name in cls.ranges.keys() & fixed.keys():
        check_number(name, fixed[name])
    return free[0]


def calibrate(cls: type[Family], n: float, mean: float, fixed: dict[str, Any]) -> Family:
    from scipy.optimize import brentq

    n = check_size("n", n, 2)
    mean = check_number("mean", mean, 1, n)
    name = _free_parameter(cls, fixed)
    low, high = cls.parameter_range(name, fixed)

    def prior_at(z: float) -> Family:
        return cls(**fixed, **{name: from_line(z, low, high)})

    @cache
    def excess(z: float) -> float:
        return prior_at(z).num_species(n).mean() - mean

    # Walk the way that the mean must go, for as long as the family takes the value.
    direction = -1 if (excess(1) > excess(0)) == (excess(0) > 0) else 1
    near = 0
    for far in (direction * step for step in (2, 4, 8, 16, 24, 34, 48, 72)):
        try:
            prior_at(far)
        except ValueError:
            break
        if excess(far) * excess(0) <= 0:
            return prior_at(brentq(excess, near, far, xtol=1e-13))
        near = far
    raise ValueError(
        f"no {name} in ({low + 0.0:g}, {high:g}) gives a mean of {mean:g} species in {n:,} draws:"
        f" it cannot go {'below' if excess(0) > 0 else 'above'} {excess(near) + mean:.6g}"
    )
