"""The posterior mean of the density, and draws of the random density about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ssp.mixtures.chains import Draws, spaced
from ssp.mixtures.components import Mixtures
from ssp.numerics.variates import dirichlet
from ssp.priors.gibbs.family import Gibbs
from ssp.support.arrays import Floats, Generator, Ints, log_of
from ssp.support.parallel import map_tasks
from ssp.support.progress import Progress
from ssp_core.mixture.kernel import LOG_WEIGHT
from ssp_core.variates import Stream

BAND_DRAWS = 2000
# The unseen mass is drawn exactly over _CELLS equal parts of the base measure. The heaviest
# _ATOMS parts become clusters; the light ones are spread out as the base itself.
_CELLS = 128
_ATOMS = 24
# One task's multiplications; and the points that the compiled code takes at once.
_TASK_WORK = 1 << 26
_LANES = 32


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
        return np.concatenate(map_tasks(task, range(0, len(z) or 1, step), workers), axis=-1)


@dataclass(frozen=True, eq=False)
class Densities:
    """Density i is mixture i, plus the density of a new cluster with weight `base_weights[i]`."""

    mixtures: Mixtures
    base_weights: Floats
    log_new_cluster: Callable[[Floats], Floats]

    @classmethod
    def predictive(cls, draws: Draws, generator: Generator) -> "Densities":
        """The law of the next point, given each draw."""
        total = draws.prob_new.sum()
        weights = draws.prob_new / total if total else np.full_like(draws.prob_new, 1)
        return cls(
            draws.clusters,
            draws.prob_new,
            draws.clusters.model.new_cluster(draws.states, weights, generator),
        )

    def log_mean(self, z: Floats) -> Floats:
        new = log_of(self.base_weights.sum()) + self.log_new_cluster(z)
        return np.logaddexp(self.mixtures.log_total(z), new) - math.log(len(self.mixtures))

    def logs(self, z: Floats) -> Floats:
        """Of shape (densities, points)."""
        new = log_of(self.base_weights)[:, None] + self.log_new_cluster(z)
        return np.logaddexp(self.mixtures.log_densities(z), new)

    def mean_logs(self, z: Floats) -> Floats:
        """Each log density's mean over the points, in memory that follows neither count."""
        rows = self.mixtures.rows
        bounds = self.mixtures.bounds
        new = self.log_new_cluster(z)
        step = max(_TASK_WORK // (64 * len(z) * rows.shape[1]), 1)
        means = []
        for start in range(0, len(self.mixtures), step):
            seen = replace(self.mixtures, bounds=bounds[start : start + step + 1]).log_densities(z)
            unseen = log_of(self.base_weights[start : start + step, None]) + new
            means.append(np.logaddexp(seen, unseen).mean(axis=1))
        return np.concatenate(means)


def random_densities(
    predictive: Densities, draws: Draws, prior: Gibbs, generator: Generator
) -> Densities:
    """Draw the mixing measure itself: the clusters' weights, and the clusters not yet seen."""
    chosen = spaced(len(draws.clusters), BAND_DRAWS)
    counts = draws.clusters.lengths[chosen]
    rows = []
    lengths = []
    base_weights = []
    for k in np.unique(counts).tolist():
        alike = chosen[counts == k]
        components, light = _draw_measures(alike, k, draws, prior, generator)
        present = components[..., LOG_WEIGHT] > -np.inf
        rows.append(components[present])
        lengths.append(present.sum(axis=1))
        base_weights.append(light)
    mixtures = Mixtures.of_lengths(
        draws.clusters.model, np.concatenate(rows), np.concatenate(lengths)
    )
    return Densities(mixtures, np.concatenate(base_weights), predictive.log_new_cluster)


def _draw_measures(
    alike: Ints, k: int, draws: Draws, prior: Gibbs, generator: Generator
) -> tuple[Floats, Floats]:
    """For draws with k clusters each: components, (draws, k + _ATOMS, width), and the mass left."""
    size = len(alike)
    n = len(draws.order)
    rows = draws.clusters.rows_of(alike).reshape(size, k)
    seen, unseen = prior.draw_unseen(n, k, np.full(_CELLS, 1 / _CELLS), size, generator)
    unseen = np.sort(unseen, axis=1)
    shares = dirichlet(draws.sizes[rows].astype(np.float64) - prior.discount, Stream(generator))
    states = draws.clusters.rows[np.repeat(rows[:, 0], _ATOMS)]
    atoms = draws.clusters.model.draw_base(states, generator)
    components = np.concatenate(
        [draws.clusters.rows[rows], atoms.reshape(size, _ATOMS, -1)], axis=1
    )
    components[..., LOG_WEIGHT] = log_of(np.hstack([seen[:, None] * shares, unseen[:, -_ATOMS:]]))
    return components, unseen[:, :-_ATOMS].sum(axis=1)
