"""Whether the findings make a prior consistent, and the one source of sentences that say why."""

import math

from ssp.data.truth import Truth
from ssp.diagnostics.findings import Findings, stated_findings
from ssp.priors.base import SpeciesSampling

_MATCHED = "the truth's diffuse part is the base measure (mu = nu)"


def decide(found: Findings, truth: Truth, matched: bool) -> tuple[bool | None, str]:
    """Whether the prior is consistent, and why; `matched` is whether μ is the base measure."""
    if found.evidence is None:
        return None, f"No limit is known for this prior, and {found.source}."
    consistent, cause = _apply_theorems(found, truth, matched)
    grounds = found.source
    if consistent and found.evidence != "theorem":
        grounds += " (Proposition 2)" if found.prob_new == 0 else " (Theorem 4)"
    elif consistent is False and found.evidence != "theorem":
        grounds += " (Theorem 4)" if found.smooth else " (Lemma 1)"
    return (
        consistent,
        f"{cause[0].upper()}{cause[1:]}; for this prior, that follows from {grounds}.",
    )


def _apply_theorems(found: Findings, truth: Truth, matched: bool) -> tuple[bool | None, str]:
    """Proposition 2 and Theorem 4. A posterior mean that stays wrong needs neither (Lemma 1)."""
    if harm := lasting_harm(found, base_is_wrong=bool(truth.diffuse_mass) and not matched):
        return False, f"{harm}, even though {_MATCHED}" if matched else harm
    if found.smooth and found.atom_condition:
        if truth.separable and truth.diffuse_mass == 0:
            return True, "the truth is discrete, and each atom comes to have its true weight"
        if truth.separable and matched:
            return True, f"whatever share new species keep does no harm, as {_MATCHED}"
        if found.prob_new == 0:
            return True, "the base measure's share vanishes, and the data's frequencies take over"
    if found.smooth is False:
        return None, "smoothness (4.2) fails, so neither Proposition 2 nor Theorem 4 applies"
    limits = {
        "the probability of a new species": found.prob_new,
        "the gap on the atoms (4.5)": found.atom_condition,
        "S_n (4.2)": found.smooth,
    }
    unknown = " or ".join(name for name, value in limits.items() if value is None)
    return None, f"no limit shows for {unknown}: the values neither settle nor fall as a power of n"


def lasting_harm(found: Findings, base_is_wrong: bool = True) -> str:
    """What stays wrong however large the sample grows, if anything is known to."""
    if found.atom_condition is False:
        if found.atom_factor is None:
            return "the atoms keep the wrong weights"
        return f"the atoms keep the wrong weights, {found.atom_factor:.4g} times their true ones"
    if found.prob_new and base_is_wrong:
        return (
            f"the probability of a new species tends to {found.prob_new:.4g}, not 0, so the base"
            f" measure keeps {percent(found.prob_new)} of the posterior for ever"
        )
    return ""


def under_unknown_truth(prior: SpeciesSampling, k: int, diffuse_mass: float) -> str:
    """What becomes of a prior that has seen k species, if this share of the truth is diffuse."""
    if prior.max_species < math.inf:
        return (
            f"This prior allows {prior.max_species:,.0f} species, and {k:,} have been seen. It is"
            " consistent only if the truth has no more than it allows, which no finite sample can"
            " show."
        )
    found = stated_findings(prior, diffuse_mass)
    if found is None:
        return (
            "No limit is known for this prior, and a sample cannot show one;"
            " consistency(prior, truth) follows it further, under a truth that you name."
        )
    harm = lasting_harm(found)
    if diffuse_mass == 0:
        outcome = "inconsistent" if harm else "consistent"
        return f"If the truth is discrete, this prior is {outcome}, by {found.source}."
    if not harm:
        return f"This prior is consistent, even if part of the truth is diffuse, by {found.source}."
    discrete = stated_findings(prior, 0.0)
    scope = "inconsistent for a truth"
    if discrete and discrete.atom_condition and discrete.smooth:
        scope = "consistent for a discrete truth, such as a list of species, but not for one"
    unlike = " unlike the base measure" if found.atom_condition else ""
    return (
        f"This prior is {scope} with a diffuse part{unlike}. If {percent(diffuse_mass)} of the"
        f" draws come from such a part, then {harm}, by {found.source}."
    )


def percent(share: float) -> str:
    return f"{100 * share:.3g}%" if share >= 1e-6 or share == 0 else f"{share:.2g}"
