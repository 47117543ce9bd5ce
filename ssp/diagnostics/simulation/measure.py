"""What is measured on each simulated sample."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ssp.data.spectrum import SampleBatch
from ssp.diagnostics.conditions import QUANTITIES, rule_quantities
from ssp.diagnostics.simulation.outcomes import Outcomes
from ssp.priors.base import SpeciesSampling
from ssp.support.arrays import Floats, Ints
from ssp.support.parallel import checkpoint
from ssp_core.simulation.grouping import Groups

NAMES = tuple(QUANTITIES)
# Samples are measured together until they hold this many numbers, which stay in the cache.
_BATCH = 2**16


class PriorOnGrid(NamedTuple):
    """A prior, and the cdf of its base on the grid."""

    prior: SpeciesSampling
    base_cdf: Floats | None


class Measurements(NamedTuple):
    """Curves by (prior, name, replicate, size), and last cdfs by (prior, replicate, point)."""

    curves: Floats
    cdfs: Floats

    @classmethod
    def blank(cls, priors: int, replicates: int, sizes: int, points: int) -> "Measurements":
        curves = np.full((priors, len(NAMES), replicates, sizes), np.nan)
        return cls(curves, np.full((priors, replicates, points), np.nan))


def measure(
    models: Sequence[PriorOnGrid], outcomes: Outcomes, groups: Groups, sizes: int
) -> Measurements:
    """Every curve of every prior. What cannot be measured stays NaN."""
    lengths = groups.lengths()
    points = outcomes.grid.size
    results = Measurements.blank(len(models), lengths.size // sizes, sizes, points)
    curves = results.curves.reshape(len(models), len(NAMES), -1)
    for first, stop in _batches(lengths + points):
        checkpoint()
        counts, species, sources = groups.take(first, stop)
        cells = outcomes.cells[sources]
        in_atoms = sources >= outcomes.first_run
        samples = SampleBatch(counts, species, cells, lengths[first:stop], points)
        of_data = _data_curves(samples, in_atoms, outcomes)
        last = np.arange((-first - 1) % sizes, stop - first, sizes)
        for index, model in enumerate(models):
            of_prior, cdfs = _prior_curves(model, samples, in_atoms, outcomes)
            for name, values in (of_data | of_prior).items():
                curves[index, NAMES.index(name), first:stop] = values
            if model.base_cdf is not None:
                results.cdfs[index, (first + last) // sizes] = cdfs[last]
    return results


def _batches(costs: Ints) -> Iterator[tuple[int, int]]:
    """Last first, so that a prior which cannot reach the largest size says so at once."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // _BATCH)) + 1
    return reversed(list(pairwise([0, *cuts.tolist(), costs.size])))


def _data_curves(
    samples: SampleBatch, in_atoms: np.ndarray, outcomes: Outcomes
) -> dict[str, Floats]:
    curves = {"k": samples.k, "k_star": samples.sums(~in_atoms)}
    if outcomes.diffuse_cdf is not None:
        shares = np.cumsum(samples.cell_sums(1.0), axis=1)[:, :-1] / samples.k[:, None]
        curves["species_distance"] = np.abs(shares - outcomes.diffuse_cdf).max(axis=1)
    return curves


def _prior_curves(
    model: PriorOnGrid, samples: SampleBatch, in_atoms: np.ndarray, outcomes: Outcomes
) -> tuple[dict[str, Floats], Floats]:
    """The curves of `conditions` and of the posterior, and the posterior mean's cdf."""
    assessment = model.prior._assess(samples, model.base_cdf)
    groups = samples.counts, samples.species, samples.species * in_atoms, samples.starts
    curves = rule_quantities(assessment.prediction, *groups) | {"S_n": assessment.smoothness}
    if model.base_cdf is not None:
        curves["distance"] = np.abs(assessment.mean - outcomes.cdf).max(axis=1)
        curves["posterior_sd"] = np.sqrt(assessment.variance.max(axis=1, initial=0))
    for values in (*curves.values(), assessment.mean):
        values[~assessment.possible] = np.nan
    return curves, assessment.mean
