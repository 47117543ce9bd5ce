"""What `simulate` and `study` return."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp.data.truth import Truth
from ssp.diagnostics.consistency import consistency
from ssp.diagnostics.curves import Curves
from ssp.diagnostics.simulation import report
from ssp.diagnostics.verdict import Verdict
from ssp.priors.base import SpeciesSampling
from ssp.support.arrays import Floats, Ints, read_only

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Run(Curves):
    """One prior along samples from a truth; ``run[name]`` has shape (replicates, sizes).

    The curves are ``k``, ``k_star`` and those of `conditions`; ``species_distance`` if the truth
    has a diffuse part; and ``distance`` and ``posterior_sd`` if the prior has a base.

    Attributes
    ----------
    n : array of int
        The sizes reported on.
    method : {"stream", "jump"}
    grid : array of float
        The points at which cdfs are compared.
    posterior_cdf : array of shape (replicates, grid), or None without a base
        The cdf of the posterior mean at the last size.
    """

    prior: SpeciesSampling
    truth: Truth
    method: str
    grid: Floats
    posterior_cdf: Floats | None

    def __repr__(self) -> str:
        return self.summary()

    @property
    def replicates(self) -> int:
        return len(self["k"])

    @cached_property
    def verdict(self) -> Verdict:
        """What `consistency` predicts for this prior and truth."""
        return consistency(self.prior, self.truth)

    @property
    def exhausted_at(self) -> Ints:
        """For each replicate, the first size at which the prior had run out of species, or 0.

        Only the sizes in `n` are looked at, so it ran out after the size before this one. From
        there on the sample has probability zero, and the prior's curves are NaN.
        """
        impossible = np.isnan(self["prob_new"])
        return read_only(self.n[impossible.argmax(axis=1)] * impossible.any(axis=1))

    def summary(self) -> str:
        """A short report."""
        return report.of_run(self)

    def to_dict(self) -> dict[str, Any]:
        """The settings, the curves and the verdict, by their names."""
        settings = {"prior": repr(self.prior), "truth": str(self.truth), "method": self.method}
        ends = {"exhausted_at": self.exhausted_at, "verdict": self.verdict.to_dict()}
        return settings | {"replicates": self.replicates, "n": self.n, **self._curves} | ends

    def plot(self, names: Sequence[str] | None = None) -> "Figure":
        """The main curves, or those named, beside the limits that the verdict predicts."""
        from ssp.plots.simulation import plot_runs

        return plot_runs({"": self}, names)


@dataclass(frozen=True, eq=False, repr=False)
class Study(Mapping[Any, Run]):
    """Runs by name, all on the same draws."""

    _runs: Mapping[Any, Run]

    def __getitem__(self, name: Any) -> Run:
        return self._runs[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        return self.summary()

    def summary(self) -> str:
        """A short report, with a row for each prior."""
        return report.of_study(self)

    def columns(self) -> dict[str, np.ndarray]:
        """The columns of `to_frame`, as arrays."""
        tables = [run.columns() for run in self.values()]
        blank = np.full(tables[0]["n"].size, np.nan)
        priors = np.fromiter(self, object).repeat(blank.size)
        return {"prior": priors} | {
            name: np.concatenate([table.get(name, blank) for table in tables])
            for name in max(tables, key=len)
        }

    def to_frame(self) -> "DataFrame":
        """A tidy table, with a row for each prior, replicate and size."""
        from pandas import DataFrame

        return DataFrame(self.columns())

    def to_dict(self) -> dict[str, Any]:
        """Each run's `to_dict`, under "runs" and then its name."""
        return {"runs": {name: run.to_dict() for name, run in self.items()}}

    def plot(self, names: Sequence[str] | None = None) -> "Figure":
        """The main curves, or those named, with a colour for each prior."""
        from ssp.plots.simulation import plot_runs

        return plot_runs({str(name): run for name, run in self.items()}, names)
