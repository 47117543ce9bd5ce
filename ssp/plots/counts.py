"""The accumulation curve with its forecast, and the observed against the fitted spectrum."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.inference.classical import rarefaction
from ssp.inference.expectations import expected_spectrum, observed_spectrum
from ssp.inference.fit import Fit
from ssp.inference.forecaster import Forecaster
from ssp.plots.style import BAND, COLORS, INK, escaped, label, legend, new_figure
from ssp.support.checks import check_size
from ssp.support.limits import MAX_SIZE
from ssp.support.result import Axes, Figure, OptionalAxes

_LINEAR_UP_TO = 20  # times n; a longer forecast gets a log axis
_COUNTS_SHOWN = 100
_DASHES = ("solid", "dashed", "dotted")  # families often coincide


def plot_counts(
    forecaster: Forecaster, fits: Sequence[Fit], m: float | None, ax: OptionalAxes
) -> Figure:
    """The curve of `forecaster` over m more draws, beside the spectra of `fits`."""
    n = forecaster.n
    k = forecaster.k
    m = min(2 * n, MAX_SIZE) if m is None else check_size("m", m, 1)
    figure, panels = new_figure(1, 2, title=f"{n:,} draws of {k:,} species", ax=ax)
    _accumulation(panels[0], forecaster, m)
    if ax is None:
        _spectra(panels[1], forecaster.spectrum, fits)
    return figure


def _accumulation(ax: Axes, forecaster: Forecaster, m: int) -> None:
    n = forecaster.n
    k = forecaster.k
    long = m > _LINEAR_UP_TO * n
    sizes = np.unique(np.append(np.geomspace(1, n, 40), np.linspace(1, n, 40)).round()).clip(1, n)
    seen = [rarefaction(forecaster.spectrum, int(size)) for size in sizes]
    ax.plot(sizes, seen, color=INK, label="rarefaction of the sample")
    ax.plot(n, k, "o", color=INK)

    more = np.unique((n * np.expm1(np.linspace(0, np.log1p(m / n), 16))).round()).clip(0, m)
    laws = [forecaster.new_species(draws) for draws in more]
    low, high = k + np.transpose([law.interval() for law in laws])
    means = [k + law.mean() for law in laws]
    ax.plot(n + more, means, color=COLORS[0], label="forecast and 95% interval")
    ax.fill_between(n + more, low, high, color=COLORS[0], **BAND)
    ax.set_xscale("log" if long else "linear")
    ax.set_ylim(bottom=0)
    label(ax, "Accumulation of species", "draws", "species")
    legend(ax, loc="upper left" if long else "lower right")


def _spectra(ax: Axes, spectrum: Spectrum, fits: Sequence[Fit]) -> None:
    most = int(np.clip(spectrum.counts[-1], 3, _COUNTS_SHOWN))
    counts = np.arange(1, most + 1)
    observed = observed_spectrum(spectrum, most)
    ax.plot(counts, observed, "o", color=INK, markersize=3, label="observed", zorder=3)
    for fit, dashes in zip(fits, cycle(_DASHES)):
        if fit.has_estimate and fit.k > 1:
            expected = expected_spectrum(fit.prior, fit.n, fit.k, most)
            name = fit.family if fit.estimates else "the given prior"
            ax.plot(counts, expected, linestyle=dashes, label=escaped(name))
    ax.set_xscale("log")
    if observed.min() > 0:
        ax.set_yscale("log")
    else:  # counts that no species has stay in view
        ax.set_yscale("symlog", linthresh=1, linscale=0.4)
        ax.set_ylim(-0.2, 2 * ax.dataLim.ymax + 1)
    label(ax, "Spectrum", "times seen", "species")
    legend(ax)
