import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssp.numerics.quadrature import summation_nodes
from ssp_core.special import log_poch, log_poch_excess, log_poch_ratio


def magnitudes(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


def exact_log_poch(x, a):
    return mpmath.loggamma(mpmath.mpf(x) + a) - mpmath.loggamma(x)


@given(magnitudes(-8, 16), magnitudes(-3, 16))
def test_rising_factorial(x, a):
    with mpmath.workdps(80):
        exact = exact_log_poch(x, a)
        excess = exact - a * mpmath.log(x)
    assert log_poch(x, a) == pytest.approx(float(exact), rel=1e-13, abs=1e-13)
    assert log_poch_excess(x, a) == pytest.approx(float(excess), rel=1e-13, abs=1e-13 * (1 + a))


@given(magnitudes(-8, 16), magnitudes(-20, 16), magnitudes(0, 16), st.booleans())
def test_ratio_keeps_its_relative_accuracy(x, a, b, negative):
    a = -min(a, 0.99 * x) if negative else a
    with mpmath.workdps(100):
        exact = exact_log_poch(mpmath.mpf(x) + a, b) - exact_log_poch(x, b)
    assert log_poch_ratio(x, a, b) == pytest.approx(float(exact), rel=1e-12, abs=0)


def test_arrays_broadcast():
    assert np.exp(log_poch([[1], [2]], np.arange(3))) == pytest.approx(
        np.array([[1, 1, 2], [1, 2, 6]])
    )


@pytest.mark.parametrize("m", [0, 5, 192, 193, 10**4, 2**53])
@pytest.mark.parametrize("power", [-2, 1.01, 2.5])
def test_summation_rule(m, power):
    points, weights = summation_nodes(m)
    with mpmath.workdps(50):
        exact = mpmath.zeta(power, 0.25) - mpmath.zeta(power, mpmath.mpf(m) + 0.25)
    assert weights @ (points + 0.25) ** -power == pytest.approx(float(exact), rel=1e-12)
