"""Gibbs priors: everything that follows from a discount and the weights V(n, k)."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ssp.data.spectrum import NestedSets, Samples, Spectrum
from ssp.priors.base import SpeciesSampling
from ssp.priors.feasibility import MAX_BIRTHS, MAX_SPECIES, check_scanned, check_species
from ssp.priors.gibbs import rule, sampling
from ssp.priors.gibbs.calibration import calibrate
from ssp.priors.gibbs.chart import Chart
from ssp.priors.gibbs.species_law import SpeciesLaw, drift_moments, mean_prob_new
from ssp.priors.gibbs.unseen import draw_unseen_by_urn
from ssp.priors.laws import Law
from ssp.priors.records import Outlook, Prediction, Weights
from ssp.priors.urn import Engine
from ssp.support.arrays import Floats, Ints, Labels, unwrap
from ssp.support.checks import MAX_SIZE, check_sizes
from ssp.support.errors import InfeasibleError
from ssp.support.progress import Progress
from ssp_core.births import Births, ScannedBirths
from ssp_core.special import log_poch
from ssp_core.variates import Stream

if TYPE_CHECKING:
    from numpy.random import Generator

# Python ints or int64 arrays that broadcast, with 1 <= k <= n and k <= max_species.
Sizes: TypeAlias = Any


class Gibbs(SpeciesSampling):
    r"""A prior whose EPPF is :math:`V(n, k) \prod_j (1 - s)_{n_j - 1}`, with discount s < 1.

    The next draw joins species j with probability :math:`(n_j - s) A(n, k)`. A family states
    `discount`, `log_scaled_v` and `next_weights`; whatever else it overrides adds speed, digits
    or a known limit.
    """

    discount: float
    #: The family's name in commands and in `fit`.
    family: ClassVar[str | None] = None
    #: The open interval of each numeric parameter.
    ranges: ClassVar[Mapping[str, tuple[float, float]]] = {}
    #: Whether `new_species_moments` is exact.
    exact_moments: ClassVar[bool] = False
    #: The largest n at which `next_weights` answers.
    max_size: ClassVar[int] = MAX_SIZE

    def prob_new(self, n: ArrayLike, k: ArrayLike) -> Any:
        """The chance of a new species after n draws of k species; broadcasts."""
        if type(n) is type(k) is int and 1 <= k <= min(n, self.max_species) and n <= MAX_SIZE:
            return float(self.next_weights(n, k)[1])
        n, k = np.broadcast_arrays(check_sizes("n", n), check_sizes("k", k))
        if k.min(initial=1) == 0:
            empty = (n == 0) & (k == 0)
            if np.array_equal(empty, k == 0):
                return unwrap(np.where(empty, 1.0, self.prob_new(n + empty, k + empty)))
        if k.min(initial=1) == 0 or (k > n).any():
            i = np.argmax((k > n) | ((k == 0) & (n > 0)))
            raise ValueError(f"k must lie between 1 and n, got k={k.flat[i]} and n={n.flat[i]}")
        self.require_room(int(k.max(initial=0)))
        return unwrap(self.next_weights(n, k)[1])

    @classmethod
    def calibrate(cls, n: float, mean: float, **fixed: Any) -> Self:
        """The prior that expects `mean` species in n draws; give all parameters but one.

        Examples
        --------
        >>> from ssp import PitmanYor
        >>> round(PitmanYor.calibrate(n=50, mean=25, discount=0.25).concentration, 3)
        12.216
        """
        return calibrate(cls, n, mean, fixed)

    @staticmethod
    def from_log_v(
        discount: float, log_v: Callable[[Any, Any], Any], scale: float = 1, *, base: Any = None
    ) -> "Gibbs":
        """A Gibbs prior from `log_v(n, k)`, for up to five million draws.

        V(1, 1) must be 1, and V(n, k) = scale (n - discount k) V(n + 1, k) + V(n + 1, k + 1); the
        first (n, k) that breaks this is reported. `log_v` may be -inf above some k. It need not
        take arrays, but is much faster if it does.

        Examples
        --------
        >>> from math import lgamma
        >>> round(Gibbs.from_log_v(0, lambda n, k: -lgamma(n + 1)).prob_new(9, 4), 12)
        0.1
        """
        from ssp.priors.own.from_log_v import GibbsFromLogV

        return GibbsFromLogV(discount, log_v, scale, base=base)

    # What a family must state.

    def log_scaled_v(self, n: int, k: int) -> float:
        """log of V(n, k) (1 - s)_(n-k): the EPPF of one large block and k - 1 singletons.

        Unlike log V, it stays small where the EPPF is large, so no digits cancel.
        """
        raise self._lacks("V(n, k)")

    def next_weights(self, n: Sizes, k: Sizes) -> tuple[Any, Any]:
        """A and p_new, each computed directly, and each of the shape that n and k broadcast to."""
        raise self._lacks("a prediction rule")

    # What a family may state.

    @classmethod
    def parameter_range(cls, name: str, others: Mapping[str, Any]) -> tuple[float, float]:
        """The open interval of one parameter, given some of the others."""
        return cls.ranges[name]

    @classmethod
    def charts(cls) -> tuple[Chart, ...]:
        """What `fit` can search: first the family itself, if it has numeric parameters."""
        name = vars(cls).get("family") or cls.__name__
        return (Chart(name, tuple(cls.ranges), cls, cls.parameter_range),) if cls.ranges else ()

    def at_edge(self, name: str) -> "Gibbs":
        """The prior that this one stands for, when its parameter `name` is all but at an end."""
        return self

    def births(self, n: int, k: int, generator: "Generator") -> Births:
        """When new species appear after (n, k)."""
        return ScannedBirths(n, k, self.next_weights, self.max_species, self.max_size)

    def log_new_odds(self, n: int, k: Ints) -> Floats:
        """log(p_new / A) for ascending k: the log ratio of neighbours in row n + 1 of V."""
        old, new = self.next_weights(np.full_like(k, n), k)
        with np.errstate(divide="ignore"):
            return np.log(new / old)

    def unseen_variance(self, n: Sizes, k: Sizes) -> Any:
        """The posterior variance of the unseen mass. This default loses about log10(n) digits."""
        new = self.next_weights(n, k)[1]
        full = k >= self.max_species
        old_after, new_after = self.next_weights(n + 1, k + 1 - full)
        return np.maximum(new * ((1 - self.discount) * old_after + (new_after - new)), 0)

    def new_species_moments(self, n: int, k: Sizes, m: int) -> tuple[Any, Any]:
        """The mean and variance of the new species in m more draws; see `exact_moments`."""
        return drift_moments(self, n, k, m)

    def prob_new_after(self, n: int, k: int, m: int) -> float:
        """The chance that draw n + m + 1 is a new species, given (n, k)."""
        return mean_prob_new(self, n, k, m)

    def draw_unseen(
        self, n: int, k: int, base_masses: Floats, size: int, generator: "Generator"
    ) -> tuple[Floats, Floats]:
        """Posterior draws of the mass of the species seen, and of the rest in each of some cells.

        The cells are disjoint, and their `base_masses` sum to one. The results have shapes
        (size,) and (size, cells).

        This default has the exact means and covariances. Its law is exact for the species met
        within 256 draws, the data included. The rarer ones, each of mass about 1 / max(n, 256)
        or less, are spread as under a Pitman-Yor process.
        """
        return draw_unseen_by_urn(self, n, k, base_masses, size, generator)

    def check_draws(self, n: int, k: int, m: int) -> None:
        """Raise InfeasibleError if an urn at (n, k) cannot make m more draws."""
        if self.scans_births:
            check_scanned(m)
        if k + m > MAX_SPECIES:
            check_species(sampling.expected_species(self, n, k, m))

    # What follows, for every family.

    @property
    def scans_births(self) -> bool:
        """Whether births cost time for every draw, and not only for every species."""
        return type(self).births is Gibbs.births

    def join_weights(self, counts: Ints) -> Floats:
        """n_j - s"""
        return np.subtract(counts, self.discount, dtype=np.float64)

    def seen_weight(self, n: Sizes, k: Sizes) -> Any:
        """n - s k, without cancellation as s nears one."""
        return (n - k) + k * (1 - self.discount)

    def spectrum_log_eppf(self, spectrum: Spectrum) -> float:
        n, k, s = spectrum.n, spectrum.k, self.discount
        if k > self.max_species:
            return -math.inf
        # The largest block cancels against the scale of V before either is rounded.
        largest, others = int(spectrum.counts[-1]), spectrum.species.copy()
        others[-1] -= 1
        blocks = others @ log_poch(1 - s, spectrum.counts - 1)
        blocks -= log_poch(largest - s, n - k - (largest - 1))
        return float(self.log_scaled_v(n, k) + blocks)

    def spectrum_predictive(self, spectrum: Spectrum) -> Prediction:
        n, k = spectrum.n, spectrum.k
        old, new = self.next_weights(n, k)
        joins, gap = rule.joins(self.discount, spectrum.counts, n, k, old, new)
        return Prediction(joins, float(new), gap)

    def smoothness(self, spectrum: Spectrum) -> float:
        n, k, least = spectrum.n, spectrum.k, int(spectrum.counts[0])
        return float(self._two_draws(n, k).smoothness(least, self.seen_weight(n - least, k - 1)))

    def set_moments(self, sets: NestedSets) -> tuple[Floats, Floats]:
        ahead = self._two_draws(int(sets.counts @ sets.species), int(sets.species.sum()))
        return ahead.moments(sets.cell_sums(self.join_weights(sets.counts)), sets.base_mass)

    def outlook(self, samples: Samples, base_mass: Floats | None) -> Outlook:
        s, counts = self.discount, samples.counts
        n, k = samples.sums(counts), np.minimum(samples.k, int(min(self.max_species, MAX_SIZE)))
        ahead = self._two_draws(n, k)
        by_group = np.repeat([n, k, ahead.old, ahead.new], samples.lengths, axis=1)
        mean = variance = np.empty((len(samples), 0))
        if base_mass is not None:
            mean, variance = ahead.moments(samples.cell_sums(self.join_weights(counts)), base_mass)
        least = np.minimum.reduceat(counts, samples.starts)
        smoothness = ahead.smoothness(least, self.seen_weight(n - least, k - 1))
        joins, gap = rule.joins(s, counts, *by_group)
        return Outlook(k == samples.k, ahead.new, smoothness, joins, gap, mean, variance)

    def _two_draws(self, n: Sizes, k: Sizes) -> rule.TwoDraws:
        weights = *self.next_weights(n, k), *self.next_weights(n + 1, k)
        unseen_variance = self.unseen_variance(n, k)
        return rule.TwoDraws(self.discount, self.seen_weight(n, k), *weights, unseen_variance)

    def species_law(self, spectrum: Spectrum, m: int, offset: int = 0) -> Law:
        return self.new_species_law(spectrum.n, spectrum.k, m, offset)

    def new_species_law(self, n: int, k: int, m: int, offset: int = 0) -> Law:
        """The law of the number of new species in m more draws after (n, k)."""
        return SpeciesLaw(self, n, k, m, offset)

    def urn_engine(self, counts: Ints, generator: "Generator") -> Engine:
        return sampling.GibbsEngine(self, counts, generator)

    def draw_labels(self, n: int, generator: "Generator", progress: bool) -> Labels:
        self.check_draws(0, 0, n)
        with Progress(n, "draws", progress) as bar:
            return sampling.draw_labels(self, n, generator, bar.advance)

    def draw_num_species(
        self, n: int, size: int, generator: "Generator", tick: Callable[[float], None]
    ) -> Ints:
        if self.scans_births:
            self.check_draws(0, 0, n)
            check_scanned(n * size)
        if n * size > MAX_BIRTHS:
            births = size * sampling.expected_species(self, 0, 0, n)
            if births > MAX_BIRTHS:
                raise InfeasibleError(
                    f"these draws hold about {births:.3g} species in all, more than the"
                    f" {MAX_BIRTHS:,} that may be simulated; num_species(n) gives their law"
                )
        stream = Stream(generator)
        draws = (self.births(1, 1, generator).count(stream, n, tick) for _ in range(size))
        return np.fromiter(draws, np.int64, size)

    def draw_weights(
        self, counts: Ints, max_new: int, tolerance: float, generator: "Generator"
    ) -> Weights:
        if counts.size == 0:
            return self.draw_prior_weights(max_new, tolerance, generator)
        pooled = self.draw_pooled(int(counts.sum()), counts.size, max_new, tolerance, generator)
        shares = sampling.dirichlet(self.join_weights(counts), Stream(generator))
        return pooled._replace(seen=pooled.seen * shares)

    def draw_pooled(
        self, n: int, k: int, max_new: int, tolerance: float, generator: "Generator"
    ) -> Weights:
        """As `draw_weights`, with the species seen pooled into one weight."""
        return sampling.weights_by_births(self, n, k, max_new, tolerance, generator)

    def draw_set_masses(self, sets: NestedSets, size: int, generator: "Generator") -> Floats:
        n, k = int(sets.counts @ sets.species), int(sets.species.sum())
        base_masses = np.maximum(np.diff(sets.base_mass, prepend=0, append=1), 0)
        seen, unseen = self.draw_unseen(n, k, base_masses, size, generator)
        shapes = np.broadcast_to(sets.cell_sums(self.join_weights(sets.counts)), unseen.shape)
        cells = seen[:, None] * sampling.dirichlet(shapes, Stream(generator)) + unseen
        return np.minimum(np.cumsum(cells[:, :-1], axis=1), 1)
