"""The unseen mass under any Gibbs prior, from its prediction rule alone."""

import numpy as np

from ssp.numerics.variates import (
    beta_shares,
    dirichlet,
    log_gammas,
    log_generalized_gamma,
    normalize_logs,
)
from ssp.priors.gibbs.rule import GibbsPrior
from ssp.support.arrays import Floats, Generator, Ints
from ssp_core.variates import Stream

EXACT_UNTIL = 256  # draws
_BLOCK = 32  # draws for each call to the prediction rule


def draw_unseen_by_urn(
    prior: GibbsPrior, n: int, k: int, base_masses: Floats, size: int, generator: Generator
) -> tuple[Floats, Floats]:
    """Run the urn on to `EXACT_UNTIL` draws, and match two moments of what it has not met."""
    stream = Stream(generator)
    end = max(n, EXACT_UNTIL)
    born, species = _run_chains(prior, n, np.full(size, k), end, generator)
    seen, cells = _matched(prior, end, species, base_masses, stream)
    # Last to first, each new species takes a beta share of the mass of all up to itself.
    for step in np.flatnonzero(born.any(axis=1))[::-1]:
        rows = np.flatnonzero(born[step])
        species[rows] -= 1
        earlier = prior._seen_weight(n + step, species[rows])
        own, others = beta_shares(1 - prior.discount, earlier, stream)
        places = generator.choice(base_masses.size, rows.size, p=base_masses)
        cells[rows, places] += seen[rows] * own
        seen[rows] *= others
    return seen, cells


def _run_chains(
    prior: GibbsPrior, n: int, species: Ints, end: int, generator: Generator
) -> tuple[np.ndarray, Ints]:
    """Whether each draw up to `end` is new, a column for each chain, and the species by then."""
    born = np.empty((end - n, species.size), bool)
    for start in range(n, end, _BLOCK):
        sizes = np.arange(start, min(start + _BLOCK, end))[:, None]
        low = int(species.min())
        high = int(min(species.max() + _BLOCK, prior.max_species))
        states = np.broadcast_arrays(sizes, np.minimum(np.arange(low, high + 1), sizes))
        chances = prior._next_weights(*states)[1]
        for step, row in enumerate(chances, start - n):
            born[step] = generator.random(species.size) < row[species - low]
            species += born[step]
    return born, species


def _matched(
    prior: GibbsPrior, n: int, species: Ints, base_masses: Floats, stream: Stream
) -> tuple[Floats, Floats]:
    """A beta total and a Pitman-Yor process within it, with the right second moments."""
    distinct, which = np.unique(species, return_inverse=True)
    old, new = prior._next_weights(np.full_like(distinct, n), distinct)
    seen = prior._seen_weight(n, distinct) * old
    variance = prior.unseen_variance(n, distinct)
    # The chance that the next two draws are one new species.
    twice = (1 - prior.discount) * old * prior._next_weights(n + 1, distinct)[1]
    total = _precision(new * seen, variance)
    spread = _precision(variance + new**2, twice)
    seen, unseen = beta_shares((seen * total)[which], (new * total)[which], stream)
    shares = _shares(prior.discount, spread[which], base_masses, stream)
    return seen.copy(), unseen[:, None] * shares


def _shares(s: float, precision: Floats, base_masses: Floats, stream: Stream) -> Floats:
    """The cells' masses under the Pitman-Yor process that varies as DP(`precision`) does."""
    shares = dirichlet(np.outer(precision, base_masses), stream)
    concentration = (1 - s) * precision - s
    if s > 0 and base_masses.size > 1 and (proper := concentration > 0).any():
        tilts = np.exp(log_gammas(concentration[proper] / s, stream))
        shares[proper] = normalize_logs(log_generalized_gamma(s, tilts, base_masses, stream))
    return shares


def _precision(most: Floats, part: Floats) -> Floats:
    """The positive c with part = most / (c + 1)."""
    return np.clip(most / np.maximum(part, 1e-300) - 1, 1e-12, 1e100)
