"""The figure of a fitted mixture."""

import numpy as np

from ssp.mixtures.chains import spaced
from ssp.mixtures.result import MixtureFit
from ssp.mixtures.sample import bulk
from ssp.plots.law import plot_law
from ssp.plots.style import BAND, COLORS, INK, MUTED, label, legend, new_figure
from ssp.support.arrays import Floats
from ssp.support.result import Axes, Figure, OptionalAxes

_MOST_MARKS = 5000


def plot_mixture(mix: MixtureFit, ax: OptionalAxes = None) -> Figure:
    title = f"{mix.kernel.noun} mixture of {mix.n:,} points under {mix.prior!r}"
    figure, (fit, *others) = new_figure(2, 2, title=title, ax=ax)
    (_draw_line if len(mix.names) == 1 else _draw_plane)(fit, mix)
    if others:
        plot_law(mix.num_clusters_law, others[0])
        label(
            others[0], "Law of the number of clusters", "occupied clusters", others[0].get_ylabel()
        )
        _draw_trace(others[1], mix, "log_density", "mean log density")
        _draw_trace(others[2], mix, "num_clusters", "occupied clusters")
    return figure


def _draw_line(ax: Axes, mix: MixtureFit) -> None:
    x = mix.data[:, 0]
    low, high = _window(mix)[0]
    # Quantiles put grid points on peaks that an even grid would step over.
    grid = np.union1d(np.linspace(low, high, 300), np.quantile(x, np.linspace(0, 1, 101)))
    grid = grid[(grid >= low) & (grid <= high)]
    counts, edges = np.histogram(x, int(np.clip(3 * mix.n**0.5, 10, 100)), (low, high))
    ax.stairs(counts / (mix.n * np.diff(edges)), edges, fill=True, color="#e2e2e2", label="data")
    lower, upper = mix.band(grid)
    ax.fill_between(grid, lower, upper, color=COLORS[0], label="95% band", **BAND)
    ax.plot(grid, mix.density(grid), color=INK, linewidth=1.3, label="posterior mean")
    points, colors = _marks(mix)
    rug = np.full(len(points), -0.035 * upper.max())
    ax.scatter(points[:, 0], rug, c=colors, marker="|", linewidths=0.7)
    ax.set_xlim(low, high)
    label(ax, _title("Density, and points by cluster", mix), mix.names[0], "density")
    legend(ax)


def _draw_plane(ax: Axes, mix: MixtureFit) -> None:
    across, up = _window(mix)[:2]
    if len(mix.names) == 2:
        grid = np.meshgrid(*(np.linspace(low, high, 60) for low, high in (across, up)))
        heights = mix.density(np.stack(grid, axis=-1))
        if heights.max() > 0:
            levels = heights.max() * np.array([0.02, 0.08, 0.25, 0.6])
            ax.contour(*grid, heights, levels, colors=MUTED, linewidths=0.7)
    points, colors = _marks(mix)
    ax.scatter(points[:, 0], points[:, 1], c=colors, s=9, linewidths=0, zorder=3)
    ax.set(xlim=across, ylim=up)
    what = "Density, and points by cluster" if len(mix.names) == 2 else "Points by cluster"
    label(ax, _title(what, mix), *mix.names[:2])


def _window(mix: MixtureFit) -> Floats:
    """The limits of each column, which leave out far outliers."""
    points = bulk(mix.data)
    low = points.min(axis=0)
    high = points.max(axis=0)
    margin = np.where(high > low, 0.1 * (high - low), 1 + 1e-6 * np.abs(high))
    return np.column_stack([low - margin, high + margin])


def _title(what: str, mix: MixtureFit) -> str:
    hidden = mix.n - len(bulk(mix.data))
    return f"{what} ({hidden:,} far out)" if hidden else what


def _marks(mix: MixtureFit) -> tuple[Floats, np.ndarray]:
    """Some of the points, and their colours. The smallest clusters share grey."""
    shown = spaced(mix.n, min(mix.n, _MOST_MARKS))
    ranks = np.argsort(np.argsort(-np.bincount(mix.labels), kind="stable"))[mix.labels[shown]]
    return mix.data[shown], np.array([*COLORS, MUTED])[np.minimum(ranks, len(COLORS))]


def _draw_trace(ax: Axes, mix: MixtureFit, name: str, meaning: str) -> None:
    trace = mix.traces[name]
    rhat = mix.rhat[name]
    shown = spaced(trace.shape[1], min(trace.shape[1], 500))
    ax.plot(shown + 1, trace[:, shown].T, linewidth=0.5, alpha=0.7)
    ax.locator_params(axis="y", integer=trace.dtype.kind == "i")
    label(ax, "Chains" if rhat is None else f"Chains: R-hat {rhat:.3f}", "draw", meaning)
