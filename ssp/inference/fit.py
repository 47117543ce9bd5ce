"""Maximum likelihood for a family of priors, and the forecasts that follow."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

from ssp.data.spectrum import Spectrum
from ssp.expressions.parse import parse_prior
from ssp.inference import report
from ssp.inference.expectations import misfit
from ssp.inference.forecaster import Forecaster, sample_of
from ssp.inference.laws import forecast_law
from ssp.inference.likelihood import Likelihood, Values
from ssp.inference.parameters import posterior_priors
from ssp.priors.families import named_families
from ssp.priors.gibbs.chart import Chart
from ssp.priors.gibbs.family import Gibbs
from ssp.priors.laws import Law
from ssp.support.arrays import Floats
from ssp.support.checks import check_number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def fit(data: Any, family: "str | type[Gibbs] | Gibbs" = "pitman-yor") -> "Fit":
    """Fit a family by maximum likelihood, at a cost that follows the distinct counts.

    Parameters
    ----------
    data : Tally, mapping from value to count, or sequence of labels
    family : str, class or prior
        "dirichlet", "pitman-yor" (discount ≥ 0), "finite" (discount < 0), "nig", "ngg" or
        "gnedin"; or the class. A Gibbs prior, or an expression for one such as "mdp(gamma(2))",
        is taken as it is.

    Examples
    --------
    >>> from ssp import Tally
    >>> result = fit(Tally.from_spectrum({1: 5, 2: 2, 5: 1, 40: 1}))
    >>> round(result.prior.discount, 4), round(result.log_likelihood, 4)
    (0.5256, -50.4312)
    """
    return Fit.of(chart_of(family), *sample_of(data))


def named_charts() -> dict[str, Chart]:
    """Every family that can be fitted, by name."""
    families = named_families().values()
    return {chart.name: chart for family in families for chart in family.charts()}


def chart_of(family: Any) -> Chart:
    if isinstance(family, str) and "(" in family:
        family = parse_prior(family)
    if isinstance(family, Gibbs):
        return Chart(repr(family), (), _Given(family), family.parameter_range)
    if isinstance(family, type) and issubclass(family, Gibbs):
        if not family.charts():
            raise ValueError(
                f"{family.__name__} cannot be fitted by numbers alone; pass one such prior instead"
            )
        return family.charts()[0]
    charts = named_charts()
    if isinstance(family, str) and (name := family.lower().replace("_", "-")) in charts:
        return charts[name]
    raise (ValueError if isinstance(family, str) else TypeError)(
        f"family must be one of {', '.join(charts)}, the class of one, or a Gibbs prior such as"
        f" 'mdp(gamma(2))'; got {family!r}"
    )


@dataclass(frozen=True)
class _Given:
    prior: Gibbs

    def __call__(self) -> Gibbs:
        return self.prior


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Forecaster):
    """A family fitted to one sample.

    `prob_new` and `sample_size` use the fitted prior. `new_species` averages over the posterior
    of the parameters, under a vague prior: uniform on a bounded range, and otherwise flat in the
    logarithm from 1 to n², with tails that fall as a square root.
    """

    chart: Chart
    spectrum: Spectrum
    #: The greatest log EPPF, or the value that it nears where there is no maximum.
    log_likelihood: float
    _prior: Gibbs | None
    _values: Values
    _edges: Values
    _data_remarks: tuple[str, ...]

    @staticmethod
    def of(chart: Chart, spectrum: Spectrum, remarks: tuple[str, ...] = ()) -> "Fit":
        likelihood = Likelihood(chart, spectrum)
        values, edges = likelihood.maximum()
        prior = chart.build(**values)
        prior.require_possible(spectrum)
        extreme = edges and spectrum.k in (1, spectrum.n)
        if extreme and prior.spectrum_log_eppf(spectrum) > -0.01 - likelihood.noise:
            return Fit(chart, spectrum, 0.0, None, {}, {}, remarks)
        if edges and (limit := prior.at_edge(next(iter(edges)))) is not prior:
            prior, first = limit, next(iter(edges))
            values = {name: getattr(prior, name) for name in values if hasattr(prior, name)}
            edges = {first: edges[first]}
        log_likelihood = prior.spectrum_log_eppf(spectrum)
        return Fit(chart, spectrum, log_likelihood, prior, values | edges, edges, remarks)

    @property
    def family(self) -> str:
        return self.chart.name

    @property
    def has_estimate(self) -> bool:
        """False if the likelihood has no maximum: all the draws differ, or none do."""
        return self._prior is not None

    @property
    def prior(self) -> Gibbs:
        """The fitted prior. On an edge it is the limit there, which may be of another family."""
        if self._prior is None:
            raise ValueError(report.no_maximum(self.spectrum))
        return self._prior

    @property
    def estimates(self) -> Mapping[str, float | None]:
        """Each parameter's estimate: the end of its range on an edge, None if it has none."""
        return {name: self._values.get(name) for name in self.chart.parameters}

    @property
    def aic(self) -> float:
        return 2 * len(self.chart.parameters) - 2 * self.log_likelihood

    @cached_property
    def fit_remarks(self) -> tuple[str, ...]:
        """An estimate on an edge, and a poor fit."""
        if self._prior is None:
            return (report.no_maximum(self.spectrum),)
        remarks = [report.on_edge(*edge, self._prior) for edge in self._edges.items()]
        return tuple(filter(None, [*remarks, misfit(self._prior, self.spectrum)]))

    @property
    def remarks(self) -> tuple[str, ...]:
        """What to know before trusting the fit: the `fit_remarks`, and signs of damaged data."""
        return self.fit_remarks + self._data_remarks

    def interval(self, parameter: str, level: float = 0.95) -> tuple[float, float]:
        """The profile likelihood interval; it may reach an end of the parameter's range."""
        if parameter not in self.chart.parameters:
            known = ", ".join(self.chart.parameters) or "none"
            raise ValueError(
                f"parameter must be one that {self.family} fits ({known}), got {parameter!r}"
            )
        tail = max((1 - check_number("level", level, 0, 1)) / 2, 2**-53)
        drop = NormalDist().inv_cdf(tail) ** 2 / 2
        return Likelihood(self.chart, self.spectrum).interval(parameter, max(drop, 1e-12))

    def to_frame(self) -> "pd.DataFrame":
        """Each parameter with its estimate and 95% interval."""
        import pandas as pd

        rows = [(name, value, *self.interval(name)) for name, value in self.estimates.items()]
        return pd.DataFrame(rows, columns=["parameter", "estimate", "low", "high"])

    def summary(self, data_remarks: bool = True) -> str:
        """A report: the estimates, the classical estimators, consistency, and the remarks."""
        return report.fit_summary(self, self.remarks if data_remarks else self.fit_remarks)

    def plot(self, m: float | None = None) -> "Figure":
        """The accumulation curve over m more draws (2n by default), and the fitted spectrum."""
        from ssp.plots.counts import plot_counts

        return plot_counts(self, [self], m)

    def __repr__(self) -> str:
        fitted = report.estimates_of(self) if self.has_estimate else "no maximum"
        remarks = f", {len(self.remarks)} in .remarks" if self.remarks else ""
        return f"Fit({self.family}: {fitted}, n={self.n:,}, k={self.k:,}{remarks})"

    @cached_property
    def _posterior(self) -> tuple[Floats, list[Gibbs]]:
        return posterior_priors(Likelihood(self.chart, self.spectrum))

    def _new_species(self, m: int) -> Law:
        return forecast_law(*self._posterior, self.n, self.k, m)

    def _prob_new(self, m: int) -> float:
        if self._prior is not None and self._prior.max_species > self.k:
            return self._prior.prob_new_after(self.n, self.k, m)
        # An estimate that leaves nothing to find is no ground for claiming so.
        weights, priors = self._posterior
        return math.fsum(weights * [prior.prob_new_after(self.n, self.k, m) for prior in priors])

    def _refit(self, spectrum: Spectrum) -> Forecaster:
        return Fit.of(self.chart, spectrum)
