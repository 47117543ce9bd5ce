"""The Python half of the kernel interface. docs/architecture.md shows how to add a kernel."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

from ssp.mixtures.sample import Sample, Units
from ssp.priors.gibbs.family import Gibbs
from ssp.support.arrays import Floats, Generator
from ssp_core.mixture.kernel import CompiledKernel
from ssp_core.variates import Stream


@dataclass(frozen=True)
class Kernel(ABC):
    """The law of a cluster's points and the prior of its parameters, as the user states them."""

    #: As in "Normal mixture".
    noun: ClassVar[str]

    def completed(self, sample: Sample) -> Self:
        """The same kernel, with whatever the user left open set from the data."""
        return self

    @abstractmethod
    def model(self, sample: Sample, prior: Gibbs) -> "Model":
        """What the sampler needs of a completed kernel. It raises if the data do not suit it."""

    def _refuse_base(self, prior: Gibbs) -> None:
        if prior.base is not None:
            raise ValueError(
                f"{type(self).__name__} carries its own base measure, but the prior has one too;"
                " drop base=, or draw the means from it with the kernel CommonVariance()"
            )


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A kernel in the sampler's `units`. A conjugate one states only `compiled`.

    `states` has a row for each posterior draw: any one of its components, from which a kernel
    reads the parameters that all clusters share.
    """

    units: Units

    @abstractmethod
    def compiled(self) -> CompiledKernel:
        """A new instance of the kernel's Cython class."""

    @property
    def most_attempts(self) -> float:
        """How many splits and merges a sweep can afford."""
        return math.inf

    def for_chain(self, columns: Floats, generator: Generator) -> CompiledKernel:
        """The instance with which one chain samples these points."""
        kernel = self.compiled()
        kernel.log_marginals = self.log_marginal(columns.T)
        return kernel

    def log_marginal(self, z: Floats) -> Floats:
        """The log prior predictive density."""
        return self.compiled().log_marginal(z)

    def draw_base(self, states: Floats, generator: Generator) -> Floats:
        """The component of one new cluster for each state."""
        return self.compiled().draw_base(len(states), Stream(generator))

    def new_cluster(
        self, states: Floats, weights: Floats, generator: Generator
    ) -> Callable[[Floats], Floats]:
        """The log density of a point that opens a cluster, averaged over weighted states."""
        return self.log_marginal

    def traces(self, states: Floats) -> dict[str, Floats]:
        """The parameters that all clusters share, in the data's units."""
        return {}
