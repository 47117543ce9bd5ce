"""A prior from a user's draw of the weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.numerics.variates import own_generator
from ssp.priors.arrivals import ArrivalEngine, Window
from ssp.priors.interface import Prior
from ssp.priors.own.callbacks import call, check_callable, describe
from ssp.priors.records import Weights
from ssp.priors.urn import Engine
from ssp.support.arrays import Floats, Generator, Ints
from ssp.support.limits import InfeasibleError

_ROUNDING = 1e-12  # a sum this near to one leaves no dust


@dataclass(frozen=True, repr=False)
class DrawnWeights(Prior):
    """The work behind `SpeciesSampling.from_weights`."""

    weights: Callable[[Any], Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_callable("weights", self.weights)
        self._draw(np.random.default_rng(0))

    def _draw(self, generator: Generator) -> tuple[Floats, Floats, float]:
        """The positive weights in the order of their first draws, the times of those, and dust."""
        weights = np.atleast_1d(call("weights", self.weights, generator))
        if weights.ndim != 1:
            fault = f"one row of weights, not an array of shape {weights.shape}"
        elif np.isnan(weights).any():
            fault = "weights and not NaN"
        elif (weights < 0).any():
            fault = "weights, which cannot be negative"
        elif (total := float(weights.sum())) > 1 + _ROUNDING:
            fault = f"weights that sum to at most 1, not to {total:.15g}"
        else:
            weights = weights[weights > 0]
            with np.errstate(over="ignore"):
                times = generator.standard_exponential(weights.size) / weights
            order = np.argsort(times)
            return weights[order], times[order], 1 - total if total < 1 - _ROUNDING else 0.0
        raise ValueError(f"weights(rng) must return {fault}; got {describe('', weights)}")

    def _require_possible(self, spectrum: Spectrum) -> None:
        if spectrum.k:
            raise InfeasibleError(
                f"{self!r} can only be sampled; for a prediction rule or a posterior, state the"
                " prior with from_predictive, from_eppf or PoissonKingman"
            )

    def _urn_engine(self, counts: Ints, generator: Generator) -> Engine:
        source = _KnownWeights(*self._draw(generator), own_generator(generator))
        return ArrivalEngine(self, source, counts, np.empty(0), generator)

    def _draw_weights(
        self, counts: Ints, max_new: int, tolerance: float, generator: Generator
    ) -> Weights:
        weights, _, dust = self._draw(generator)
        return Weights(np.empty(0), weights, dust, 0.0)


@dataclass
class _KnownWeights:
    """Time is in draws. A draw from the dust is a species whose rate is zero."""

    weights: Floats
    times: Floats
    dust: float
    generator: Generator
    now: float = 0.0

    def next_window(self, species: int) -> Window:
        length = max(8 * self.now, 64)  # windows grow, so that few are needed
        if self.dust:
            length = min(length, species / self.dust)
        start = self.now
        self.now += length
        met = slice(*self.times.searchsorted([start, self.now]))
        specks = length * self.generator.random(self.generator.poisson(self.dust * length))
        times = np.concatenate([self.times[met] - start, specks])
        order = np.argsort(times)
        rates = np.concatenate([self.weights[met], np.zeros(specks.size)])
        return Window(length, np.minimum(times[order], length), rates[order])

    def species_within(self, time: float) -> float:
        return self.dust * time
