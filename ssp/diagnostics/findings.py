"""What is known of the prediction rule at large n."""

from dataclasses import dataclass

from ssp.priors.base import SpeciesSampling
from ssp.priors.records import Evidence


@dataclass(frozen=True)
class Findings:
    """None stands for not known. `source` completes "by ...", or says what is missing."""

    source: str
    evidence: Evidence | None = None
    smooth: bool | None = None
    atom_condition: bool | None = None
    prob_new: float | None = None
    atom_factor: float | None = None


def stated_findings(prior: SpeciesSampling, diffuse_mass: float) -> Findings | None:
    """From the family's own limit, if it has one. Without atoms, condition (4.5) is vacuous."""
    limit = prior.limit(diffuse_mass)
    if limit is None:
        return None
    return Findings(
        limit.source,
        limit.evidence,
        limit.smooth,
        atom_condition=diffuse_mass == 1 or limit.atom_factor == 1,
        prob_new=float(limit.prob_new),
        atom_factor=float(limit.atom_factor),
    )
