"""Where the prediction rule goes when the concentration is random.

Along k / n → λ the posterior of t / n settles at the maximum of the log likelihood plus the log
prior, so all that matters of the prior is the rate r in a tail exp(-r m), or exp(-r t).
"""

import math

import numpy as np

from ssp.numerics.roots import find_root
from ssp.priors.mixing.table import HIGHEST, LogDensity, MixingTable
from ssp.priors.records import Limit


def tail_rate(log_density: LogDensity, table: MixingTable) -> float | None:
    """The limit of -log density(x) / x, if it is plain over thirty octaves past any sample size."""
    for top in HIGHEST, table.reach:
        places = top * 2.0 ** np.arange(-30, 1, 10)
        logs = np.stack([log_density(places / 2), log_density(places)])
        if top < 2.0**60 or not np.isfinite(logs).all():
            continue
        rates = (logs[0] - logs[1]) / (places / 2)
        steps = np.diff(rates)
        # In turn: a rate that is constant, one that falls away, and one that keeps rising.
        if rates[0] > 0 and np.abs(steps).max() < 1e-10 * rates[0]:
            return float(rates[-1])
        if np.all(rates[1:] < 0.9 * rates[:-1]) or np.abs(rates).max() < 1e-12:
            return 0.0
        if steps[0] > 0 and np.all(steps[1:] > 0.999 * steps[:-1]):
            return math.inf
    return None


def mixture_limit(discount: float, rate: float | None, diffuse_mass: float) -> Limit | None:
    """With x the limit of t / n, the weight n A tends to 1 / (1 + x)."""
    if rate is None:
        return None
    g = -discount
    mass = diffuse_mass
    if mass == 0 or rate == math.inf:
        unseen = 0.0
    elif mass == 1 and rate == 0:
        return _limit(discount, 0.0, 1.0)
    else:
        unseen = _solve(g, rate, mass)
    total = 1 + g * mass + unseen
    return _limit(discount, 1 / total, unseen / total)


def _limit(discount: float, weight: float, prob_new: float) -> Limit:
    source = "the tail of its mixing law"
    return Limit(weight, (1 - discount) * weight, prob_new, "derived", source)


def _solve(g: float, rate: float, mass: float) -> float:
    """The limit of (t + s k) / n: where the log likelihood rises as fast as the log prior falls."""

    def slope(log_unseen: float) -> float:
        unseen = math.exp(log_unseen)
        crowding = math.log1p(1 / (unseen + g * mass))
        if g:
            return math.log1p(g * mass / unseen) - g * crowding - rate
        return mass / unseen - crowding - rate

    low = math.log(1e-300)
    high = math.log(1e150)
    # The likelihood has one peak, and it lies below this.
    high = min(high, math.log(2 * (1 + g) / (1 - mass))) if mass < 1 else high
    root = find_root(slope, [low, high], xtol=1e-14) if slope(low) > 0 else None
    return 0.0 if root is None else math.exp(root)
