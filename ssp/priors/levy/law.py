"""The law of the number of new species in a few more draws.

Given U, each species seen and each new one takes draws by a power series in the tilted moments.
The chance of j new species is the m-th coefficient of their product, averaged over U.
"""

import math

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.priors.callbacks import ACCURACY
from ssp.priors.levy.density import Density
from ssp.priors.levy.latent import (
    MAX_PANELS,
    Latent,
    halve,
    panel_nodes,
    roughness,
    tilted_moments,
    unresolved,
)
from ssp.support.arrays import Floats
from ssp.support.errors import InfeasibleError
from ssp.support.threads import stop_if_cancelled
from ssp_core.levy import log_convolve
from ssp_core.special import log_poch

MAX_DRAWS = 200
MAX_ORDERS = 6000  # further draws times distinct counts
MAX_SPECIES = 10**6


def check_law(spectrum: Spectrum, m: int) -> None:
    if m > MAX_DRAWS or m * spectrum.counts.size > MAX_ORDERS or spectrum.k > MAX_SPECIES:
        raise InfeasibleError(
            f"a Poisson-Kingman law of the number of species is exact for up to {MAX_DRAWS} further"
            f" draws, {MAX_ORDERS:,} draws × distinct counts and {MAX_SPECIES:,} species seen, got"
            f" {m:,} draws; sample_num_species and urn(data) draw from it at any size"
        )


def new_species_logs(
    density: Density, spectrum: Spectrum, m: int, before: Latent, after: list[Latent]
) -> Floats:
    """Log probabilities of 0 to m. `after` are the latent laws at the extreme outcomes."""
    edges = np.unique([edge for latent in (before, *after) for edge in latent.panels.ravel()])
    edges = np.append(edges[:-1:3], edges[-1])
    panels, peaks = np.column_stack([edges[:-1], edges[1:]]), -np.inf
    parts: list[Floats] = []
    while len(panels):
        if len(panels) + len(parts) > MAX_PANELS:
            raise unresolved()
        y, widths = panel_nodes(panels)
        logs = _joint_logs(density, spectrum, m, y.ravel()).reshape(*y.shape, m + 1)
        peaks = np.maximum(peaks, logs.max(axis=(0, 1)))
        rough = roughness(np.exp(logs - peaks).transpose(0, 2, 1)).max(axis=1) > 1e-5
        parts.extend(np.logaddexp.reduce(logs + np.log(widths)[..., None], axis=1)[~rough])
        panels = halve(panels[rough])
    logs = np.logaddexp.reduce(parts) - before.log_total
    logs += math.lgamma(m + 1) - log_poch(spectrum.n, m)
    if not abs(np.logaddexp.reduce(logs)) < ACCURACY:
        raise unresolved()
    return logs


def _joint_logs(density: Density, spectrum: Spectrum, m: int, y: Floats) -> Floats:
    """The integrand, with a row for each y and a column for each number of new species."""
    steps = np.arange(m + 1)
    starts = np.append(0, spectrum.counts)
    orders, where = np.unique(starts[:, None] + steps, return_inverse=True)
    logs = tilted_moments(density, y, orders.astype(np.float64))[0]
    new, *seen = (logs.take(row, axis=1) for row in where.reshape(starts.size, -1))

    series = np.full((y.size, m + 1), -np.inf)
    series[:, 0] = -np.exp(np.minimum(new[:, 0], 600))
    for count, species, moments in zip(spectrum.counts, spectrum.species, seen, strict=True):
        factor = moments + (log_poch(count, steps) - log_poch(1, steps))
        series = _times_power(series, factor, int(species))
    new[:, 0], new[:, 1:] = -np.inf, new[:, 1:] - np.log(steps[1:])
    joint = np.empty((y.size, m + 1))
    for j in steps:
        joint[:, j] = series[:, m] - math.lgamma(j + 1)
        series = _times_power(series, new, 1)
    return joint


def _times_power(series: Floats, factor: Floats, power: int) -> Floats:
    while power:
        stop_if_cancelled()
        if power % 2:
            series = log_convolve(series, factor)
        if power := power // 2:
            factor = log_convolve(factor, factor)
    return series
