"""The density of a new cluster under a base that is not normal."""

import numpy as np
import pytest
from scipy import stats

from ssp.mixtures.kernels.convolution import Convolution

VARIANCES, WEIGHTS = np.array([0.2, 0.5, 1.0]), np.array([0.2, 0.5, 0.3])


@pytest.mark.parametrize(
    ("base", "points"),
    [
        (stats.cauchy(), [0, 3, 5, 8, 30, 1e4]),
        (stats.logistic(1, 1.5), [0, 7, 12, 40]),
        (stats.uniform(-1000, 2000), [-900, 0, 17]),
        (stats.laplace(0, 0.01), [0, 1, 3]),
        (stats.expon(), [-1, 0, 2, 5, 20]),
    ],
)
def test_against_a_fine_sum(base, points):
    generator = np.random.default_rng(0)
    found = Convolution.of(lambda size: base.rvs(size, generator), base.logpdf, VARIANCES, WEIGHTS)
    shifts = np.arange(-8, 8, 5e-4) + 2.5e-4
    noise = stats.norm.pdf(shifts[:, None], scale=np.sqrt(VARIANCES)) @ WEIGHTS * 5e-4
    exact = [base.pdf(point + shifts) @ noise for point in points]
    assert np.exp(found(np.array(points, float)[:, None])) == pytest.approx(exact, rel=0.04, abs=0)
