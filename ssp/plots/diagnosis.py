"""The figure of one or several diagnoses."""

from collections.abc import Mapping

from ssp.diagnostics.diagnosis import Diagnosis
from ssp.plots import style
from ssp.plots.curves import plot_curves
from ssp.support.result import Figure, OptionalAxes


def plot_diagnoses(reports: Mapping[str, Diagnosis], ax: OptionalAxes = None) -> Figure:
    """The reports share one prior, and are named for their samples."""
    title = f"{next(iter(reports.values())).prior!r}\nalong random subsamples of the data"
    figure = plot_curves(reports, ["prob_new", "k", "C_n", "S_n"], title=title, ax=ax)
    ax = ax or figure.axes[0]
    ax.autoscale(axis="y")
    for report, color in zip(reports.values(), style.COLORS, strict=False):
        (line,) = ax.plot(report.n, report["good_turing"], ":", color=color)
    line.set_label("singletons / n")
    style.legend(ax, handles=[line])
    if ax.get_yscale() == "linear":
        ax.set_ylim(0, None)
    return figure
