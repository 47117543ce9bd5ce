"""The mean and variance of the number of new species, from the prediction rule alone."""

import math
from typing import Any

import numpy as np

from ssp.priors.gibbs.rule import GibbsPrior, Sizes
from ssp.support.arrays import Floats
from ssp.support.limits import MAX_SIZE

_STEP = 0.3  # in log n; shorter where the equations are stiff
_SLOPE_SPAN = 1e-4  # the share of k over which the slope of p_new is measured


def drift_moments(prior: GibbsPrior, n: int, k: Sizes, m: int) -> tuple[Any, Any]:
    """Approximate: p_new is taken as linear in k (the linear noise approximation).

    The mean follows dk/dn = p_new, by Runge-Kutta steps in log n on the logs of k and its spread.
    """
    start = np.asarray(k, dtype=np.float64)
    most = min(prior.max_species, float(MAX_SIZE))

    def rates(time: float, state: Floats) -> Floats:
        size = round(n * math.exp(time))
        species = start * np.exp(state[0])
        top = int(min(size, most))
        gap = np.ceil(species * _SLOPE_SPAN).astype(np.int64)
        below = np.clip(species.astype(np.int64), 1, np.maximum(top - gap, 1))
        pair = np.stack([below, np.minimum(below + gap, top)])
        low, high = prior._next_weights(np.full_like(pair, size), pair)[1]
        slope = (high - low) / gap
        new = np.clip(low + slope * (species - below), 0, 1)
        noise = new * (1 - new) / species**2 + 2 * (slope - new / species) * state[1]
        return size * np.stack([new / species, noise, slope * (new * size > 1e-12)])

    state = np.zeros((3, *start.shape))
    time = 0.0
    span = math.log1p(m / n)
    while time < span:
        a = rates(time, state)
        h = min(span - time, _STEP / max(1, np.abs(a[::2]).max()))
        b = rates(time + h / 2, state + h / 2 * a)
        c = rates(time + h / 2, state + h / 2 * b)
        state = state + h / 6 * (a + 2 * (b + c) + rates(time + h, state + h * c))
        time += h
    mean = np.clip(start * np.expm1(state[0]), 0, np.minimum(m, most - start))
    return mean, np.maximum(state[1], 0) * (start + mean) ** 2
