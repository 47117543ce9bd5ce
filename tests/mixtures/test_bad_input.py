import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import ssp
from support.mixtures import Laplace

DP = ssp.DirichletProcess(1)
X = np.array([0.1, 0.5, 2.0, 2.2, 3.1])
PLANE = np.column_stack([X, X**2])


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([1, np.nan, 2], "missing value .* index 1"),
        ([1, 2, None], "missing value .* index 2"),
        (pd.DataFrame({"a": X, "b": pd.array([1, 2, None, 4, 7])}), "missing value .* index 2"),
        (np.ma.array(X, mask=X == 2), "missing value .* index 2"),
        ([[1, 2], [3, -np.inf], [0, 1]], "infinite value at index 1"),
        ([3.0], "single point"),
        ([[3.0, 4.0]], "single point"),
        ([], "no points"),
        (3.0, "shape"),
        (np.ones((3, 3, 3)), "shape"),
        ([2, 2, 2, 2], "x is constant"),
        (pd.DataFrame({"a": X, "b": 7}), "column 'b' of x is constant"),
        (np.column_stack([X, X**2, 3 * X - 1e3]), "columns 'x1', 'x3' of x are collinear"),
        (PLANE.T, "2 points in 5 columns"),
        (X * 1e-200, "change its units"),
        ([*X, 1e200], r"1e\+200, which is over"),
    ],
)
def test_bad_data(x, cause):
    with pytest.raises(ValueError, match=cause):
        ssp.fit_mixture(x, DP)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"x": ["a", "b"]}, "must hold numbers"),
        ({"prior": "dirichlet(1)"}, "must be a Gibbs prior"),
        ({"prior": ssp.DirichletProcess(1, base=stats.norm())}, "drop base="),
        ({"kernel": ssp.CommonVariance()}, "pass base="),
        ({"kernel": ssp.NormalInverseGamma}, "kernel must be"),
        ({"x": PLANE, "kernel": ssp.NormalInverseGamma()}, "use NormalInverseWishart"),
        ({"x": PLANE, "kernel": ssp.NormalInverseWishart(dof=1)}, r"dof must lie in \(1,"),
        ({"x": PLANE, "kernel": ssp.NormalInverseWishart([0, 0, 0])}, r"mean has shape \(3,\)"),
        ({"draws": 0}, "draws must be"),
        ({"burn": -1}, "burn must be"),
        ({"chains": 1.5}, "chains must be"),
        ({"workers": 0}, "workers must be"),
        ({"draws": 1e12}, "fewer draws"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ssp.fit_mixture(**{"x": X, "prior": DP} | arguments)


@pytest.mark.parametrize(
    ("kernel", "parameters", "cause"),
    [
        (ssp.CommonVariance, {"shape": 0}, "shape must lie"),
        (ssp.NormalInverseGamma, {"scale": -1}, "scale must lie"),
        (ssp.NormalInverseGamma, {"mean": np.nan}, "mean must lie"),
        (ssp.NormalInverseWishart, {"mean": [0, np.inf]}, "mean must be finite"),
        (ssp.NormalInverseWishart, {"scale": [1, 2]}, "square matrix"),
        (ssp.NormalInverseWishart, {"scale": [[1, 2], [2, 1]]}, "positive definite"),
        (ssp.NormalInverseWishart, {"scale": [[1, 0.5], [0, 1]]}, "symmetric"),
    ],
)
def test_bad_kernels(kernel, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        kernel(**parameters)


def test_bad_questions():
    mix = ssp.fit_mixture(PLANE, DP, draws=10, rng=0)
    for call, cause in [
        (lambda: mix.density(X), r"shape \(m, 2\)"),
        (lambda: mix.density([0, np.nan]), "missing"),
        (lambda: mix.band([0, 0], 1), "level must lie"),
        (lambda: mix.predict([0, np.inf]), "infinite"),
        (lambda: mix.coclustering([5]), "below n=5"),
        (lambda: mix.coclustering([0] * 30_000), "at most 20,000"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_a_base_whose_density_fails():
    base = Laplace(1)
    base.logpdf = lambda x: x * np.nan
    with pytest.raises(ValueError, match="density NaN"):
        ssp.fit_mixture(X, ssp.DirichletProcess(1, base=base), ssp.CommonVariance())


def test_the_data_are_copied():
    x = X.copy()
    mix = ssp.fit_mixture(x, DP, draws=10, rng=0)
    x[0] = 99
    assert mix.data[0, 0] == X[0]


def powers(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([0, 1, 1 + 1e-15, -3, 1e9, -1e30]), min_size=4, max_size=80),
    st.sampled_from([(0, 1e-8), (0, 1e8), (0.999, 0), (-1e4, 1e4), (-0.01, 0.03)]),
    st.sampled_from(["own", "covariance", "normal", "any"]),
    powers(-8, 8),
    powers(-8, 8),
    powers(-30, 30),
)
def test_extreme_settings_give_numbers(values, parameters, model, weight, shape, scale):
    x = np.reshape(values[: len(values) // 2 * 2], (-1, 2) if model == "covariance" else -1)
    kernel, base = {
        "own": (ssp.NormalInverseGamma(0, weight, shape, scale), None),
        "covariance": (ssp.NormalInverseWishart(0, weight, 1 + shape, scale), None),
        "normal": (ssp.CommonVariance(shape, scale), stats.norm(0, weight)),
        "any": (ssp.CommonVariance(shape, scale), Laplace(weight)),
    }[model]
    mix = ssp.fit_mixture(x, ssp.PitmanYor(*parameters, base=base), kernel, 8, 8, 2, rng=0)
    assert np.isfinite(mix.log_density(x)).all()
    assert np.isfinite(mix.band(x[:1])).all()
    assert mix.predict(x).max() <= mix.labels.max()
    assert "nan" not in mix.summary()


def test_a_column_of_text_is_named():
    frame = pd.DataFrame({"length": [1.0, 2.0, 4.0], "site": ["a", "b", "c"]})
    with pytest.raises(TypeError, match="column 'site' of x must hold numbers"):
        ssp.fit_mixture(frame, ssp.DirichletProcess(1))


def test_an_endless_burn_in_is_refused():
    with pytest.raises(ssp.InfeasibleError, match="fewer draws, burn"):
        ssp.fit_mixture([1.0, 2.0, 4.0], ssp.DirichletProcess(1), burn=1e15)
