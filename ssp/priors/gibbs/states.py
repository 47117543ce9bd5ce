"""Running a compiled routine over arrays of states (n, k)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ssp.priors.gibbs.rule import Sizes
from ssp.support.arrays import Floats, Ints
from ssp.support.parallel import checkpoint


def over_states(
    routine: Callable[[Ints, Ints, Floats], None], outputs: int, n: Sizes, k: Sizes, chunk: int
) -> Any:
    """An array (outputs, *shape), which `routine(n, k, out)` fills `chunk` states at a time."""
    if np.shape(n) != np.shape(k):
        n, k = np.broadcast_arrays(n, k)
    flat_n, flat_k = (np.ascontiguousarray(sizes, np.int64).reshape(-1) for sizes in (n, k))
    results = np.empty((outputs, flat_n.size))
    for start in range(0, flat_n.size, chunk):
        part = slice(start, start + chunk)
        routine(flat_n[part], flat_k[part], results[:, part])
        checkpoint()
    return results.reshape(outputs, *np.shape(n))
