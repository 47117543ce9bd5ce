"""The posterior mean of the density, and draws of the random density about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ssp.mixtures.chains import Draws, spaced
from ssp.mixtures.models import MixtureModel
from ssp.mixtures.normals import LOG_WEIGHT, Mixtures, log_of
from ssp.priors.gibbs.family import Gibbs
from ssp.priors.gibbs.sampling import dirichlet
from ssp.support.arrays import Floats, Ints
from ssp.support.progress import Progress
from ssp.support.threads import map_threads
from ssp_core.variates import Stream

if TYPE_CHECKING:
    from numpy.random import Generator

BAND_DRAWS = 2000
# The unseen mass is drawn exactly over _CELLS equal parts of the base measure. The heaviest
# _ATOMS parts become clusters; the light ones are spread out as the base itself.
_CELLS, _ATOMS = 128, 24
# One task's multiplications; and the points that the compiled code takes at once.
_TASK_WORK, _LANES = 1 << 26, 32


def map_points(
    function: Callable[[Floats], np.ndarray], z: Floats, cost: int, workers: int, progress: bool
) -> np.ndarray:
    """Apply a function that costs this much a point in pieces, on threads."""
    step = _LANES * min(max(_TASK_WORK // (cost * _LANES), 1), 64)

    def task(start: int) -> np.ndarray:
        values = function(z[start : start + step])
        bar.advance(values.shape[-1])
        return values

    with Progress(len(z), "points", progress) as bar:
        return np.concatenate(map_threads(task, range(0, len(z) or 1, step), workers), axis=-1)


@dataclass(frozen=True, eq=False)
class Densities:
    """Density i is mixture i, plus the density of a new cluster with weight `spread[i]`."""

    mixtures: Mixtures
    spread: Floats
    log_new_cluster: Callable[[Floats], Floats]

    @classmethod
    def predictive(cls, draws: Draws, model: MixtureModel, generator: "Generator") -> "Densities":
        """The law of the next point, given each draw."""
        total = draws.prob_new.sum()
        weights = draws.prob_new / total if total else np.full_like(draws.prob_new, 1)
        return cls(
            draws.clusters, draws.prob_new, model.new_cluster(draws.states, weights, generator)
        )

    def log_mean(self, z: Floats) -> Floats:
        new = log_of(self.spread.sum()) + self.log_new_cluster(z)
        return np.logaddexp(self.mixtures.log_total(z), new) - math.log(len(self.mixtures))

    def logs(self, z: Floats) -> Floats:
        """Of shape (densities, points)."""
        new = log_of(self.spread)[:, None] + self.log_new_cluster(z)
        return np.logaddexp(self.mixtures.log_densities(z), new)

    def mean_logs(self, z: Floats) -> Floats:
        """Each log density's mean over the points, in memory that follows neither count."""
        rows, bounds, new = self.mixtures.rows, self.mixtures.bounds, self.log_new_cluster(z)
        step, means = max(_TASK_WORK // (64 * len(z) * rows.shape[1]), 1), []
        for start in range(0, len(self.mixtures), step):
            seen = Mixtures(rows, bounds[start : start + step + 1]).log_densities(z)
            unseen = log_of(self.spread[start : start + step, None]) + new
            means.append(np.logaddexp(seen, unseen).mean(axis=1))
        return np.concatenate(means)


def random_densities(
    predictive: Densities, draws: Draws, prior: Gibbs, model: MixtureModel, generator: "Generator"
) -> Densities:
    """Draw the mixing measure itself: the clusters' weights, and the clusters not yet seen."""
    chosen = spaced(len(draws.clusters), BAND_DRAWS)
    counts = draws.clusters.lengths[chosen]
    rows, lengths, spread = [], [], []
    for k in np.unique(counts).tolist():
        alike = chosen[counts == k]
        normals, light = _draw_measures(alike, k, draws, prior, model, generator)
        present = normals[..., LOG_WEIGHT] > -np.inf
        rows.append(normals[present])
        lengths.append(present.sum(axis=1))
        spread.append(light)
    mixtures = Mixtures.of_lengths(np.concatenate(rows), np.concatenate(lengths))
    return Densities(mixtures, np.concatenate(spread), predictive.log_new_cluster)


def _draw_measures(
    alike: Ints, k: int, draws: Draws, prior: Gibbs, model: MixtureModel, generator: "Generator"
) -> tuple[Floats, Floats]:
    """For draws with k clusters each: normals, (draws, k + _ATOMS, width), and the mass left."""
    size, n = len(alike), len(draws.order)
    rows = draws.clusters.rows_of(alike).reshape(size, k)
    seen, unseen = prior.draw_unseen(n, k, np.full(_CELLS, 1 / _CELLS), size, generator)
    unseen = np.sort(unseen, axis=1)
    shares = dirichlet(draws.sizes[rows].astype(np.float64) - prior.discount, Stream(generator))
    atoms = model.draw_base(draws.clusters.rows[np.repeat(rows[:, 0], _ATOMS)], generator)
    normals = np.concatenate([draws.clusters.rows[rows], atoms.reshape(size, _ATOMS, -1)], axis=1)
    normals[..., LOG_WEIGHT] = log_of(np.hstack([seen[:, None] * shares, unseen[:, -_ATOMS:]]))
    return normals, unseen[:, :-_ATOMS].sum(axis=1)
