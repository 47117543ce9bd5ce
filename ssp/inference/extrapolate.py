"""The forecast of new species that needs no family."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.inference.forecaster import Forecaster, sample_of
from ssp.inference.intensity import ABUNDANCES, Intensity
from ssp.priors.laws import Law, MatchedLaw
from ssp.support.arrays import Floats, Seed
from ssp.support.result import Figure, OptionalAxes
from ssp.support.text import paragraph, sections, show

_STAGE = 1.5  # each stage of further sampling multiplies the sample by this
_SCORES = np.linspace(-4, 4, 25)
_SCORE_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
_CAUTION = 1.12  # Laplace's sd is too small by about this on real tables
_MODEL_ERROR = 0.04  # added to the sd of the log rate of discovery, per e-fold of sampling
_WIDEST = 2.0  # past this sd, a log-normal's upper quantiles would fall as it widened
_BLUR = 0.6  # an sd of this share of their spacing merges neighbouring paths into one hump
_LEAST_WEIGHT = 1e-7


def extrapolate(data: Any, m: float, *, rng: Seed = None) -> Law:
    """The law of the number of new species in m more draws, with no family to choose.

    The spread of abundances is estimated from the species seen fewer than 25 times, as a smooth
    curve that may bend or peak. Intervals allow for the uncertainty of that curve. Missing
    singletons and a pooled last bin are worked around, and named in the law's `remarks`.

    Parameters
    ----------
    data : Tally, mapping from value to count, or sequence of labels
    m : int
        Draws beyond the n already made. Accuracy falls as m / n grows: see docs/counts.md.
    rng : optional
        Has no effect, as the law is computed without random draws.

    Examples
    --------
    >>> from ssp import Tally
    >>> law = extrapolate(Tally.from_spectrum({1: 40, 2: 14, 3: 6, 4: 3, 9: 2}), 100)
    >>> round(law.mean()), law.interval(0.95)
    (29, (17, 43))
    """
    return Extrapolation(*sample_of(data)).new_species(m)


@dataclass(frozen=True, eq=False, repr=False)
class Extrapolation(Forecaster):
    """The forecasts of `extrapolate` for one sample."""

    spectrum: Spectrum
    #: Signs of damaged data.
    remarks: tuple[str, ...] = ()

    def summary(self) -> str:
        """The chance that the next draw is a new species, and the remarks."""
        answer = f"P(new) is {show(self.prob_new())}, after {self._sample_in_words()}."
        return sections(*map(paragraph, [answer, *self.remarks]))

    def plot(self, m: float | None = None, ax: OptionalAxes = None) -> Figure:
        """As `Fit.plot`, with the observed spectrum alone."""
        from ssp.plots.counts import plot_counts

        return plot_counts(self, [], m, ax)

    def __repr__(self) -> str:
        return f"Extrapolation(n={self.n:,}, k={self.k:,})"

    def _record(self) -> dict[str, Any]:
        return self._attributes("n", "k", "remarks") | {"prob_new": self.prob_new()}

    @cached_property
    def _intensity(self) -> Intensity:
        return Intensity.of(self.spectrum)

    def _paths(self, depths: Floats, rates: Floats) -> Floats:
        """Chances that a draw is new, of shape (shapes, depths, scores).

        Each has a log-normal error. A path keeps its normal score at every depth, so that all
        quantiles of the forecast rise with m.
        """
        means, variances = self._intensity.totals(rates)
        variances = _CAUTION**2 * np.maximum(variances - 1 / self.n, 0)  # n is known, not Poisson
        model_error = _MODEL_ERROR * np.log(depths) * np.maximum(1 - means, 0)
        spread = np.sqrt(variances + model_error**2).clip(max=_WIDEST)
        factors = np.exp(spread[..., None] * _SCORES)
        chances = (means / (factors @ _SCORE_WEIGHTS))[..., None] * factors
        return chances.clip(1e-100, 1 - max(1 / (self.n + 2), 1e-9))

    def _new_species(self, m: int) -> Law:
        law = partial(MatchedLaw.of, most=m, is_model=True, remarks=self.remarks)
        if m == 0:
            return law(np.ones(1), np.zeros(1), np.zeros(1))
        stages = math.ceil(math.log1p(m / self.n) / math.log(_STAGE) * (1 - 1e-12))
        depths = _STAGE ** np.arange(stages)
        draws = np.diff(self.n * (depths - 1), append=m)
        found = np.exp(-np.outer(depths, ABUNDANCES))
        found *= -np.expm1(-np.outer(draws / self.n, ABUNDANCES))
        means = draws @ self._paths(depths * math.sqrt(_STAGE), found / draws[:, None])
        # Where neighbouring paths lie further apart than sampling would scatter them, blur them.
        blur = np.minimum(_BLUR * np.gradient(means, axis=1), (m - means) / 8)
        variances = np.maximum(means * (1 - means / m), blur**2)
        weights = np.outer(self._intensity.weights, _SCORE_WEIGHTS)
        kept = weights > _LEAST_WEIGHT
        return law(weights[kept] / weights[kept].sum(), means[kept], variances[kept])

    def _prob_new(self, m: int) -> float:
        depth = 1 + m / self.n
        rates = ABUNDANCES * np.exp(-depth * ABUNDANCES) / self.n
        paths = self._paths(np.array([depth]), rates[None])[:, 0]
        return float(self._intensity.weights @ paths @ _SCORE_WEIGHTS)

    def _refit(self, spectrum: Spectrum) -> Forecaster:
        return Extrapolation(spectrum)
