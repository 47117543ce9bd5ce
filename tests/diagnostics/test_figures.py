"""Figures hold the numbers of their results, and users' text stays text."""

import io
import sys

import numpy as np
import pytest
from scipy import stats

import ssp
from ssp.plots import style
from ssp.plots.diagnosis import plot_diagnoses

PRIOR = ssp.PitmanYor(0.5, 10, base=stats.norm(0, 1))
TRUTH = ssp.Truth({0: 0.4}, stats.norm(2, 1))


def lines_of(ax):
    return {line.get_label(): line.get_data() for line in ax.lines}


def test_a_verdict():
    verdict = ssp.consistency(PRIOR, TRUTH)
    path, cdfs = map(lines_of, verdict.plot().axes)
    assert path["Probability of a new species"][1][-1] == pytest.approx(0.3)
    x, y = cdfs["limit"]
    assert y == pytest.approx(verdict.limit.cdf(x))


def test_a_verdict_with_nothing_to_draw():
    (ax,) = ssp.consistency(ssp.PitmanYor(-1, 1), TRUTH).plot().axes
    assert "no sample" in ax.texts[0].get_text()


@pytest.mark.parametrize("data", [[], [0.5], TRUTH.sample(500, rng=1)], ids=len)
def test_a_posterior_on_the_users_axes(data):
    from matplotlib.figure import Figure

    post, figure = PRIOR.posterior(data), Figure()
    assert post.plot(rng=1, ax=figure.subfigures(1, 2)[0].subplots()) is figure
    x, y = lines_of(figure.axes[0])["posterior mean"]
    assert y == pytest.approx(post.cdf(x))
    assert len(figure.axes[0].collections) == 1


def test_names_are_neither_mathtext_nor_hidden():
    report = ssp.diagnose(PRIOR, ssp.Tally.from_counts([50, 3, 1]), rng=1)
    figure = plot_diagnoses({r"$\nonsense{$": report, "_site": report})
    figure.savefig(io.BytesIO(), format="svg")
    assert len(figure.legends[0].get_texts()) == 2
    assert np.array_equal(figure.axes[0].lines[0].get_ydata(), report["prob_new"])


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (path := tmp_path / "old.png").write_text("old")
    figure, (ax,) = style.new_figure()
    ax.set_title(r"$\nonsense{$")
    with pytest.raises(ValueError, match="nonsense"):
        style.save(figure, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        ssp.consistency(PRIOR, TRUTH).plot()
