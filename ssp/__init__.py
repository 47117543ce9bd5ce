"""Species sampling priors: consistency, exact urns, forecasts and normal mixtures."""

from importlib import import_module

__version__ = "0.1.0"

# Each name loads on first use, so that importing ssp costs next to nothing.
_MODULES = {
    "Tally": "data.tally",
    "Truth": "data.truth",
    "Conditions": "diagnostics.conditions",
    "conditions": "diagnostics.conditions",
    "consistency": "diagnostics.consistency",
    "diagnose": "diagnostics.diagnose",
    "Diagnosis": "diagnostics.diagnosis",
    "LimitMeasure": "diagnostics.limit_measure",
    "simulate": "diagnostics.simulate",
    "study": "diagnostics.simulate",
    "Run": "diagnostics.simulation.run",
    "Study": "diagnostics.simulation.run",
    "TypicalPath": "diagnostics.typical",
    "Verdict": "diagnostics.verdict",
    "Comparison": "inference.compare",
    "compare": "inference.compare",
    "Extrapolation": "inference.extrapolate",
    "extrapolate": "inference.extrapolate",
    "Fit": "inference.fit",
    "fit": "inference.fit",
    "Check": "inference.forecaster",
    "read": "io.counts",
    "read_measurements": "io.measurements",
    "fit_mixture": "mixtures.fit",
    "CommonVariance": "mixtures.kernels",
    "NormalInverseGamma": "mixtures.kernels",
    "NormalInverseWishart": "mixtures.kernels",
    "MixtureFit": "mixtures.result",
    "SpeciesSampling": "priors.base",
    "DirichletProcess": "priors.dirichlet",
    "MixtureOfDirichletProcesses": "priors.dirichlet_mixture",
    "MixtureOfFiniteMixtures": "priors.finite_mixture",
    "NormalizedGeneralizedGamma": "priors.generalized_gamma",
    "Gibbs": "priors.gibbs.family",
    "Gnedin": "priors.gnedin",
    "NormalizedInverseGaussian": "priors.inverse_gaussian",
    "Law": "priors.laws",
    "RandomMeasure": "priors.measure",
    "PitmanYor": "priors.pitman_yor",
    "PoissonKingman": "priors.poisson_kingman",
    "Posterior": "priors.posterior",
    "Urn": "priors.urn",
    "InfeasibleError": "support.limits",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'ssp' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"ssp.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
