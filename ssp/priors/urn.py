"""The sequential urn."""

from copy import deepcopy
from typing import Any, Generic, Protocol, TypeVar, overload

import numpy as np

from ssp.support.arrays import Ints, Labels
from ssp.support.checks import check_size
from ssp.support.limits import MAX_LABELS
from ssp.support.parallel import Tick
from ssp.support.progress import Progress
from ssp_core.priors.spin_lock import SpinLock

AnyPrior = TypeVar("AnyPrior")


class Engine(Protocol):
    """An urn's picklable state. `Urn` checks arguments and takes the lock."""

    @property
    def n(self) -> int: ...
    @property
    def k(self) -> int: ...
    def counts(self) -> Ints: ...
    def prob(self, j: int) -> float:
        """The chance that the next draw is species j, or new if j is k; n is at least 1."""

    def step(self) -> int: ...
    def check_draws(self, m: int) -> None:
        """Raise InfeasibleError if m more draws are too many."""

    def fill(self, labels: Labels, tick: Tick) -> None: ...
    def advance(self, m: int, tick: Tick) -> None: ...


class Urn(Generic[AnyPrior]):
    """Draws from a prior, one at a time or many; made by `prior.urn(data, rng=)`.

    Species are labelled 0, 1, ... in order of first appearance, those of the data first. An urn
    can be shared between threads, and a pickled copy goes on with the same draws.

    Examples
    --------
    >>> from ssp import DirichletProcess
    >>> urn = DirichletProcess(2).urn({"oak": 5, "ash": 3}, rng=1)
    >>> urn.prob_new, urn.prob(0)
    (0.2, 0.5)
    >>> urn.advance(1e12)
    >>> urn.n
    1000000000008
    """

    __slots__ = ("_engine", "_lock", "_prior", "_step")

    def __init__(self, prior: AnyPrior, engine: Engine) -> None:
        self._prior = prior
        self._engine = engine
        self._lock = SpinLock()
        self._step = engine.step

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return Urn, (self._prior, deepcopy(self._engine, {id(self._prior): self._prior}))

    def __repr__(self) -> str:
        return f"Urn({self._prior!r}, n={self.n:,}, k={self.k:,})"

    @property
    def prior(self) -> AnyPrior:
        return self._prior

    @property
    def n(self) -> int:
        """The number of draws so far, the data included."""
        return self._engine.n

    @property
    def k(self) -> int:
        """The number of species so far."""
        return self._engine.k

    @property
    def counts(self) -> Ints:
        """A copy of the count of each species."""
        with self._lock:
            return self._engine.counts()

    @property
    def prob_new(self) -> float:
        """The chance that the next draw is a new species."""
        with self._lock:
            engine = self._engine
            return engine.prob(engine.k) if engine.n else 1.0

    def prob(self, j: int) -> float:
        """The chance that the next draw has label j; label k is a new species."""
        with self._lock:
            engine = self._engine
            j = check_size("j", j, 0, engine.k)
            return engine.prob(j) if engine.n else 1.0

    @overload
    def draw(self) -> int: ...
    @overload
    def draw(self, m: float, progress: bool = True) -> Labels: ...
    def draw(self, m: float | None = None, progress: bool = True) -> int | Labels:
        """The label of one more draw, or an array of m."""
        if m is None:
            return self._lock.call(self._step)
        with self._lock:
            m = check_size("m", m, after=self.n)
            MAX_LABELS.check(m, "use advance(m)")
            self._engine.check_draws(m)
            labels = np.empty(m, np.int32)
            with Progress(m, "draws", progress) as bar:
                self._engine.fill(labels, bar.advance)
            return labels

    def advance(self, m: float, progress: bool = True) -> None:
        """Make m draws without keeping their labels, in memory that follows k."""
        with self._lock:
            m = check_size("m", m, after=self.n)
            self._engine.check_draws(m)
            with Progress(m, "draws", progress) as bar:
                self._engine.advance(m, bar.advance)
