"""A set of priors laid out by a few numbers, as fitting needs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssp.priors.gibbs.family import Gibbs


@dataclass(frozen=True)
class Chart:
    """`build(**values)` is the prior with these values of the `parameters`."""

    name: str
    parameters: tuple[str, ...]
    build: "Callable[..., Gibbs]"
    #: The open interval of one parameter, given some of the others.
    bounds: Callable[[str, Mapping[str, float]], tuple[float, float]]
    #: The parameter, if any, that is the number of species in all: whole, and at least k.
    total: str | None = None
