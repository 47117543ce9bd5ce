"""What a user would write without this package, as fast as it can reasonably be made."""

from functools import cache
from importlib.util import find_spec

import numpy as np

HAS_NUMBA = find_spec("numba") is not None


def _urn(discount, concentration, n, rng):
    labels, repeats, k = np.empty(n, np.int32), np.empty(n, np.int32), 0
    for i in range(n):
        x, r = rng.random() * (i + concentration), i - k
        if i == 0 or x >= i - k * discount:
            labels[i] = k
            k += 1
        else:
            labels[i] = repeats[int(x)] if x < r else min(int((x - r) / (1 - discount)), k - 1)
            repeats[r] = labels[i]
    return labels


@cache
def numba_urn():
    """A Pitman-Yor urn with O(1) draws, compiled."""
    import numba

    urn = numba.njit(_urn)
    urn(0.5, 1.0, 10, np.random.default_rng(0))
    return urn


def numpy_species_law(discount, concentration, n):
    """The law of K_n by the forward recursion."""
    law, weights = np.zeros(n + 2), concentration + discount * np.arange(n + 2)
    law[1] = 1
    for i in range(1, n):
        moved = law[: i + 1] * weights[: i + 1] / (i + concentration)
        law[: i + 1] -= moved
        law[1 : i + 2] += moved
    return law
