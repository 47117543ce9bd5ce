"""A set of priors indexed by a few numbers, as fitting needs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ParameterSpace:
    """`build(**values)` is the prior with these values of the `parameters`."""

    name: str
    parameters: tuple[str, ...]
    build: Callable[..., Any]
    #: The open interval of one parameter, given some of the others.
    bounds: Callable[[str, Mapping[str, float]], tuple[float, float]]
    #: The parameter, if any, that is the number of species in all: whole, and at least k.
    total: str | None = None
