"""Fits and comparisons in words."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ssp.data.spectrum import Spectrum
from ssp.inference import classical
from ssp.priors.gibbs.family import Gibbs
from ssp.support.text import paragraph, show, table

if TYPE_CHECKING:
    from ssp.inference.compare import Comparison
    from ssp.inference.fit import Fit

_DIFFUSE = 0.2  # the share of a truth that the sentence on consistency supposes


def no_maximum(spectrum: Spectrum) -> str:
    cause = "Every species was seen once" if spectrum.k == spectrum.n else "One species was seen"
    way = "no species recurs" if spectrum.k == spectrum.n else "there is no other"
    return (
        f"{cause}, so the likelihood has no maximum: it keeps rising toward the boundary where"
        f" {way}. There is no estimate; intervals and forecasts still answer, and lean on the"
        " vague prior."
    )


def on_edge(name: str, end: float, prior: Gibbs) -> str:
    return (
        f"The estimate of {name} lies on the boundary of its range, at {show(end)}; the prior"
        f" that stands for it is {short(prior)}."
    )


def short(prior: Gibbs) -> str:
    """The prior with its parameters rounded."""
    values = ", ".join(f"{getattr(prior, name):.4g}" for name in prior.ranges)
    return f"{type(prior).__name__}({values})"


def estimates_of(fit: "Fit") -> str:
    known = (f"{name}={show(value)}" for name, value in fit.estimates.items() if value is not None)
    return ", ".join(known) or "no estimate"


def consistency_of(prior: Gibbs) -> str:
    """What the fitted discount means for learning a truth that has a diffuse part."""
    opening = f"Consistency: with discount {show(prior.discount)}, this prior"
    if prior.max_species < float("inf"):
        return (
            f"{opening} allows {show(prior.max_species)} species in all. It is consistent only if"
            " the truth has no more than that."
        )
    limit = prior.limit(_DIFFUSE)
    if limit is None:
        return f"{opening} has no known limit; consistency(prior, truth) can compute one."
    if limit.prob_new == 0 and limit.atom_factor == 1:
        return f"{opening} is consistent, even if part of the truth is diffuse."
    return (
        f"{opening} is consistent for a discrete truth, such as a list of species, but not for one"
        f" with a diffuse part unlike the base measure. If {_DIFFUSE:.0%} of draws were values that"
        f" never recur, the posterior would give them {_DIFFUSE * limit.singleton_factor:.1%}, and"
        f" the base measure {limit.prob_new:.1%}, however large n grew."
    )


def fit_summary(fit: "Fit", remarks: Iterable[str]) -> str:
    rows = [[name, value, *fit.interval(name)] for name, value in fit.estimates.items()]
    return _join(
        f"{fit.family} fitted to {_sample(fit.spectrum)}",
        table([["parameter", "estimate", "95% from", "to"], *rows]) if rows else "",
        table(
            [
                ["log likelihood", f"{fit.log_likelihood:,.2f}"],
                ["AIC", f"{fit.aic:,.2f}"],
                ["P(new)", fit.prob_new()],
                *_classical_rows(fit.spectrum),
            ]
        ),
        *_closing(fit, remarks),
    )


def comparison_summary(comparison: "Comparison", remarks: Iterable[str]) -> str:
    best = comparison.best
    rows = [
        [name, f"{fit.aic - best.aic:,.1f}", fit.prob_new(), estimates_of(fit)]
        for name, fit in comparison.fits.items()
    ]
    return _join(
        f"Families fitted to {_sample(best.spectrum)}",
        table([["family", "AIC above best", "P(new)", "estimates"], *rows], "<>><"),
        table(_classical_rows(best.spectrum)),
        f"The lowest AIC is that of {best.family}." if best.has_estimate else "",
        *_closing(best, remarks),
    )


def _sample(spectrum: Spectrum) -> str:
    return f"n={spectrum.n:,} draws of k={spectrum.k:,} species, {spectrum.singletons:,} seen once"


def _classical_rows(spectrum: Spectrum) -> list[list[object]]:
    labels = "P(new) by Good-Turing", "Chao1 (at least this many species)", "Fisher's alpha"
    return [[*row] for row in zip(labels, classical.estimates(spectrum).values(), strict=True)]


def _closing(fit: "Fit", remarks: Iterable[str]) -> list[str]:
    meaning = [consistency_of(fit.prior)] if fit.has_estimate else []
    return [*map(paragraph, [*meaning, *remarks])]


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
