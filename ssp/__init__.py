"""Species sampling priors: consistency, exact urns, forecasts and normal mixtures."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name loads on first use, so that importing ssp costs next to nothing.
_MODULES = {
    "read_measurements": "data.measurements",
    "read": "data.reader",
    "Tally": "data.tally",
    "Truth": "data.truth",
    "conditions": "diagnostics.conditions",
    "consistency": "diagnostics.consistency",
    "diagnose": "diagnostics.diagnose",
    "simulate": "diagnostics.simulate",
    "study": "diagnostics.simulate",
    "compare": "inference.compare",
    "extrapolate": "inference.extrapolate",
    "fit": "inference.fit",
    "fit_mixture": "mixtures.fit",
    "CommonVariance": "mixtures.kernels",
    "NormalInverseGamma": "mixtures.kernels",
    "NormalInverseWishart": "mixtures.kernels",
    "SpeciesSampling": "priors.base",
    "DirichletProcess": "priors.dirichlet",
    "MixtureOfDirichletProcesses": "priors.dirichlet_mixture",
    "MixtureOfFiniteMixtures": "priors.finite_mixture",
    "NormalizedGeneralizedGamma": "priors.generalized_gamma",
    "Gibbs": "priors.gibbs.family",
    "Gnedin": "priors.gnedin",
    "NormalizedInverseGaussian": "priors.inverse_gaussian",
    "PitmanYor": "priors.pitman_yor",
    "PoissonKingman": "priors.poisson_kingman",
    "Posterior": "priors.posterior",
    "Urn": "priors.urn",
    "InfeasibleError": "support.errors",
}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from ssp.data.measurements import read_measurements as read_measurements
    from ssp.data.reader import read as read
    from ssp.data.tally import Tally as Tally
    from ssp.data.truth import Truth as Truth
    from ssp.diagnostics.conditions import conditions as conditions
    from ssp.diagnostics.consistency import consistency as consistency
    from ssp.diagnostics.diagnose import diagnose as diagnose
    from ssp.diagnostics.simulate import simulate as simulate
    from ssp.diagnostics.simulate import study as study
    from ssp.inference.compare import compare as compare
    from ssp.inference.extrapolate import extrapolate as extrapolate
    from ssp.inference.fit import fit as fit
    from ssp.mixtures.fit import fit_mixture as fit_mixture
    from ssp.mixtures.kernels import CommonVariance as CommonVariance
    from ssp.mixtures.kernels import NormalInverseGamma as NormalInverseGamma
    from ssp.mixtures.kernels import NormalInverseWishart as NormalInverseWishart
    from ssp.priors.base import SpeciesSampling as SpeciesSampling
    from ssp.priors.dirichlet import DirichletProcess as DirichletProcess
    from ssp.priors.dirichlet_mixture import (
        MixtureOfDirichletProcesses as MixtureOfDirichletProcesses,
    )
    from ssp.priors.finite_mixture import MixtureOfFiniteMixtures as MixtureOfFiniteMixtures
    from ssp.priors.generalized_gamma import (
        NormalizedGeneralizedGamma as NormalizedGeneralizedGamma,
    )
    from ssp.priors.gibbs.family import Gibbs as Gibbs
    from ssp.priors.gnedin import Gnedin as Gnedin
    from ssp.priors.inverse_gaussian import NormalizedInverseGaussian as NormalizedInverseGaussian
    from ssp.priors.pitman_yor import PitmanYor as PitmanYor
    from ssp.priors.poisson_kingman import PoissonKingman as PoissonKingman
    from ssp.priors.posterior import Posterior as Posterior
    from ssp.priors.urn import Urn as Urn
    from ssp.support.errors import InfeasibleError as InfeasibleError
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'ssp' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"ssp.{_MODULES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
