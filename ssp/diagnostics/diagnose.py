"""The paper's conditions along a real sample, whose truth is unknown."""

from numbers import Real
from typing import Any

import numpy as np

from ssp.data.coerce import as_tally
from ssp.data.subsample import subsample
from ssp.data.tally import Tally
from ssp.diagnostics.conditions import spectrum_conditions
from ssp.diagnostics.curves import log_sizes
from ssp.diagnostics.diagnosis import Diagnosis
from ssp.priors.base import SpeciesSampling, check_prior
from ssp.support.arrays import Seed
from ssp.support.checks import check_rng
from ssp.support.progress import Progress
from ssp_core.variates import Stream

_NAMES = ("k", "prob_new", "p_plus", "S_n", "C_n")


def diagnose(
    prior: SpeciesSampling, data: Any, *, rng: Seed = None, progress: bool = True
) -> Diagnosis:
    """How much of the prediction still comes from the base measure, and whether that is falling.

    The curves follow nested random subsamples, as if the data had come in a random order. Only the
    spectrum is used, so the cost follows the number of distinct counts, not n or k.

    Parameters
    ----------
    prior : SpeciesSampling
        Any prior with a prediction rule.
    data : Tally, mapping from value to count, or sequence of observations
    rng : seed or numpy.random.Generator, optional

    Examples
    --------
    >>> from ssp import PitmanYor, Tally
    >>> report = diagnose(PitmanYor(0.5, 1), Tally.from_spectrum({1: 9999}), rng=1)
    >>> report.prob_new, report.falling
    (0.50005, False)
    """
    check_prior(prior)
    tally = as_tally(data)
    spectrum = tally.to_spectrum()
    if spectrum.k == 0:
        raise ValueError("data is empty; a diagnosis needs at least one observation")
    prior._require_possible(spectrum)
    sizes = log_sizes(spectrum.n)
    stream = Stream(check_rng(rng))
    rows = []
    singletons = []
    with Progress(sizes.size, "sizes", progress) as bar:
        for size in sizes[::-1].tolist():
            spectrum = subsample(spectrum, size, stream)
            rows.append(spectrum_conditions(prior, spectrum))
            singletons.append(spectrum.singletons)
            bar.advance()
    curves = {name: np.array([getattr(row, name) for row in rows[::-1]]) for name in _NAMES}
    curves["good_turing"] = singletons[::-1] / sizes
    return Diagnosis(sizes, curves, prior, _is_numeric(tally), tally.remarks)


def _is_numeric(tally: Tally) -> bool:
    if not tally.has_values:
        return False
    values = tally.values
    return values.dtype.kind in "iuf" or all(isinstance(value, Real) for value in values)
