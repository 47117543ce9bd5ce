"""The families that commands and `fit` know by name."""

from ssp.priors.dirichlet import DirichletProcess
from ssp.priors.dirichlet_mixture import MixtureOfDirichletProcesses
from ssp.priors.finite_mixture import MixtureOfFiniteMixtures
from ssp.priors.generalized_gamma import NormalizedGeneralizedGamma
from ssp.priors.gibbs.family import Gibbs
from ssp.priors.gnedin import Gnedin
from ssp.priors.inverse_gaussian import NormalizedInverseGaussian
from ssp.priors.pitman_yor import PitmanYor

FAMILIES: dict[str, type[Gibbs]] = {
    "dirichlet": DirichletProcess,
    "gnedin": Gnedin,
    "mdp": MixtureOfDirichletProcesses,
    "mfm": MixtureOfFiniteMixtures,
    "ngg": NormalizedGeneralizedGamma,
    "nig": NormalizedInverseGaussian,
    "pitman-yor": PitmanYor,
}
