"""The manual's new kernel needs its two files and nothing else."""

import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, special, stats

import ssp
from ssp_core.mixture import kernels
from support.mixtures import canonical, start_chain
from support.partitions import set_partitions
from support.statistics import ALARM, fit_p_value

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not (ROOT / "ssp_core").is_dir(), reason="needs the source")
X = np.array([0.05, 0.2, 1.5, 4.0, 9.0])
PRIOR = ssp.PitmanYor(0.4, 0.5)
BUILD = """
from Cython.Build import cythonize
from setuptools import Extension, setup
# As in setup.py: a subclass must use the same ABI as its base.
abi = [("Py_LIMITED_API", "0x030B0000")]
extension = Extension("exponential", ["exponential.pyx"], define_macros=abi, py_limited_api=True)
setup(ext_modules=cythonize(extension, include_path=[{root!r}], language_level=3))
"""


@pytest.fixture(scope="module")
def exponential(tmp_path_factory):
    pytest.importorskip("Cython")
    manual = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(cython|py)\n(.*?)^```", manual, re.MULTILINE | re.DOTALL))
    folder = tmp_path_factory.mktemp("kernel")
    (folder / "exponential.pyx").write_text(blocks["cython"])
    (folder / "setup.py").write_text(BUILD.format(root=str(ROOT)))
    subprocess.run([sys.executable, "setup.py", "-q", "build_ext", "-i"], cwd=folder, check=True)
    (folder / "python_half.py").write_text(blocks["py"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "__path__", [*kernels.__path__, str(folder)])
        yield runpy.run_path(str(folder / "python_half.py"))["Exponential"]


def log_joints(x, shape, rate):
    def evidence(points):
        def integrand(r):
            return stats.gamma.pdf(r, shape, scale=1 / rate) * np.prod(r * np.exp(-r * points))

        nodes, weights = special.roots_legendre(200)
        rates = np.exp(9 * nodes - 4)
        return np.log(9 * weights * rates @ [*map(integrand, rates)])

    known = {}
    logs = {}
    for labels in set_partitions(len(x)):
        blocks = [tuple(x[np.equal(labels, j)]) for j in set(labels)]
        known |= {block: evidence(np.array(block)) for block in blocks if block not in known}
        logs[labels] = PRIOR.log_eppf(np.bincount(labels)) + sum(map(known.get, blocks))
    return logs


def posterior(x, shape, rate):
    logs = log_joints(x, shape, rate)
    return dict(zip(logs, special.softmax(list(logs.values())), strict=True))


def test_each_move_agrees_with_enumeration(exponential):
    right, wrong = posterior(X, 2, 1), posterior(X, 2, 1.6)
    for move in [(True, 0), (False, 2)]:
        chain = start_chain(X, PRIOR, exponential(2, 1), [0] * 5, np.random.default_rng(1))
        chain.sweeping, chain.attempts = move
        keep = np.arange(80_000) % 8 == 7
        draws = list(map(canonical, chain.record(keep.view(np.uint8))[-1].tolist()))
        assert fit_p_value(draws, right) > ALARM
        assert fit_p_value(draws, wrong) < ALARM


def test_the_result_has_every_call(exponential):
    mix = ssp.fit_mixture(X[:3], PRIOR, exponential(2, 1), rng=1)
    after, before = (special.logsumexp(list(log_joints(x, 2, 1).values())) for x in (X[:4], X[:3]))
    assert mix.density(X[3]) == pytest.approx(np.exp(after - before), rel=0.03)
    grid = np.geomspace(1e-5, 1e4, 2000)
    assert integrate.trapezoid(mix.density(grid), grid) == pytest.approx(1, abs=1e-3)
    assert mix.density(-1) == 0
    lower, upper = mix.band(1.0)
    assert lower < mix.density(1.0) < upper
    assert mix.predict([0.1]).shape == (1,)
    assert "Exponential mixture of 3 points" in mix.summary()
    assert pickle.loads(pickle.dumps(mix.to_dict()))["kernel"]["name"] == "Exponential"


def test_no_normal_appears_outside_the_kernels():
    folders = ROOT / "ssp_core/mixture", ROOT / "ssp/mixtures"
    sources = [path for folder in folders for path in folder.glob("*.p[xy]*")]
    assert len(sources) > 15
    # The entry point alone names kernels, as its defaults.
    assert [path.name for path in sources if ".kernels" in path.read_text("utf-8")] == ["fit.py"]
