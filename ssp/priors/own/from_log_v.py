"""A Gibbs prior from a user's V(n, k)."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.priors.callbacks import ACCURACY, call_for_log, call_on_arrays, check_callable
from ssp.priors.gibbs.family import Gibbs, Sizes
from ssp.priors.laws import Law
from ssp.support.arrays import Floats, Ints
from ssp.support.checks import check_number
from ssp.support.errors import ImpossibleDataError, InfeasibleError
from ssp.support.threads import stop_if_cancelled
from ssp_core.special import log_poch, log_poch_excess

CHECKED = 32  # the recursion is checked at every (n, k) up to this n on entry
MAX_DRAWS = 5 * 10**6  # log V is then near 1e8, and its last digit near 1e-8
_ROUNDING = 6e-16  # of a difference of logs, relative to their size
_LARGEST_CAP = 2**16  # on the number of species that is looked for; log_v may be slow at large k


@dataclass(frozen=True, repr=False)
class GibbsFromLogV(Gibbs):
    """Made by `Gibbs.from_log_v`. The recursion is checked again wherever V is used."""

    discount: float
    log_v: Callable[[Any, Any], Any]
    scale: float = 1.0
    _takes_arrays: bool = field(default=False, init=False, repr=False, compare=False)

    constructor = "Gibbs.from_log_v"
    max_size = MAX_DRAWS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_callable("log_v", self.log_v)
        object.__setattr__(self, "discount", check_number("discount", self.discount, high=1))
        object.__setattr__(self, "scale", check_number("scale", self.scale, 0))
        n, k = np.add(np.tril_indices(CHECKED), 1)
        object.__setattr__(self, "_takes_arrays", self._agrees_on_arrays(n[:10], k[:10]))
        first = self._logs(n[:1], k[:1]).item()
        if abs(first) > ACCURACY:
            raise ValueError(f"V(1, 1) must be 1, but log_v(1, 1) is {first:.9g} and not 0")
        possible = k <= self.max_species
        self.next_weights(n[possible], k[possible])

    def _agrees_on_arrays(self, n: Ints, k: Ints) -> bool:
        whole = call_on_arrays(self.log_v, n, k)
        if whole is None:
            return False
        try:
            return np.allclose(whole, self._one_by_one(n, k), 1e-12, 1e-12)
        except ValueError:
            return True

    def _one_by_one(self, n: Ints, k: Ints) -> Floats:
        sizes = n.tolist(), k.tolist()
        with suppress(Exception), np.errstate(all="ignore"):
            logs = np.fromiter(map(self.log_v, *sizes), np.float64, n.size)
            if (logs < np.inf).all():
                return logs
        # The slower way names the call that fails.
        pairs = zip(*sizes, strict=True)
        return np.array([call_for_log("log_v", self.log_v, *pair) for pair in pairs])

    def _logs(self, n: Ints, k: Ints) -> Floats:
        """log V at scale one, for flat arrays."""
        stop_if_cancelled()
        logs = call_on_arrays(self.log_v, n, k) if self._takes_arrays else None
        if logs is None or not (logs < np.inf).all():
            # Neighbouring states share most of their values.
            _, first, which = np.unique(n + 1j * k, return_index=True, return_inverse=True)
            logs = self._one_by_one(n[first], k[first])[which]
        return logs + (n - k) * math.log(self.scale)

    def _log(self, n: int, k: int) -> float:
        return float(self._logs(np.array([n]), np.array([k]))[0])

    @cached_property
    def max_species(self) -> float:
        low, high = 1, 2
        # A function that fails at large sizes may still serve at small ones.
        with suppress(ValueError):
            while self._log(high, high) > -math.inf:
                if high > _LARGEST_CAP:
                    return math.inf
                low, high = high, 2 * high
            while high - low > 1:
                middle = (low + high) // 2
                possible = self._log(middle, middle) > -math.inf
                low, high = (middle, high) if possible else (low, middle)
            self.next_weights(low, low)  # an underflow, unlike a true zero, breaks the recursion
            return low
        return math.inf

    def _check_size(self, n: int) -> None:
        if n > MAX_DRAWS + 2:  # a variance looks two draws ahead
            raise InfeasibleError(
                f"rounding in log_v would cost more than {ACCURACY:g} at n={n:,}: the limit is"
                f" {MAX_DRAWS:,} draws. The named families have none, nor has a subclass of Gibbs"
                " that states next_weights"
            )

    def next_weights(self, n: Sizes, k: Sizes) -> tuple[Any, Any]:
        shape = np.broadcast(n, k).shape
        n, k = (np.broadcast_to(sizes, shape).ravel() for sizes in (n, k))
        self._check_size(int(n.max(initial=0)))
        logs = self._logs(np.concatenate([n, n + 1, n + 1]), np.concatenate([k, k, k + 1]))
        here, joined, born = logs.reshape(3, -1)
        with np.errstate(invalid="ignore", over="ignore"):
            old, new = np.exp(joined - here), np.exp(born - here)
        totals = self.seen_weight(n, k) * old + new
        sound = (np.abs(totals - 1) <= ACCURACY) & (old > 0)
        sound &= np.abs(here) * _ROUNDING <= ACCURACY
        if not sound.all():
            i = np.flatnonzero(~sound)[np.argmin(n[~sound])]
            raise self._fault(int(n[i]), int(k[i]), here[i], joined[i], totals[i])
        return (old / totals).reshape(shape), (new / totals).reshape(shape)

    def _fault(self, n: int, k: int, here: float, joined: float, total: float) -> ValueError:
        if here == -math.inf:
            return ImpossibleDataError(
                f"log_v({n}, {k}) is -inf: {k} species have probability zero"
            )
        if joined == -math.inf:
            return ValueError(
                f"log_v({n + 1}, {k}) is -inf although log_v({n}, {k}) is not; V may be zero only"
                " above some number of species, so form it in logs if it underflows"
            )
        if abs(total - 1) <= max(100 * _ROUNDING * max(abs(here), n * math.log(n)), ACCURACY):
            return InfeasibleError(
                f"rounding in log_v({n}, {k}) = {here:.6g} would cost more than {ACCURACY:g}"
            )
        return ValueError(
            f"log_v breaks the recursion V(n, k) = scale (n - discount k) V(n+1, k) + V(n+1, k+1)"
            f" at n={n}, k={k}: the right side is {total:.9g} times the left"
        )

    def log_scaled_v(self, n: int, k: int) -> float:
        return self._log(n, k) + float(log_poch(1 - self.discount, n - k))

    def spectrum_log_eppf(self, spectrum: Spectrum) -> float:
        n, value = spectrum.n, super().spectrum_log_eppf(spectrum)
        if n <= MAX_DRAWS and value > -math.inf:
            self.next_weights(n, spectrum.k)
        elif _ROUNDING * n * math.log(n) > ACCURACY * abs(value):
            self._check_size(n)
        return value

    def unseen_variance(self, n: Sizes, k: Sizes) -> Any:
        """Neighbouring values of V hold too few digits for this, so a wider stretch is used.

        With Q the unseen mass, log E(1 - Q)^m is the log chance of m draws without a new species,
        and is smooth in m. A polynomial through distant m gives its second difference at zero.
        """
        n, k = np.broadcast_arrays(n, k)
        variance, new = np.array(super().unseen_variance(n, k)), self.next_weights(n, k)[1]
        seen = self.seen_weight(n, k)
        wide = (new * seen > 100) & (seen > 1000)
        if wide.any():
            n, k, new, seen = (np.asarray(values)[wide] for values in (n, k, new, seen))
            stride = (seen / 40).astype(np.int64)
            m = np.arange(8)[:, None] * stride
            logs = self._logs((n + m).ravel(), np.tile(k, 8)).reshape(m.shape)
            logs = (logs - logs[0]) + (log_poch_excess(seen, m) + m * np.log(seen))
            rough, fine = (
                (1 - new) ** 2 * np.expm1(_second_difference(logs[:i], stride)) for i in (7, 8)
            )
            better = np.abs(rough - fine) < new**2 * _ROUNDING * n * np.log(n)
            variance[wide] = np.where(better, np.maximum(fine, 0), variance[wide])
        return variance

    def check_draws(self, n: int, k: int, m: int) -> None:
        self._check_size(n + m)

    def species_law(self, spectrum: Spectrum, m: int, offset: int = 0) -> Law:
        self._check_size(spectrum.n + m)
        return super().species_law(spectrum, m, offset)


def _second_difference(values: Floats, stride: Ints) -> Floats:
    """f(2) - 2 f(1) + f(0) for each column, where the polynomial f(i * stride) is values[i]."""
    powers = np.arange(float(len(values)))[:, None]
    coefficients = np.linalg.solve(powers**powers.T, values)
    return (coefficients * (2**powers - 2) / stride**powers)[2:].sum(axis=0)
