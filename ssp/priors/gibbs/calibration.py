"""Choosing a parameter so that a prior expects a given number of species."""

from dataclasses import MISSING, fields
from functools import cache
from itertools import takewhile
from typing import Any

from ssp.numerics.roots import find_root
from ssp.numerics.search import Axis
from ssp.support.checks import check_number, check_size

# Where to look, on the line that `Axis` maps onto the parameter's range.
_STEPS = 0, 2, 4, 8, 16, 24, 34, 48, 72


def _free_parameter(cls: Any, fixed: dict[str, Any]) -> str:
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


def calibrate(cls: Any, n: float, mean: float, fixed: dict[str, Any]) -> Any:
    n = check_size("n", n, 2)
    mean = check_number("mean", mean, 1, n)
    name = _free_parameter(cls, fixed)
    low, high = cls._parameter_range(name, fixed)

    def prior_at(z: float) -> Any:
        return cls(**fixed, **{name: Axis(low, high).value(z)})

    def is_valid(z: float) -> bool:
        try:
            return bool(prior_at(z))
        except ValueError:
            return False

    @cache
    def excess(z: float) -> float:
        return prior_at(z).num_species(n).mean() - mean

    # Walk the way that the mean must go, for as long as the family takes the value.
    direction = -1 if (excess(1) > excess(0)) == (excess(0) > 0) else 1
    points = list(takewhile(is_valid, (direction * step for step in _STEPS)))
    if (root := find_root(excess, points, xtol=1e-13)) is not None:
        return prior_at(root)
    raise ValueError(
        f"no {name} in ({low + 0.0:g}, {high:g}) gives a mean of {mean:g} species in {n:,} draws:"
        f" it cannot go {'below' if excess(0) > 0 else 'above'} {excess(points[-1]) + mean:.6g}"
    )
