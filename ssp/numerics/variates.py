"""Gamma, Dirichlet and generalized gamma variates, in logs where they could underflow."""

import numpy as np
from numpy.typing import ArrayLike

from ssp.support.arrays import Floats, Generator
from ssp_core.priors.stable import log_tilted_stable
from ssp_core.variates import Stream


def log_gammas(shapes: Floats, stream: Stream) -> Floats:
    """Logs of gamma variates, which would round to zero at small shapes."""
    return stream.log_gamma(np.ravel(shapes).astype(np.float64, copy=False)).reshape(shapes.shape)


def normalize_logs(logs: Floats) -> Floats:
    """Shares along the last axis, from masses given as logs."""
    masses = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return masses / masses.sum(axis=-1, keepdims=True)


def dirichlet(shapes: Floats, stream: Stream) -> Floats:
    """A Dirichlet draw along the last axis; a shape may be zero."""
    return normalize_logs(log_gammas(shapes, stream))


def beta_shares(first: ArrayLike, second: ArrayLike, stream: Stream) -> Floats:
    """Beta draws with these shapes, and one less each, as two rows that both keep their digits."""
    return dirichlet(np.stack(np.broadcast_arrays(first, second), axis=-1), stream).T


def log_generalized_gamma(s: float, tilts: Floats, base_masses: Floats, stream: Stream) -> Floats:
    """Log masses, (draws, cells), of generalized gamma measures whose totals have these tilts."""
    cell_tilts = np.outer(tilts, base_masses)
    return log_tilted_stable(stream, s, cell_tilts.ravel()).reshape(cell_tilts.shape)


def own_generator(generator: Generator) -> Generator:
    """One to keep, so that the caller's can be used again without disturbing it."""
    return np.random.default_rng(generator.bit_generator.random_raw(4))
