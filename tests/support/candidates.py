"""Known families, written as a user would type them in."""

from dataclasses import dataclass
from math import inf, lgamma, log

import numpy as np
from scipy.special import gammaln


@dataclass(frozen=True)
class PitmanYorFormulae:
    """Its bound methods can be pickled."""

    s: float
    t: float

    def log_v(self, n, k):
        """Scalars only; a negative discount gives -inf above some k."""
        factors = [self.t + i * self.s for i in range(1, k)] if self.s <= 0 else None
        if factors is None:
            top = (k - 1) * log(self.s) + lgamma(self.t / self.s + k) - lgamma(self.t / self.s + 1)
        else:
            top = sum(map(log, factors)) if min(factors, default=1) > 1e-9 else -inf
        return top - lgamma(self.t + n) + lgamma(self.t + 1)

    def log_v_of_arrays(self, n, k):
        s, t = self.s, self.t
        top = (k - 1) * log(s) + gammaln(t / s + k) - gammaln(t / s + 1)
        return top - gammaln(t + n) + gammaln(t + 1)

    def log_eppf(self, counts):
        blocks = sum(lgamma(count - self.s) - lgamma(1 - self.s) for count in counts)
        return self.log_v(int(sum(counts)), len(counts)) + blocks

    def predictive(self, counts):
        new = self.t + self.s * len(counts)
        return np.append(counts - self.s, new if new > 1e-9 else 0) / (self.t + sum(counts))


@dataclass(frozen=True)
class GeneralizedGammaSum:
    """Terms (c, a, b) of a Lévy density, each c x^(-1-a) exp(-b x)."""

    terms: tuple

    def __call__(self, x):
        return sum(c * x ** (-1 - a) * np.exp(-b * x) for c, a, b in self.terms)


@dataclass(frozen=True)
class GeneralizedDirichlet:
    """A Lévy density that cancels at small x."""

    g: float

    def __call__(self, x):
        return (1 - np.exp(-self.g * x)) * np.exp(-x) / ((1 - np.exp(-x)) * x)
