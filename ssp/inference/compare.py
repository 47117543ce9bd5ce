"""Every named family on one sample, beside the classical estimators."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ssp.data.spectrum import Spectrum
from ssp.inference import classical, report
from ssp.inference.extrapolate import Extrapolation
from ssp.inference.fit import Fit, named_charts
from ssp.inference.forecaster import sample_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def compare(data: Any) -> "Comparison":
    """Fit every named family, and rank them by AIC.

    Parameters
    ----------
    data : Tally, mapping from value to count, or sequence of labels

    Examples
    --------
    >>> from ssp import Tally
    >>> result = compare(Tally.from_spectrum({1: 40, 2: 14, 3: 6, 4: 3, 9: 2}))
    >>> round(result.chao1, 1), round(result["dirichlet"].prior.concentration, 1)
    (121.7, 60.2)
    """
    return Comparison.of(*sample_of(data))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The fits to one sample. `comparison["ngg"]` is one of them."""

    #: By name, from the lowest AIC up.
    fits: Mapping[str, Fit]
    #: The forecasts that need no family: `new_species`, `prob_new`, `sample_size` and `check`.
    extrapolation: Extrapolation
    #: The chance of a new species, as the share of singletons.
    good_turing: float
    #: A lower bound for the number of species in all.
    chao1: float
    fisher_alpha: float

    @staticmethod
    def of(spectrum: Spectrum, remarks: tuple[str, ...] = ()) -> "Comparison":
        fits = [Fit.of(chart, spectrum, remarks) for chart in named_charts().values()]
        ranked = {fit.family: fit for fit in sorted(fits, key=lambda fit: round(fit.aic, 6))}
        extrapolation = Extrapolation(spectrum, remarks)
        return Comparison(ranked, extrapolation, **classical.estimates(spectrum))

    def __getitem__(self, family: str) -> Fit:
        if family not in self.fits:
            raise KeyError(f"family must be one of {', '.join(self.fits)}, got {family!r}")
        return self.fits[family]

    def __iter__(self) -> Iterator[str]:
        return iter(self.fits)

    @property
    def n(self) -> int:
        return self.best.n

    @property
    def k(self) -> int:
        return self.best.k

    @property
    def best(self) -> Fit:
        """The fit with the lowest AIC."""
        return next(iter(self.fits.values()))

    @property
    def remarks(self) -> tuple[str, ...]:
        """Those of the best fit."""
        return self.best.remarks

    def to_frame(self) -> "pd.DataFrame":
        """A row for each family, with a column for each parameter that any of them has."""
        import pandas as pd

        return pd.DataFrame(
            {
                "family": name,
                "log_likelihood": fit.log_likelihood,
                "aic": fit.aic,
                "delta_aic": fit.aic - self.best.aic,
                "prob_new": fit.prob_new(),
                **fit.estimates,
            }
            for name, fit in self.fits.items()
        )

    def summary(self, data_remarks: bool = True) -> str:
        """A report: the families, the classical estimators, consistency, and the remarks."""
        remarks = self.remarks if data_remarks else self.best.fit_remarks
        return report.comparison_summary(self, remarks)

    def plot(self, m: float | None = None) -> "Figure":
        """The curve of `extrapolate` over m more draws (2n by default), and the best spectra."""
        from ssp.plots.counts import plot_counts

        return plot_counts(self.extrapolation, list(self.fits.values())[:3], m)

    def __repr__(self) -> str:
        return self.summary()
