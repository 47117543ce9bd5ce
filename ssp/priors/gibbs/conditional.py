"""Priors that are Pitman-Yor given a concentration, which may itself be random."""

import numpy as np

from ssp.numerics.variates import (
    beta_shares,
    log_gammas,
    log_generalized_gamma,
    normalize_logs,
)
from ssp.priors.gibbs.family import Gibbs
from ssp.priors.records import Weights
from ssp.support.arrays import Floats, Generator
from ssp.support.limits import MAX_SIZE
from ssp_core.births import Births, PitmanYorBirths
from ssp_core.variates import Stream

_STICKS = 256, 2**20  # the least and the most that are broken at a time


class ConditionallyPitmanYor(Gibbs):
    """Births, sticks and bands for any family that can draw its concentration given (n, k).

    References
    ----------
    Pitman and Yor (1997), The two-parameter Poisson-Dirichlet distribution derived from a stable
    subordinator, Annals of Probability 25: sticks, and the gamma mixture of tilted stable laws.
    """

    def draw_unseen_weight(self, n: int, k: int, size: int, generator: Generator) -> Floats:
        """Finite posterior draws of t + s k; for s < 0, whole multiples of -s."""
        raise self._lacks("draws of its concentration")

    def births(self, n: int, k: int, generator: Generator) -> Births:
        return PitmanYorBirths(n, k, self.discount, self.draw_unseen_weight(n, k, 1, generator)[0])

    def _draw_pooled(
        self, n: int, k: int, max_new: int, tolerance: float, generator: Generator
    ) -> Weights:
        s = self.discount
        stream = Stream(generator)
        weight = float(self.draw_unseen_weight(n, k, 1, generator)[0])
        seen, left = beta_shares(self._seen_weight(n, k), weight, stream)
        sticks = [np.empty(0)]
        done = 0
        while done < max_new and left > tolerance:
            j = np.arange(done + 1, min(done + np.clip(done, *_STICKS), max_new) + 1)
            rest = np.maximum(np.round(weight / -s) - j, 0) * -s if s < 0 else weight + s * j
            own, others = beta_shares(1 - s, rest, stream)
            lefts = np.cumprod(np.append(left, others))
            sticks.append(own * lefts[:-1])
            done += j.size
            left = lefts[-1]
        return Weights(np.array([seen]), np.concatenate(sticks), 0.0, left)

    def draw_unseen(
        self, n: int, k: int, base_masses: Floats, size: int, generator: Generator
    ) -> tuple[Floats, Floats]:
        s = self.discount
        stream = Stream(generator)
        weights = self.draw_unseen_weight(n, k, size, generator)
        if s > 0:
            tilts = np.exp(log_gammas(weights / s, stream))
            logs = log_generalized_gamma(s, tilts, base_masses, stream)
        elif s == 0:
            logs = log_gammas(np.outer(weights, base_masses), stream)
        else:
            logs = log_gammas(-s * _scatter(np.round(weights / -s), base_masses, stream), stream)
        return share_with_seen(self._seen_weight(n, k), logs, stream)


def share_with_seen(seen_weight: float, logs: Floats, stream: Stream) -> tuple[Floats, Floats]:
    """Normalize unseen log masses together with a Gamma(n - s k) mass for the species seen."""
    seen = log_gammas(np.full((len(logs), 1), seen_weight), stream)
    shares = normalize_logs(np.hstack([seen, logs]))
    return shares[:, 0], shares[:, 1:]


def _scatter(species: Floats, base_masses: Floats, stream: Stream) -> Floats:
    """How many of a finite number of species fall in each cell."""
    # Past 2**53 species, the scatter is too small to show beside the cells' own sizes.
    countable = np.minimum(species, MAX_SIZE)
    left = countable.astype(np.int64)
    beyond = np.cumsum(base_masses[::-1])[::-1]
    placed = np.zeros((species.size, base_masses.size))
    for cell in np.flatnonzero(base_masses):
        chance = np.full(species.size, base_masses[cell] / beyond[cell])
        placed[:, cell] = here = stream.binomial(left, chance)
        left -= here
    return placed + np.outer(species - countable, base_masses)
