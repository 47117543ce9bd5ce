"""Fitting a normal mixture."""

import reprlib
from typing import Any

import numpy as np

from ssp.mixtures.chains import Sampler
from ssp.mixtures.kernel import Kernel
from ssp.mixtures.kernels.wishart import NormalInverseGamma, NormalInverseWishart
from ssp.mixtures.result import MixtureFit
from ssp.mixtures.sample import LARGEST, Sample
from ssp.priors.gibbs.family import Gibbs
from ssp.support.arrays import Seed
from ssp.support.checks import check_rng, check_size
from ssp.support.limits import (
    MAX_MIXTURE_POINTS,
    MAX_POINT_VISITS,
    MAX_STORED_PARAMETERS,
)
from ssp.support.parallel import count_workers

_SWEEP_OVERHEAD = 100  # a sweep costs at least as much as this many points


def fit_mixture(
    x: Any,
    prior: Gibbs,
    kernel: Kernel | None = None,
    draws: int = 2000,
    burn: int = 500,
    chains: int = 4,
    *,
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> MixtureFit:
    """Sample the posterior of a normal mixture, with no cap on the number of clusters.

    Parameters
    ----------
    x : array or data frame of shape (n,) or (n, d)
        Finite measurements.
    prior : Gibbs
        The prior of the partition: any named family, or one from `Gibbs.from_log_v`.
    kernel : CommonVariance, NormalInverseGamma or NormalInverseWishart, optional
        By default one of the last two, by the shape of x, with parameters from the data's scale.
    draws, burn : int
        The sweeps of each chain that are kept, and those that go before them.
    chains : int
    rng : seed or Generator, optional
    workers : int, optional
        Threads; by default one for each core. The result does not depend on it.
    progress : bool
        Whether a long fit, and long calls on its result, show a bar on a terminal.

    Returns
    -------
    MixtureFit

    Examples
    --------
    >>> from ssp import DirichletProcess
    >>> x = [1.0, 1.1, 0.9, 1.2, 7.0, 7.1, 6.8, 7.2]
    >>> fit_mixture(x, DirichletProcess(1), rng=0).labels.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]
    """
    _check_types(prior, kernel)
    draws = check_size("draws", draws, 1)
    burn = check_size("burn", burn)
    chains = check_size("chains", chains, 1, 10_000)
    workers = count_workers(workers)
    sample = Sample.of(x)
    MAX_MIXTURE_POINTS.check(sample.n, "fit a subsample")
    visits = chains * (draws + burn) * max(sample.n, _SWEEP_OVERHEAD)
    MAX_POINT_VISITS.check(visits, "that would take days, so use fewer draws, burn or chains")
    kernel = kernel or (NormalInverseGamma() if sample.flat else NormalInverseWishart())
    kernel = kernel.completed(sample)
    model = kernel.model(sample, prior)
    stored = chains * draws * model.compiled().component_width
    MAX_STORED_PARAMETERS.check(stored, "use fewer draws or columns, with each point in a row")
    z = model.units.standardize(sample.points)
    if not (near := np.abs(z) < LARGEST).all():
        raise ValueError(
            f"x holds {sample.points[~near][0]:g}, which is over {LARGEST:g} times the kernel's"
            " scale from its centre; remove it, or give the kernel a larger scale"
        )
    generator = check_rng(rng)
    seed, *seeds = generator.integers(2**63, size=1 + chains).tolist()
    sampler = Sampler(z, generator.permutation(sample.n), prior, model)
    kept = sampler.run(list(map(np.random.default_rng, seeds)), draws, burn, workers, progress)
    return MixtureFit(prior, kernel, chains, sample, kept, seed, workers, progress)


def _check_types(prior: object, kernel: object) -> None:
    if not isinstance(prior, Gibbs):
        raise TypeError(
            "prior must be a Gibbs prior, such as DirichletProcess(1) or PitmanYor(0.25, 1),"
            f" got {reprlib.repr(prior)}"
        )
    if not isinstance(kernel, Kernel | None):
        raise TypeError(
            "kernel must be a kernel, such as CommonVariance() or NormalInverseWishart(),"
            f" got {reprlib.repr(kernel)}"
        )
