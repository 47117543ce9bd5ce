"""What a sample shows about a prior, in numbers and in words."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp.diagnostics.curves import Curves
from ssp.diagnostics.findings import stated
from ssp.priors.base import SpeciesSampling
from ssp.priors.records import Limit
from ssp.support.text import paragraph, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST = 50  # observations, for a trend
_FALL = 0.7  # a share is falling if a tenfold sample leaves at most this much of it
_MANY_SINGLETONS = 0.2
_MISFIT = 3  # a factor between the prior's chance of a new species and Good-Turing's


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Curves):
    """Curves along one sample, and what follows from them; made by `diagnose`.

    The curves are `k`, `prob_new`, `p_plus`, `S_n` and `C_n`, as in `conditions`, and
    `good_turing`, the share of the observations that are singletons. Each has a value for each
    size in `n`, and the last is that of the whole sample.

    Attributes
    ----------
    numeric : bool
        Whether the data's values are numbers.
    remarks : tuple of str
        Signs that the data are damaged.
    """

    prior: SpeciesSampling
    numeric: bool
    remarks: tuple[str, ...]

    def __repr__(self) -> str:
        return self.summary()

    @property
    def prob_new(self) -> float:
        """The share of the prediction that comes from the base measure."""
        return float(self["prob_new"][-1])

    @property
    def good_turing(self) -> float:
        """The share of singletons. On average it is at least the truth's diffuse mass."""
        return float(self["good_turing"][-1])

    @property
    def falling(self) -> bool | None:
        """Whether `prob_new` fell by 30% since a tenth of the sample; None below n = 50."""
        return self._fell("prob_new")

    @property
    def at_risk(self) -> bool | None:
        """Whether the prior would be inconsistent if the singletons came from a diffuse part.

        None if the prior's limit is not known.
        """
        if self.good_turing and self.prior.max_species < math.inf:
            return True
        if self._limit is None:
            return None
        found = stated(self._limit, self.good_turing)
        return bool(found.prob_new) or not found.atom_condition

    @property
    def conclusion(self) -> str:
        """What follows for this prior, and what the sample cannot show."""
        return " ".join(filter(None, [self._consequence(), self._misfit(), self._remedy()]))

    def summary(self, remarks: bool = True) -> str:
        """A short report."""
        decades = np.flatnonzero(np.isin(self.n[:-1], 10 ** np.arange(1, 16)))
        shown = [*decades[-3:], -1]
        names = ("k", "prob_new", "good_turing", "C_n", "S_n")
        rows = [[self.n[i], *(self[name][i] for name in names)] for i in shown]
        header = ["n", "species", "P(new)", "singletons / n", "C_n (4.4)", "S_n (4.2)"]
        parts = [
            paragraph(f"{self.prior!r} on {self.n[-1]:,} observations"),
            paragraph(self._trend()),
            table([header, *rows], ">"),
            paragraph(self.conclusion),
            *(paragraph(f"Warning: {remark}") for remark in self.remarks if remarks),
        ]
        return "\n\n".join(parts)

    def to_dict(self) -> dict[str, Any]:
        """The values at the whole sample, the findings, and the curves."""
        curves = {name: column.tolist() for name, column in self.columns().items()}
        findings = ("falling", "at_risk", "conclusion", "remarks")
        return (
            {name: values[-1] for name, values in curves.items()}
            | {name: getattr(self, name) for name in findings}
            | {"curves": curves}
        )

    def plot(self) -> "Figure":
        """The curves, with the share of singletons beside the probability of a new species."""
        from ssp.plots.diagnosis import plot_diagnoses

        return plot_diagnoses({"": self})

    @cached_property
    def _limit(self) -> Limit | None:
        return self.prior.limit(self.good_turing)

    def _at_a_tenth(self, name: str) -> float:
        """Interpolated on log scales, as the curves are close to powers."""
        logs = np.log(np.maximum(self[name], 1e-300))
        return math.exp(np.interp(math.log(self.n[-1] / 10), np.log(self.n), logs))

    def _fell(self, name: str) -> bool | None:
        if self.n[-1] < _FEWEST:
            return None
        return bool(self[name][-1] <= _FALL * self._at_a_tenth(name))

    def _trend(self) -> str:
        share = f"The base measure supplies {_percent(self.prob_new)} of the prediction."
        if self.falling is None:
            return f"{share} The sample is too small to show whether that share is falling."
        if self.prob_new == 0:
            return "The base measure supplies none of the prediction: no new species is expected."
        state = "falling" if self.falling else "not clearly falling"
        before = _percent(self._at_a_tenth("prob_new"))
        return f"{share} That share is {state}: it was {before} at a tenth of the sample."

    def _consequence(self) -> str:
        if (most := self.prior.max_species) < math.inf:
            return (
                f"This prior allows {most:,.0f} species, and {self['k'][-1]:,} have been seen. It"
                " is consistent only if the truth has no more than it allows, which no finite"
                " sample can show."
            )
        if self._limit is None:
            return (
                "No limit is known for this prior, and these curves cannot show one;"
                " consistency(prior, truth) follows it further, under a truth that you name."
            )
        source = self._limit.source
        if self.good_turing == 0:
            outcome = "inconsistent" if self.at_risk else "consistent"
            return (
                f"If the truth is discrete, this prior is {outcome}, by {source}. No species was"
                " seen just once, so nothing points to a diffuse part, though a small one cannot"
                " be ruled out."
            )
        singletons = f"Singletons make up {_percent(self.good_turing)} of the sample"
        if not self.at_risk:
            return (
                f"{singletons}. Even if they all come from a diffuse part of the truth, this prior"
                f" is consistent, by {source}."
            )
        trend = {
            True: ", a share that is falling, as it does when they are rare atoms",
            False: ", a share that is not clearly falling, as when the truth has a diffuse part",
            None: "",
        }[self._fell("good_turing")]
        return f"{singletons}{trend}. {self._both_cases(self._limit)}"

    def _both_cases(self, limit: Limit) -> str:
        if stated(limit, self.good_turing).atom_condition:
            harm = (
                f"the base measure keeps {_percent(limit.prob_new)} of the posterior for ever, and"
                " the prior is inconsistent unless that part is the base measure itself"
            )
        else:
            harm = (
                f"the atoms end with {limit.atom_factor:.4g} times their true weights, and the"
                " prior is inconsistent"
            )
        discrete = self.prior.limit(0.0)
        safe = discrete is not None and stated(discrete, 0).atom_condition and discrete.smooth
        return (
            f"If they come from a diffuse part, then {harm}, by {limit.source}."
            f"{' If the truth is discrete, it is consistent.' if safe else ''}"
            " No finite sample can tell a diffuse part from many rare atoms."
        )

    def _misfit(self) -> str:
        """Whether the singletons are too many or too few for the prior, well beyond chance."""
        fewer, more = sorted(self.n[-1] * share for share in (self.prob_new, self.good_turing))
        if more <= _MISFIT * fewer + 20:
            return ""
        return (
            "At this size the prior describes the data poorly: the singletons put the chance of"
            f" a new species near {self.good_turing:.2g}, not {self.prob_new:.2g}. Try fit or"
            " `ssp fit`."
        )

    def _remedy(self) -> str:
        lasting = self.good_turing >= _MANY_SINGLETONS or self._fell("good_turing") is False
        trouble = self.falling is False if self.at_risk is None else self.at_risk
        if not (self.numeric and trouble and lasting):
            return ""
        return (
            "If these values are measurements, put the prior inside a normal mixture, with"
            " fit_mixture or `ssp mixture`: the density can then be consistent (Remark 2)."
        )


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%" if share >= 1e-6 or share == 0 else f"{share:.2g}"
