"""The figure of a verdict."""

from typing import Any

import numpy as np

from ssp.data.distribution import Distribution
from ssp.data.truth import Truth
from ssp.diagnostics.conditions import QUANTITIES
from ssp.diagnostics.limit_measure import LimitMeasure
from ssp.diagnostics.verdict import Verdict
from ssp.plots import style
from ssp.support.arrays import Floats
from ssp.support.result import Axes, Figure, OptionalAxes


def plot_verdict(verdict: Verdict, ax: OptionalAxes) -> Figure:
    title = f"{verdict.prior!r}\nis {verdict.headline} at {verdict.truth}"
    figure, panels = style.new_figure(1, 1 if verdict.limit is None else 2, title=title, ax=ax)
    _draw_path(panels[0], verdict)
    if verdict.limit is not None and ax is None:
        _draw_limit(panels[1], verdict.limit)
    return figure


def _draw_path(ax: Axes, verdict: Verdict) -> None:
    path = verdict.path
    style.label(ax, "The conditions along a typical sample", "sample size n")
    ax.set_xscale("log")
    # Curves often coincide, so each is narrower than the one beneath it.
    widths = {"prob_new": 4.5, "C_n": 2.2, "atom_gap": 1.2, "S_n": 1.2}
    for (name, width), color in zip(widths.items(), style.COLORS, strict=False):
        values = path.S_n if name == "S_n" else path[name]
        if values.any():
            sizes = path.n[: values.size]
            marker = "o" if values.size == 1 else None
            ax.plot(
                sizes, values, color=color, linewidth=width, marker=marker, label=QUANTITIES[name]
            )
    if not ax.lines:
        ax.text(0.5, 0.5, "no sample can be evaluated", ha="center", transform=ax.transAxes)
        return
    ax.set_yscale("log", nonpositive="mask")
    if path.impossible:
        ax.axvline(
            path.n[-1], color=style.MUTED, label="the posterior soon ceases to exist", **style.LIMIT
        )
    style.legend(ax)


def cdf_window(truth: Truth, base: Any) -> Floats:
    """Points at which to draw cdfs: the bulk of the truth and of the base, and the main jumps."""
    marks = truth.grid(base, 100)
    # A heavy tail must not squeeze the rest into a corner.
    ends = marks[np.searchsorted(truth.cdf(marks[:-1]), [0.1, 0.9])]
    bulk = np.append(ends, Distribution(base).quantile([0.1, 0.9]))
    low = max(marks[0], bulk.min() - np.ptp(bulk))
    high = min(marks[-1], bulk.max() + np.ptp(bulk))
    margin = (high - low) / 20
    even = np.linspace(low - margin, high + margin, 600)
    return np.union1d(marks[(marks >= low) & (marks <= high)], even)


def _draw_limit(ax: Axes, limit: LimitMeasure) -> None:
    x = cdf_window(limit.truth, limit.base)
    ax.plot(x, Distribution(limit.base).cdf(x), color=style.MUTED, label="base", **style.LIMIT)
    ax.plot(x, limit.cdf(x), color=style.COLORS[0], linewidth=3, label="limit")
    ax.plot(x, limit.truth.cdf(x), color=style.INK, linewidth=1.2, label="truth")
    ax.set_xlim(x[0], x[-1])
    style.label(ax, "Where the posterior goes", "x", "cdf")
    style.legend(ax, loc="lower right")
