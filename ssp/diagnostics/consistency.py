"""Posterior consistency, by the paper's theorems; see conditions.py for the reference."""

import math
from dataclasses import replace

from ssp.data.truth import Truth
from ssp.diagnostics.findings import Findings, stated_findings
from ssp.diagnostics.limit_measure import LimitMeasure, same_law
from ssp.diagnostics.numerical import computed_findings
from ssp.diagnostics.reasons import decide
from ssp.diagnostics.typical import follow
from ssp.diagnostics.verdict import Verdict
from ssp.priors.base import SpeciesSampling, check_prior
from ssp.priors.records import Evidence


def consistency(prior: SpeciesSampling, truth: Truth) -> Verdict:
    """Whether the posterior concentrates at `truth` as the sample grows. Nothing is simulated.

    A named family states its own limit. For any other prior, the prediction rule is evaluated on
    typical samples of growing size, and the verdict is None unless the values settle, or follow a
    power of n over three decades.

    Parameters
    ----------
    prior : SpeciesSampling
        Without a base, it is taken that the base is not the truth's diffuse part.
    truth : Truth

    Examples
    --------
    >>> from scipy.stats import norm
    >>> from ssp import PitmanYor, Truth
    >>> verdict = consistency(PitmanYor(0.5, 10), Truth({0: 0.4}, norm(2, 1)))
    >>> verdict.consistent, verdict.evidence, verdict.prob_new
    (False, 'theorem', 0.3)
    """
    check_prior(prior)
    check_truth(truth)
    if prior.max_species < (float("inf") if truth.diffuse_mass else truth.num_atoms):
        return _outnumbered(prior, truth)
    if found := stated_findings(prior, truth.diffuse_mass):
        return _judge(prior, truth, found)
    path = follow(prior, truth)
    if path.impossible:
        cause = "The prior gives a typical sample from this truth probability zero"
        return replace(_no_posterior(prior, truth, cause, "numerical"), _path=path)
    return replace(_judge(prior, truth, computed_findings(prior, truth, path)), _path=path)


def check_truth(truth: object) -> None:
    if not isinstance(truth, Truth):
        raise TypeError(
            "truth must be a Truth, such as Truth(atoms={0: 0.4}, diffuse=norm(2, 1)),"
            f" got {type(truth).__name__}"
        )


def _outnumbered(prior: SpeciesSampling, truth: Truth) -> Verdict:
    atoms = "infinitely many" if truth.num_atoms == math.inf else f"{truth.num_atoms:,}"
    has = "a diffuse part" if truth.diffuse_mass else f"{atoms} atoms"
    cause = f"The prior allows at most {prior.max_species:,.0f} species, and the truth has {has}"
    limit = prior.limit(0.0)
    if limit is not None and limit.evidence == "theorem":
        cause = f"The condition of {limit.source} fails. {cause}"
    return _no_posterior(prior, truth, cause, "numerical" if limit is None else limit.evidence)


def _no_posterior(prior: SpeciesSampling, truth: Truth, cause: str, evidence: Evidence) -> Verdict:
    reason = f"{cause}, so sooner or later the posterior ceases to exist."
    return Verdict(prior, truth, False, evidence, reason, separable=truth.separable)


def _judge(prior: SpeciesSampling, truth: Truth, found: Findings) -> Verdict:
    matched = bool(
        truth.diffuse_mass and prior.base is not None and same_law(truth.diffuse, prior.base)
    )
    consistent, reason = decide(found, truth, matched)
    limit = _limit_measure(prior, truth, found)
    return Verdict(
        prior,
        truth,
        consistent,
        None if consistent is None else found.evidence,
        reason,
        found.smooth,
        truth.separable,
        found.atom_condition,
        found.prob_new,
        limit,
        distance=None if limit is None else 0.0 if consistent else limit.distance(),
    )


def _limit_measure(prior: SpeciesSampling, truth: Truth, found: Findings) -> LimitMeasure | None:
    """Remark 5, in general: the diffuse part gets what the atoms and the base measure leave."""
    p = found.prob_new
    factor = found.atom_factor
    if prior.base is None or not found.smooth or p is None or factor is None:
        return None
    atoms = factor * (1 - truth.diffuse_mass)
    diffuse = max((1 - factor) + factor * truth.diffuse_mass - p, 0) if truth.diffuse_mass else 0.0
    return LimitMeasure(atoms, diffuse, p, truth, prior.base)
