"""Where a sequence is heading, judged with caution from four values a decade apart.

No finite n tells 1 / log n from a small positive limit. So a limit is named only where the values
follow a steady power of n, or have settled.
"""

import math

import numpy as np

from ssp.support.arrays import Floats

_LEAST_POWER = 0.1  # a slower power of n cannot be told from a logarithm
_POWER_SPREAD = 0.25  # the share by which the power may vary over the three decades
_POWER_DRIFT = 0.01  # a change in the power that is too small to matter
_POWER_SETTLING = 0.8  # a larger change must be at most this share of the one before
_SMALL = 0.05
_SETTLED = 0.02  # the largest last step, as a share of the value
_ROUNDING = 1e-6
_LEAST_BEND = 1e-12  # in the logarithms; less could be rounding
_BEND_GROWTH = 1.1


def limit_of(values: Floats) -> float | None:
    """0, a positive number, infinity, or None if these non-negative values do not show it."""
    if (values == math.inf).all():
        return math.inf
    if values[-1] == 0 and (values[1:] <= values[:-1]).all():
        return 0.0
    if not (np.isfinite(values) & (values > 0)).all():
        return None
    powers = np.diff(np.log10(values))
    if _is_steady(powers):
        # Until the values are small, a large limit could still hide beneath them.
        falling = powers[-1] < 0
        if values[-1] <= _SMALL if falling else values[-1] >= 1 / _SMALL:
            return 0.0 if falling else math.inf
    return _settled_value(values)


def _is_steady(powers: Floats) -> bool:
    """A constant that hides under a falling term shows as a power that changes ever faster."""
    before, last = np.abs(np.diff(powers))
    return bool(
        np.abs(powers).min() >= _LEAST_POWER
        and np.ptp(powers) <= _POWER_SPREAD * np.abs(powers).max()
        and last <= max(_POWER_DRIFT, _POWER_SETTLING * before)
    )


def is_levelling_off(values: Floats) -> bool:
    """Whether a fall, at evenly log-spaced sizes, flattens more at every step, however slightly."""
    if not (values > 0).all():
        return False
    bends = np.diff(np.log(values), 2)
    return bool(bends[0] > _LEAST_BEND and (bends[1:] > _BEND_GROWTH * bends[:-1]).all())


def _settled_value(values: Floats) -> float | None:
    """Steps must at least halve each decade, which those of a logarithm do not."""
    first, second, last = np.diff(values)
    if max(abs(second), abs(last)) <= _ROUNDING * values[-1]:
        return float(values[-1])
    # The second step is nearly zero where the values turn, so the first may stand in for it.
    shrinking = abs(last) <= max(abs(second) / 2, abs(first) / 20)
    if not (shrinking and abs(last) <= _SETTLED * values[-1]):
        return None
    # Aitken's extrapolation adds the steps still to come.
    ratio = last / second if abs(last) <= abs(second) / 2 and last * second > 0 else 0
    return float(values[-1] + last * ratio / (1 - ratio))
