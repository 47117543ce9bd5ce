"""Subsamples without replacement, from a spectrum that is never expanded."""

import math

import numpy as np

from ssp.data.spectrum import Spectrum
from ssp.support.parallel import checkpoint
from ssp_core.data.thinning import thin
from ssp_core.variates import Stream


def subsample(spectrum: Spectrum, size: int, stream: Stream) -> Spectrum:
    """The spectrum of `size` individuals, at least one, chosen uniformly; exact in law.

    Dropping individuals independently leaves a uniform subsample, whatever its size. So this drops
    a little too few, again and again, and discards any attempt that goes too far.
    """
    while (excess := spectrum.n - size) > 0:
        margin = min(1.5 * math.sqrt(excess * size / spectrum.n), excess / 4)  # 1.5 sds
        odds = (excess - margin) / (size + margin)
        rows = np.ascontiguousarray(spectrum.counts), np.ascontiguousarray(spectrum.species)
        counts, species = thin(stream, *rows, odds, checkpoint)
        if counts @ species >= size:
            spectrum = Spectrum.tallied(counts, species)
    return spectrum
