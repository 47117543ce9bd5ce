"""What every species sampling prior can do, written once over what each family states."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ssp.data.coerce import as_counts, as_spectrum, as_tally
from ssp.data.distribution import Distribution
from ssp.data.spectrum import NestedSets, Samples, Spectrum
from ssp.priors.feasibility import MAX_SPECIES, check_labels, check_species
from ssp.priors.laws import Law, TableLaw
from ssp.priors.measure import RandomMeasure
from ssp.priors.posterior import Posterior
from ssp.priors.records import Limit, Outlook, Prediction, Weights
from ssp.priors.urn import Engine, Urn
from ssp.support.arrays import Floats, Ints, Labels, Seed, read_only
from ssp.support.checks import check_number, check_rng, check_size
from ssp.support.errors import ImpossibleDataError, InfeasibleError
from ssp.support.progress import Progress
from ssp.support.threads import stop_if_cancelled

if TYPE_CHECKING:
    from numpy.random import Generator

NO_COUNTS = read_only(np.empty(0, np.int64))


@dataclass(frozen=True, repr=False)
class SpeciesSampling:
    """A species sampling prior: a law of partitions, and a measure ν for the species' values.

    In every method, `counts` is a `Tally` or positive counts, one a species; `data` is a `Tally`,
    a mapping from value to count, or observations; and `rng` goes to `numpy.random.default_rng`.

    Parameters
    ----------
    base : continuous scipy.stats distribution, optional
        The measure ν. Only calls about values need it.
    """

    base: Any = field(default=None, kw_only=True)
    #: How the prior is made, if not by its class's name.
    constructor: ClassVar[str | None] = None

    def __post_init__(self) -> None:
        if self.base is not None:
            Distribution.continuous("base", self.base)

    def __repr__(self) -> str:
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        values["base"] = values.pop("base")
        shown = (f"{key}={_show(value)}" for key, value in values.items() if value is not None)
        return f"{self.constructor or type(self).__name__}({', '.join(shown)})"

    @staticmethod
    def from_eppf(log_eppf: Callable[[Any], Any], *, base: Any = None) -> "SpeciesSampling":
        """A prior from the log probability of one partition, given its block sizes as an array.

        A function that is not symmetric, or breaks the addition rule, is refused with the smallest
        counterexample. The prior keeps the function as `rule`.

        Examples
        --------
        >>> from math import lgamma
        >>> ewens = SpeciesSampling.from_eppf(lambda c: sum(map(lgamma, c)) - lgamma(sum(c) + 1))
        >>> ewens.predictive([2, 1])
        array([0.5 , 0.25, 0.25])
        """
        from ssp.priors.own.from_rule import PriorFromEppf

        return PriorFromEppf(log_eppf, base=base)

    @staticmethod
    def from_predictive(predictive: Callable[[Any], Any], *, base: Any = None) -> "SpeciesSampling":
        """A prior from a function that maps an array of k counts to k + 1 probabilities.

        The last is for a new species. A rule that is not exchangeable is refused with the smallest
        counterexample. The prior keeps the function as `rule`.

        Examples
        --------
        >>> ewens = SpeciesSampling.from_predictive(lambda c: np.append(c, 1) / (c.sum() + 1))
        >>> round(ewens.num_species(4).mean(), 4)
        2.0833
        """
        from ssp.priors.own.from_rule import PriorFromPredictive

        return PriorFromPredictive(predictive, base=base)

    @staticmethod
    def from_weights(weights: Callable[[Any], Any], *, base: Any = None) -> "SpeciesSampling":
        """A prior to sample from, whose atoms have the weights that `weights(rng)` draws.

        What they leave of one is dust: every draw from it is a species that never recurs.

        Examples
        --------
        >>> dusty = SpeciesSampling.from_weights(lambda rng: rng.dirichlet([1, 1, 1])[:2])
        >>> int(dusty.sample_counts(1000, rng=1).sum())
        1000
        """
        from ssp.priors.own.from_weights import PriorFromWeights

        return PriorFromWeights(weights, base=base)

    def predictive(self, counts: Any) -> Floats:
        """Where the next draw goes: k + 1 probabilities, the last for a new species."""
        counts = as_counts(counts)
        if counts.size == 0:
            return np.ones(1)
        spectrum = Spectrum.of(counts)
        self.require_possible(spectrum)
        prediction = self.spectrum_predictive(spectrum)
        return np.append(prediction.old[np.searchsorted(spectrum.counts, counts)], prediction.new)

    def log_eppf(self, counts: Any) -> float:
        """The log probability of one partition with these block sizes; -inf if impossible."""
        spectrum = as_spectrum(counts)
        return self.spectrum_log_eppf(spectrum) if spectrum.k else 0.0

    def num_species(self, n: float) -> Law:
        """The law of K_n, the number of species in n draws."""
        n = check_size("n", n)
        if n == 0:
            return TableLaw(0, np.zeros(1))
        return self.species_law(Spectrum.of(np.ones(1, np.int64)), n - 1, offset=1)

    def sample_labels(self, n: float, *, rng: Seed = None, progress: bool = True) -> Labels:
        """The species of n draws, numbered 0, 1, ... in order of first appearance."""
        n = check_size("n", n)
        check_labels(n, "sample_counts(n)")
        return self.draw_labels(n, check_rng(rng), progress)

    def sample_counts(self, n: float, *, rng: Seed = None, progress: bool = True) -> Ints:
        """The count of each species in n draws, in order of first appearance."""
        n = check_size("n", n)
        urn = self.urn(rng=rng)
        urn.advance(n, progress=progress)
        return urn.counts

    def sample_num_species(
        self,
        n: float,
        size: int | tuple[int, ...] | None = None,
        *,
        rng: Seed = None,
        progress: bool = True,
    ) -> Any:
        """Independent draws of K_n: one number, or an array of shape `size`."""
        n = check_size("n", n)
        lengths = size if isinstance(size, tuple | list) else (size,)
        shape = () if size is None else tuple(check_size("size", length) for length in lengths)
        total = math.prod(shape)
        check_labels(total, "num_species(n)")
        draws = np.zeros(total, np.int64)
        if n and total:
            with Progress(n * total, "draws", progress) as bar:
                draws = self.draw_num_species(n, total, check_rng(rng), bar.advance)
        return int(draws[0]) if size is None else draws.reshape(shape)

    def sample(self, n: float, *, rng: Seed = None, progress: bool = True) -> Floats:
        """The values X_1, ..., X_n."""
        base, generator = self.require_base(), check_rng(rng)
        labels = self.sample_labels(n, rng=generator, progress=progress)
        return base.sample(int(labels.max(initial=-1)) + 1, generator)[labels]

    def sample_measure(
        self, max_atoms: float = 10_000, tolerance: float | None = None, *, rng: Seed = None
    ) -> RandomMeasure:
        """One draw of the random measure, with the mass of unlisted atoms as its `remainder`.

        Parameters
        ----------
        max_atoms : int
            The most atoms to list.
        tolerance : float, optional
            Stop once the remainder is below this. If `max_atoms` are too few for that, raise
            `InfeasibleError`.
        """
        return self.draw_measure(np.empty(0), NO_COUNTS, max_atoms, tolerance, rng)

    def urn(self, data: Any = None, *, rng: Seed = None) -> Urn:
        """A resumable urn, empty or going on from `data`."""
        counts = NO_COUNTS
        if data is not None:
            tally = as_tally(data)
            check_species(tally.k)
            self.require_possible(tally.to_spectrum())
            counts = tally.counts
        return Urn(self, self.urn_engine(counts, check_rng(rng)))

    def posterior(self, data: Any) -> Posterior:
        """The posterior given `data`, which must be possible under this prior."""
        return Posterior(self, as_tally(data).copy())

    # Shared by the package's other layers.

    def require_base(self) -> Distribution:
        if self.base is None:
            raise ValueError(
                f"this call is about values, so {self!r} needs a base measure:"
                " pass base=, such as base=scipy.stats.norm(0, 1)"
            )
        return Distribution(self.base)

    def require_room(self, k: int) -> None:
        if k > self.max_species:
            raise ImpossibleDataError(
                f"{self!r} allows at most {self.max_species:,.0f} species, but there are {k:,}:"
                " the data have probability zero"
            )

    def draw_measure(
        self, values: Floats, counts: Ints, max_atoms: float, tolerance: float | None, rng: Seed
    ) -> RandomMeasure:
        """The random measure given species with these values and counts."""
        base, generator = self.require_base(), check_rng(rng)
        max_atoms = check_size("max_atoms", max_atoms, 0 if counts.size else 1, MAX_SPECIES)
        goal = 0.0 if tolerance is None else check_number("tolerance", tolerance, 0, 1)
        seen, unseen, dust, remainder = self.draw_weights(counts, max_atoms, goal, generator)
        left = np.cumsum(np.append(unseen, remainder)[::-1])[::-1]
        listed = min(int(np.count_nonzero(left > goal)), unseen.size, max_atoms)
        if tolerance is not None and left[listed] > goal:
            raise InfeasibleError(
                f"{listed:,} atoms leave a remainder of {left[listed]:.3g}, above the tolerance"
                f" of {goal:g}; raise max_atoms, or leave tolerance out and read .remainder"
            )
        atoms = read_only(np.append(values, base.sample(listed, generator)))
        weights = read_only(np.append(seen, unseen[:listed]))
        return RandomMeasure(atoms, weights, float(dust), float(left[listed]), self.base)

    def draw_prior_weights(self, max_new: int, tolerance: float, generator: "Generator") -> Weights:
        """Weights without data: those given one draw, whose species is listed as the first."""
        first = self.draw_weights(np.ones(1, np.int64), max_new - 1, tolerance, generator)
        return first._replace(seen=np.empty(0), unseen=np.append(first.seen, first.unseen))

    # What a family states. Arguments have been checked, and a spectrum is never empty.

    @property
    def max_species(self) -> float:
        """The most species that a sample can hold."""
        return math.inf

    def require_possible(self, spectrum: Spectrum) -> None:
        """Raise ImpossibleDataError if the sample, which may be empty, has probability zero."""
        self.require_room(spectrum.k)

    def spectrum_log_eppf(self, spectrum: Spectrum) -> float:
        raise self._lacks("an EPPF")

    def spectrum_predictive(self, spectrum: Spectrum) -> Prediction:
        raise self._lacks("a prediction rule")

    def smoothness(self, spectrum: Spectrum) -> float:
        """S_n of condition (4.2)."""
        raise self._lacks("a prediction rule")

    def set_moments(self, sets: NestedSets) -> tuple[Floats, Floats]:
        """The posterior mean and variance of P(B) for each of the sets."""
        raise self._lacks("posterior moments")

    def outlook(self, samples: Samples, base_mass: Floats | None) -> Outlook:
        """The last three methods on each sample; without `base_mass` there are no sets."""
        size, sets_each = len(samples), 0 if base_mass is None else base_mass.size
        by_sample, by_group = np.zeros((2, size)), np.zeros((2, samples.counts.size))
        moments = np.zeros((2, size, sets_each))
        result = Outlook(np.zeros(size, bool), *by_sample, *by_group, *moments)
        # The last sample is the largest, so one that is infeasible raises at once.
        for index in reversed(range(len(samples))):
            stop_if_cancelled()
            rows, spectrum = samples.one(index)
            try:
                self.require_possible(spectrum)
            except ImpossibleDataError:
                continue
            old, result.new[index], gap = self.spectrum_predictive(spectrum)
            which = np.searchsorted(spectrum.counts, samples.counts[rows])
            result.old[rows], result.gap[rows] = old[which], gap[which]
            result.possible[index], result.smoothness[index] = True, self.smoothness(spectrum)
            if base_mass is not None:
                groups = samples.counts[rows], samples.species[rows], samples.cells[rows]
                sets = NestedSets(*groups, base_mass)
                result.mean[index], result.variance[index] = self.set_moments(sets)
        return result

    def limit(self, diffuse_mass: float) -> Limit | None:
        """The large-n limit under a truth with this λ, or None if it is not known."""
        return None

    def species_law(self, spectrum: Spectrum, m: int, offset: int = 0) -> Law:
        """The law of `offset` plus the number of new species in m further draws."""
        raise self._lacks("a law of the number of species")

    def urn_engine(self, counts: Ints, generator: "Generator") -> Engine:
        """The state of an urn that goes on from `counts`, which may be empty."""
        raise self._lacks("an urn")

    def draw_labels(self, n: int, generator: "Generator", progress: bool) -> Labels:
        return self.urn(rng=generator).draw(n, progress=progress)

    def draw_num_species(
        self, n: int, size: int, generator: "Generator", tick: Callable[[float], None]
    ) -> Ints:
        draws = np.empty(size, np.int64)
        for i in range(size):
            draws[i] = self.sample_counts(n, rng=generator, progress=False).size
            tick(n)
        return draws

    def draw_weights(
        self, counts: Ints, max_new: int, tolerance: float, generator: "Generator"
    ) -> Weights:
        """Weights given `counts`, which may be empty.

        Unseen species are listed at least until there are `max_new` of them, or the remainder is
        at most `tolerance`, or the family can go no further.
        """
        raise self._lacks("random measures")

    def draw_set_masses(self, sets: NestedSets, size: int, generator: "Generator") -> Floats:
        """Posterior draws of P(B), of shape (size, sets), with nothing lost to truncation."""
        raise self._lacks("posterior bands")

    def _lacks(self, what: str) -> InfeasibleError:
        return InfeasibleError(f"{self!r} does not give {what}; every named family does")


def _show(value: Any) -> str:
    if hasattr(value, "cdf"):
        return str(Distribution(value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return getattr(value, "__name__", None) or repr(value)
