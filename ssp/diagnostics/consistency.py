"""Posterior consistency, after Jang, Lee and Lee (2010), Statistica Sinica."""

from ssp.data.truth import Truth
from ssp.diagnostics.conditions import check_prior
from ssp.diagnostics.findings import Evidence, Findings, computed, stated
from ssp.diagnostics.limit_measure import LimitMeasure, same_law
from ssp.diagnostics.typical import follow
from ssp.diagnostics.verdict import Verdict
from ssp.priors.base import SpeciesSampling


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
    if (limit := prior.limit(truth.diffuse_mass)) is not None:
        return _judge(prior, truth, stated(limit, truth.diffuse_mass))
    path = follow(prior, truth)
    if path.impossible:
        cause = "The prior gives a typical sample from this truth probability zero"
        verdict = _no_posterior(prior, truth, cause, "numerical")
    else:
        verdict = _judge(prior, truth, computed(prior, truth, path))
    vars(verdict)["path"] = path  # fills the cached property
    return verdict


def check_truth(truth: object) -> None:
    if not isinstance(truth, Truth):
        raise TypeError(
            "truth must be a Truth, such as Truth(atoms={0: 0.4}, diffuse=norm(2, 1)),"
            f" got {type(truth).__name__}"
        )


def _outnumbered(prior: SpeciesSampling, truth: Truth) -> Verdict:
    has = "a diffuse part" if truth.diffuse_mass else f"{truth.num_atoms:,} atoms"
    cause = (
        f"The prior allows at most {prior.max_species:,.0f} species, and the truth has"
        f" {has.replace('inf ', 'infinitely many ')}"
    )
    limit = prior.limit(0.0)
    if limit is not None and limit.evidence == "theorem":
        cause = f"The condition of {limit.source} fails. {cause}"
    return _no_posterior(prior, truth, cause, "numerical" if limit is None else limit.evidence)


def _no_posterior(prior: SpeciesSampling, truth: Truth, cause: str, evidence: Evidence) -> Verdict:
    reason = f"{cause}, so sooner or later the posterior ceases to exist."
    return Verdict(prior, truth, False, evidence, reason, None, truth.separable, *[None] * 4)


def _judge(prior: SpeciesSampling, truth: Truth, found: Findings) -> Verdict:
    matched = bool(
        truth.diffuse_mass and prior.base is not None and same_law(truth.diffuse, prior.base)
    )
    consistent, because = _decide(found, truth, matched)
    reason = f"{because}; for this prior, that follows from {_grounds(found, consistent)}."
    if found.evidence is None:
        reason = f"No limit is known for this prior, and {found.source}."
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


def _decide(found: Findings, truth: Truth, matched: bool) -> tuple[bool | None, str]:
    """Proposition 2 and Theorem 4. A posterior mean that stays wrong needs neither (Lemma 1)."""
    p, same = found.prob_new, "the truth's diffuse part is the base measure (μ = ν)"
    if found.atom_condition is False:
        factor = (
            "" if found.atom_factor is None else f" ({found.atom_factor:.4g} times the truth's)"
        )
        even = f", even though {same}" if matched else ""
        return False, f"The atoms keep the wrong weights{factor}{even}"
    if p and truth.diffuse_mass and not matched:
        return False, (
            f"The probability of a new species tends to {p:.4g}, not 0, so the base measure keeps"
            " that share of the posterior for ever"
        )
    if found.smooth and found.atom_condition:
        if truth.separable and truth.diffuse_mass == 0:
            return True, "The truth is discrete, and each atom comes to have its true weight"
        if truth.separable and matched:
            return True, f"Whatever share new species keep does no harm, as {same}"
        if p == 0:
            return True, "The base measure's share vanishes, and the data's frequencies take over"
    return None, _doubt(found)


def _doubt(found: Findings) -> str:
    if found.smooth is False:
        return "Smoothness (4.2) fails, so neither Proposition 2 nor Theorem 4 applies"
    parts = {
        "the probability of a new species": found.prob_new,
        "the gap on the atoms (4.5)": found.atom_condition,
        "S_n (4.2)": found.smooth,
    }
    unknown = " or ".join(name for name, value in parts.items() if value is None)
    return f"No limit shows for {unknown}: the values neither settle nor fall as a power of n"


def _grounds(found: Findings, consistent: bool | None) -> str:
    if consistent is None or found.evidence == "theorem":
        return found.source
    if consistent:
        result = "Proposition 2" if found.prob_new == 0 else "Theorem 4"
    else:
        result = "Theorem 4" if found.smooth else "Lemma 1"
    return f"{found.source} ({result})"


def _limit_measure(prior: SpeciesSampling, truth: Truth, found: Findings) -> LimitMeasure | None:
    """Remark 5, in general: the diffuse part gets what the atoms and the base measure leave."""
    p, factor = found.prob_new, found.atom_factor
    if prior.base is None or not found.smooth or p is None or factor is None:
        return None
    atoms = factor * (1 - truth.diffuse_mass)
    diffuse = max((1 - factor) + factor * truth.diffuse_mass - p, 0) if truth.diffuse_mass else 0.0
    return LimitMeasure(atoms, diffuse, p, truth, prior.base)
