"""A file for each kernel. ssp_core/mixture/kernels holds their compiled halves."""

from ssp.mixtures.kernels.common_variance import CommonVariance
from ssp.mixtures.kernels.wishart import NormalInverseGamma, NormalInverseWishart

__all__ = ["CommonVariance", "NormalInverseGamma", "NormalInverseWishart"]
